"""Looks up writers' schemas in a Confluent-compatible schema registry."""

import base64
import json
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urljoin
from urllib.request import Request, urlopen
from uuid import UUID

from chartline.records.errors import InputError, OutageError
from chartline.streaming.messages import CONFLUENT_HEADER, CONTENT_ID_HEADER, GLOBAL_ID_HEADER, Incoming
from chartline.streaming.schemas import Schema, schema_from
from chartline.streaming.settings import StreamSettings

_TIMEOUT_SECONDS = 10
# The registry's own codes for a missing subject, version and schema. Any other 404 means a wrong URL.
_NOT_FOUND = (40401, 40402, 40403)
_APICURIO_NOT_FOUND = ("ArtifactNotFoundException", "ContentNotFoundException")
# Apicurio's own API, as seen from its Confluent-compatible one at /apis/ccompat/VERSION.
_APICURIO = "../../registry/v2/"
_ID_BYTES, _GUID_BYTES = 5, 17


def framing_of(message: Incoming) -> tuple[str, bytes] | None:
    """The registry's path to the schema that a message names, and the message's body. None if it names none."""
    value, headers = message.value or b"", message.headers
    if named := headers.get(CONFLUENT_HEADER):
        if (named[0], len(named)) == (1, _GUID_BYTES):
            return f"schemas/guids/{UUID(bytes=named[1:])}", value
        if (named[0], len(named)) == (0, _ID_BYTES):
            return f"schemas/ids/{int.from_bytes(named)}", value
    if named := headers.get(CONTENT_ID_HEADER):
        return f"schemas/ids/{int.from_bytes(named[:8])}", value
    if named := headers.get(GLOBAL_ID_HEADER):
        return f"{_APICURIO}ids/globalIds/{int.from_bytes(named[:8])}?dereference=true", value
    if value.startswith(b"\x00") and len(value) > _ID_BYTES:
        return f"schemas/ids/{int.from_bytes(value[:_ID_BYTES])}", value[_ID_BYTES:]
    return None


class Registry:
    def __init__(self, url: str, username: str | None = None, password: str = "") -> None:
        self._url = url.rstrip("/")
        self._credentials = base64.b64encode(f"{username}:{password}".encode()).decode() if username else None
        self._schemas: dict[str, Schema] = {}

    def schema(self, path: str) -> Schema:
        """Blocks. Raises InputError if the registry has no such Avro schema, and OutageError if it does not say."""
        if path not in self._schemas:
            is_bare = path.startswith(_APICURIO)
            self._schemas[path] = schema_from(self._get(path)) if is_bare else self._resolved(path, {})
        return self._schemas[path]

    def _resolved(self, path: str, named: dict[str, Any]) -> Schema:
        entry = self._get(path)
        if entry.get("schemaType", "AVRO") != "AVRO":
            raise InputError(f"unknown schema: the registry's {path} is not Avro")
        for reference in entry.get("references") or ():
            if reference["name"] not in named:
                self._resolved(f"subjects/{quote(reference['subject'], '')}/versions/{reference['version']}", named)
        return schema_from(json.loads(entry["schema"]), named)

    def _get(self, path: str) -> Any:
        request = Request(urljoin(f"{self._url}/", path))
        if self._credentials:
            request.add_unredirected_header("Authorization", f"Basic {self._credentials}")
        try:
            with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                return json.load(response)
        except HTTPError as error:
            if _says_not_found(error):
                raise InputError(f"unknown schema: the registry has no {path.removeprefix(_APICURIO)}") from None
            raise OutageError(f"the schema registry at {self._url} answers with status {error.code}") from None
        except (OSError, HTTPException, ValueError) as error:
            raise OutageError(f"the schema registry at {self._url} does not answer: {error}") from None


def _says_not_found(error: HTTPError) -> bool:
    try:
        answer = json.load(error)
        return answer["error_code"] in _NOT_FOUND or answer.get("name") in _APICURIO_NOT_FOUND
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        return False


def registry_of(settings: StreamSettings) -> Registry | None:
    if not settings.schema_registry:
        return None
    password = settings.schema_registry_password
    secret = password.get_secret_value() if password else ""
    return Registry(settings.schema_registry, settings.schema_registry_username, secret)
