"""The commands of the HTTP server: `serve` and `access-log`."""

import json
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

import typer

from chartline.cli import options
from chartline.cli.console import tell
from chartline.records.errors import InputError
from chartline.records.note import Note


def _option(name: str, help: str, metavar: str | None = None, **more: Any) -> Any:
    variable = f"CHARTLINE_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, help=help, metavar=metavar, **more)


def serve(
    db: options.Db = options.DEFAULT_DB,
    host: Annotated[str, _option("host", "Beyond loopback, a token or a trusted proxy is needed.")] = "127.0.0.1",
    # Kubernetes sets CHARTLINE_PORT itself, to a URL, if a Service is named chartline; the flag overrides that.
    port: Annotated[int, _option("port", "0 takes any free port.", "N", min=0, max=65535)] = 8000,
    token: Annotated[str | None, _option("token", "One token for all callers; best set in the variable.")] = None,
    token_file: Annotated[Path | None, _option("token-file", "A user's name and token on each line.", "FILE")] = None,
    trusted_proxy: Annotated[
        list[str] | None, _option("trusted-proxy", "Take the user's name from this proxy.", "ADDRESS[/BITS]")
    ] = None,
    user_header: Annotated[str, _option("user-header", "Where that proxy puts the name.")] = "X-Forwarded-User",
    allowed_host: Annotated[list[str] | None, _option("allowed-host", "Answer to this name too.", "NAME")] = None,
    max_body_bytes: Annotated[int, _option("max-body-bytes", "Refuse larger requests.", "N", min=1)] = 8 * 1024 * 1024,
    tls_certificate: Annotated[str | None, _option("tls-certificate", "Serve HTTPS with this.", "FILE")] = None,
    tls_key: Annotated[str | None, _option("tls-key", "Its key, if in another file.", "FILE")] = None,
    allow_restricted: options.AllowRestricted = False,
    model: options.ModelFolder = None,
    vocabulary: options.VocabularyFiles = None,
    date_order: options.DateOrderOption = options.DateOrder.AUTO,
    threads: options.Threads = None,
    triton: options.Triton = None,
    brokers: options.Brokers = None,
    topic_prefix: options.TopicPrefix = None,
) -> None:
    """Serve the HTTP API and the viewer. With --brokers, notes that are posted go to Kafka."""
    from chartline.app.serving import web_backend
    from chartline.store import open_store
    from chartline.vocabulary import load_vocabulary
    from chartline.web.access import SHORTEST_TOKEN, Access, read_hosts, read_proxies, read_tokens
    from chartline.web.app import create_app
    from chartline.web.server import http_server, listen, url_of

    if tls_key and not tls_certificate:
        raise InputError("--tls-key needs --tls-certificate")
    access = Access(
        tokens=read_tokens(token, token_file),
        trusted_proxies=read_proxies(trusted_proxy or ()),
        user_header=user_header,
        hosts=[host.lower(), socket.gethostname().lower(), *read_hosts(allowed_host or ())],
        max_body_bytes=max_body_bytes,
    )
    # Someone who only reads never pays for the model. One that is named is checked at once.
    resources = cache(partial(options.load_resources, model, vocabulary, date_order, threads, triton))
    if model:
        resources()
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port, access))
        concepts = load_vocabulary(tuple(vocabulary or ()))
        store = stack.enter_context(open_store(db, concepts, allow_restricted=allow_restricted))
        publish = _publisher(brokers, topic_prefix, stack) if brokers else None
        server = http_server(create_app(web_backend(store, resources, publish), access), tls_certificate, tls_key)
        if any(len(known) < SHORTEST_TOKEN for known in access.tokens):
            tell(f"warning: a token of under {SHORTEST_TOKEN} characters can be guessed: try `openssl rand -hex 32`")
        url = url_of(listener).replace("http:", "https:" if tls_certificate else "http:")
        tell(f"Serving {store.name} at {url} (Ctrl+C stops it).")
        with suppress(KeyboardInterrupt):
            server.run([listener])


def _publisher(brokers: str, topic_prefix: str | None, stack: ExitStack) -> Callable[[Note], None]:
    from chartline.streaming.publisher import NotePublisher
    from chartline.streaming.settings import load_settings

    return stack.enter_context(NotePublisher(load_settings(brokers, topic_prefix))).publish


def access_log(
    patient: Annotated[str | None, typer.Argument(help="One patient; by default, all.", show_default=False)] = None,
    user: Annotated[str | None, _option("user", "Only this user.")] = None,
    limit: Annotated[int, _option("limit", "The most records.", "N", min=1, max=10**9)] = 100,
    db: options.Db = options.DEFAULT_DB,
) -> None:
    """Print who read or changed which patient over HTTP, newest first, as JSON Lines."""
    from chartline.app.settings import existing_store
    from chartline.store import AccessLog

    with existing_store(db, None, False) as store:
        for record in AccessLog(store).latest(limit, patient, user):
            typer.echo(json.dumps(asdict(record)))
