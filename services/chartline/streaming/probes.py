"""Serves a worker's liveness, readiness and metrics over HTTP."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from chartline.records.errors import ChartlineError
from chartline.streaming.status import Status

_TEXT = "text/plain; charset=utf-8"


@contextmanager
def serving_probes(status: Status, host: str, port: int) -> Iterator[int]:
    """Yields the port, which the system chooses if it is 0. Raises ChartlineError if it cannot be had."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            code, content_type, body = _answer(status, self.path.partition("?")[0])
            self.send_response(code)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """Probes would fill the log."""

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, *_: object) -> None:
            """A prober that hangs up is no fault of the worker."""

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise ChartlineError(f"cannot listen on {host}:{port} ({error.strerror}): change --metrics-port") from None
    with server:
        threading.Thread(target=server.serve_forever, name="chartline-probes", daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def _answer(status: Status, path: str) -> tuple[HTTPStatus, str, bytes]:
    if path == "/metrics":
        return HTTPStatus.OK, CONTENT_TYPE_LATEST, generate_latest(status.metrics.registry)
    if path not in ("/healthz", "/readyz"):
        return HTTPStatus.NOT_FOUND, _TEXT, b"try /healthz, /readyz or /metrics\n"
    stalled = [] if status.alive else ["the consuming loop has stalled"]
    problems = status.problems if path == "/readyz" else stalled
    code = HTTPStatus.SERVICE_UNAVAILABLE if problems else HTTPStatus.OK
    return code, _TEXT, ("\n".join(problems or ["ok"]) + "\n").encode()
