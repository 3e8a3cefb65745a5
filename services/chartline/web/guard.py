"""What every request passes before it reaches a route. A route is private unless it is listed here."""

import logging
import time
import traceback
from contextlib import suppress
from functools import partial
from urllib.parse import quote, unquote_to_bytes

from anyio import to_thread
from fastapi import Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chartline.records.errors import OutageError
from chartline.web.access import Access
from chartline.web.errors import failure
from chartline.web.metrics import Metrics
from chartline.web.provider import RefusedTokenError
from chartline.web.refusals import Refusals

# An orchestrator calls these under a name that it chooses.
PROBES = ("/healthz", "/readyz")
PUBLIC = (*PROBES, "/", "/openapi.json", "/sign-in", "/sign-in/start", "/sign-in/finish", "/sign-in/end")
_STATIC = "/static/"
_CHALLENGE = {"WWW-Authenticate": "Bearer"}
_READING_METHODS = ("GET", "HEAD", "OPTIONS")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}

_logger = logging.getLogger("chartline.web")


class Guard:
    def __init__(self, app: ASGIApp, access: Access, refusals: Refusals, metrics: Metrics) -> None:
        self._app, self._access, self._refusals, self._metrics = app, access, refusals, metrics
        self._too_large = f"the body is larger than {access.max_body_bytes} bytes: send less, or raise --max-body-bytes"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        scope["path"], scope["user"] = _escaped_path(scope), None
        started, began = False, time.monotonic()

        async def sending(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                route = getattr(scope.get("endpoint"), "__name__", "none")
                self._metrics.observe(route, message["status"], time.monotonic() - began)
                if message["status"] in (401, 403) and not _is_first_visit(scope):
                    await self._refusals.record(scope)
                caching = "no-cache" if scope["path"].startswith(_STATIC) else "no-store"
                MutableHeaders(scope=message).update({**_HEADERS, "Cache-Control": caching})
            await send(message)

        try:
            with suppress(ClientDisconnect):
                await (await self._refusal(scope) or self._app)(scope, self._limited(receive), sending)
        except Exception as error:
            # The error's own message may quote a note, and the path holds a patient's id.
            frames = "".join(traceback.format_tb(error.__traceback__, limit=-3))
            _logger.error("a request failed with %s at:\n%s", type(error).__name__, frames)
            if not started:
                await failure(500, f"the server failed with {type(error).__name__}")(scope, receive, sending)

    async def _refusal(self, scope: Scope) -> Response | None:
        headers, path = Headers(scope=scope), scope["path"]
        own, peer = ((scope.get(end) or ("",))[0] for end in ("server", "client"))
        if path not in PROBES and not self._access.answers_to(headers.get("host", ""), own):
            return failure(400, "this server does not answer to that Host header: add the name with --allowed-host")
        if scope["method"] not in _READING_METHODS and _is_cross_site(headers):
            return failure(403, "a page of another site may not write here")
        if path not in PUBLIC and not path.startswith(_STATIC):
            try:
                identify = partial(self._access.user, peer, headers)
                scope["user"] = await to_thread.run_sync(identify) if self._access.sign_on else identify()
            except RefusedTokenError as error:
                return failure(401, f"the token is refused: {error}", _CHALLENGE)
            except OutageError as error:
                return failure(503, str(error))
            if scope["user"] is None:
                return failure(401, self._what_is_missing(), _CHALLENGE)
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > self._access.max_body_bytes:
            return failure(413, self._too_large)
        return None

    def _what_is_missing(self) -> str:
        if self._access.tokens or self._access.sign_on:
            return "the token is missing or wrong: send the header Authorization: Bearer TOKEN"
        return f"no trusted proxy gave a user name in {self._access.user_header}"

    def _limited(self, receive: Receive) -> Receive:
        """A body that comes in chunks declares no length."""
        received = 0

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self._access.max_body_bytes:
                raise HTTPException(413, self._too_large)
            return message

        return limited


def _is_first_visit(scope: Scope) -> bool:
    """The viewer learns from this refusal that it must ask the user to sign in."""
    return scope["path"] == "/me" and scope["user"] is None and "authorization" not in Headers(scope=scope)


def _is_cross_site(headers: Headers) -> bool:
    """Programs send neither header. Browsers send the first over HTTPS and to loopback, and the second always."""
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site is not None:
        return site not in ("same-origin", "none")
    return origin is not None and origin.partition("://")[2].lower() != headers.get("host", "").lower()


def _escaped_path(scope: Scope) -> str:
    """Routes are matched on this, so that a slash or a line break inside an id is not taken for part of the route."""
    raw: bytes = scope.get("raw_path") or quote(scope["path"]).encode()
    return "/".join(quote(unquote_to_bytes(segment), safe="") for segment in raw.split(b"/"))
