"""Every failure as JSON that names its cause and repeats nothing that was sent."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from chartline.records.errors import BundleError, ChartlineError, InputError, OutageError
from chartline.store import NotAllowedError, StaleError, StoreError, UnknownEntryError, UnknownPatientError

_RETRY_SECONDS = "5"
_CODES = {413: "too_large", 422: "invalid", 503: "unavailable"}


@dataclass(frozen=True, slots=True)
class Failure:
    # A stable code, such as `not_found` or `invalid`.
    error: str
    detail: str


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Failure} for status in statuses}


def failure(status: int, detail: str, headers: Mapping[str, str] | None = None, **more: object) -> Response:
    body = {"error": _CODES.get(status) or HTTPStatus(status).name.lower(), "detail": detail, **more}
    return Response(json.dumps(body), status, headers, media_type="application/json")


def answer_failures(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> Response:
        plain = {"Not Found": "there is no such route: /openapi.json lists them"}
        return failure(error.status_code, plain.get(error.detail, error.detail), error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            return failure(422, "the body is not JSON")
        place = ".".join(map(str, first["loc"][1:]))[:80] or first["loc"][0]
        return failure(422, f"{place}: {first['msg'].removeprefix('Value error, ')}")

    @app.exception_handler(ChartlineError)
    async def failed(request: Request, error: ChartlineError) -> Response:
        if isinstance(error, NotAllowedError):
            request.scope["refused_patient"] = error.patient_id
            return failure(403, str(error))
        if isinstance(error, UnknownPatientError):
            return failure(404, "no note of that patient is stored")
        if isinstance(error, StaleError | UnknownEntryError):
            return failure(409 if isinstance(error, StaleError) else 404, str(error))
        if isinstance(error, OutageError | StoreError | BundleError):
            return failure(503, str(error), {"Retry-After": _RETRY_SECONDS})
        return failure(422 if isinstance(error, InputError) else 500, str(error))
