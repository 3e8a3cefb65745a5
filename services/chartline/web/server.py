"""Listens, and runs the application."""

import socket
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI

from chartline.records.errors import ChartlineError, InputError
from chartline.web.access import Access

_DRAIN_SECONDS = 20


def listen(host: str, port: int, access: Access) -> socket.socket:
    """Raises InputError for an address beyond loopback that nothing protects, and ChartlineError if it is taken."""
    try:
        found = socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = min(found, key=lambda item: item[0] != socket.AF_INET)
        if access.is_open and not ip_address(address[0]).is_loopback:
            raise InputError(
                f"{address[0]} is not a loopback address: set CHARTLINE_TOKEN, or give another way to sign in"
            )
        bound = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = (getattr(error, "strerror", None) or "it is no host name").partition(" (")[0]
        raise ChartlineError(f"cannot listen on {host}:{port} ({cause}): change --host or --port") from None
    # Only on a socket that names its protocol does asyncio turn off Nagle's delay, of 40 ms for each answer.
    return socket.socket(family, kind, protocol, bound.detach())


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "localhost"
    elif ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{port}/"


def http_server(app: FastAPI, certificate: str | None = None, key: str | None = None) -> uvicorn.Server:
    """Its `run([listener])` blocks until a signal, or until `should_exit` is set. Raises InputError."""
    config = uvicorn.Config(
        app,
        # Paths hold patients' ids, which belong in the database's access log and in no other.
        access_log=False,
        log_level="warning",
        # Trust in a proxy rests on the connection's own address.
        proxy_headers=False,
        server_header=False,
        ws="none",
        lifespan="off",
        timeout_graceful_shutdown=_DRAIN_SECONDS,
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )
    try:
        config.load()
    except OSError as error:
        raise InputError(f"the TLS certificate and key must be readable PEM files: {error}") from None
    return uvicorn.Server(config)
