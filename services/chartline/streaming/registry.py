"""Looks up writers' schemas in a Confluent-compatible schema registry."""

import base64
import json
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from chartline.records.errors import InputError, OutageError
from chartline.streaming.schemas import Schema, schema_from
from chartline.streaming.settings import StreamSettings

_TIMEOUT_SECONDS = 10
# The registry's own codes for a missing subject, version and schema. Any other 404 means a wrong URL.
_NOT_FOUND = (40401, 40402, 40403)


class Registry:
    def __init__(self, url: str, username: str | None = None, password: str = "") -> None:
        self._url = url.rstrip("/")
        self._credentials = base64.b64encode(f"{username}:{password}".encode()).decode() if username else None
        self._schemas: dict[int, Schema] = {}

    def schema(self, schema_id: int) -> Schema:
        """Blocks. Raises InputError if the registry has no such Avro schema, and OutageError if it does not say."""
        if schema_id not in self._schemas:
            self._schemas[schema_id] = self._resolved(f"schemas/ids/{schema_id}", {})
        return self._schemas[schema_id]

    def _resolved(self, path: str, named: dict[str, Any]) -> Schema:
        entry = self._get(path)
        if entry.get("schemaType", "AVRO") != "AVRO":
            raise InputError(f"unknown schema: the registry's {path} is not Avro")
        for reference in entry.get("references") or ():
            if reference["name"] not in named:
                self._resolved(f"subjects/{quote(reference['subject'], '')}/versions/{reference['version']}", named)
        return schema_from(json.loads(entry["schema"]), named)

    def _get(self, path: str) -> Any:
        request = Request(f"{self._url}/{path}")
        if self._credentials:
            request.add_unredirected_header("Authorization", f"Basic {self._credentials}")
        try:
            with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                return json.load(response)
        except HTTPError as error:
            if _error_code(error) in _NOT_FOUND:
                raise InputError(f"unknown schema: the registry has no {path}") from None
            raise OutageError(f"the schema registry at {self._url} answers with status {error.code}") from None
        except (OSError, HTTPException, ValueError) as error:
            raise OutageError(f"the schema registry at {self._url} does not answer: {error}") from None


def _error_code(error: HTTPError) -> object:
    try:
        return json.load(error)["error_code"]
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        return None


def registry_of(settings: StreamSettings) -> Registry | None:
    if not settings.schema_registry:
        return None
    password = settings.schema_registry_password
    secret = password.get_secret_value() if password else ""
    return Registry(settings.schema_registry, settings.schema_registry_username, secret)
