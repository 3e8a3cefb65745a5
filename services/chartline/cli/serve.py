"""`chartline serve`."""

import secrets
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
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
    host: Annotated[str, _option("host", "Beyond loopback, a way to sign in must be given.")] = "127.0.0.1",
    # Kubernetes sets CHARTLINE_PORT itself, to a URL, if a Service is named chartline; the flag overrides that.
    port: Annotated[int, _option("port", "0 takes any free port.", "N", min=0, max=65535)] = 8000,
    token: Annotated[str | None, _option("token", "One token for all callers; best set in the variable.")] = None,
    token_file: Annotated[Path | None, _option("token-file", "Each line: a name, a token and roles.", "FILE")] = None,
    no_token: Annotated[bool, _option("no-token", "On loopback, let every user of this machine in.")] = False,
    trusted_proxy: Annotated[
        list[str] | None, _option("trusted-proxy", "Take the user's name from this proxy.", "ADDRESS[/BITS]")
    ] = None,
    user_header: Annotated[str, _option("user-header", "Where that proxy puts the name.")] = "X-Forwarded-User",
    groups_header: Annotated[str, _option("groups-header", "Where it puts their groups.")] = "X-Forwarded-Groups",
    group_file: Annotated[Path | None, _option("group-file", "Each line: a group and its roles.", "FILE")] = None,
    oidc_issuer: Annotated[str | None, _option("oidc-issuer", "Sign on with this OpenID provider.", "URL")] = None,
    oidc_client_id: Annotated[str, _option("oidc-client-id", "Chartline's name there.")] = "chartline",
    oidc_client_secret: Annotated[str | None, _option("oidc-client-secret", "Best set in the variable.")] = None,
    oidc_audience: Annotated[str | None, _option("oidc-audience", "Of API tokens; by default, the client id.")] = None,
    oidc_scopes: Annotated[str, _option("oidc-scopes", "What the viewer asks for.")] = "openid profile",
    oidc_name_claim: Annotated[str, _option("oidc-name-claim", "Holds the user's name.")] = "preferred_username",
    oidc_groups_claim: Annotated[str, _option("oidc-groups-claim", "Holds their groups.")] = "groups",
    allowed_host: Annotated[list[str] | None, _option("allowed-host", "Answer to this name too.", "NAME")] = None,
    max_body_bytes: Annotated[int, _option("max-body-bytes", "Refuse larger requests.", "N", min=1)] = 8 * 1024 * 1024,
    tls_certificate: Annotated[str | None, _option("tls-certificate", "Serve HTTPS with this.", "FILE")] = None,
    tls_key: Annotated[str | None, _option("tls-key", "Its key, if in another file.", "FILE")] = None,
    metrics_port: Annotated[
        int | None, typer.Option(envvar="CHARTLINE_HTTP_METRICS_PORT", min=1, max=65535, help="For Prometheus.")
    ] = None,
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
    from chartline.app.metrics import serving_metrics
    from chartline.app.serving import web_backend
    from chartline.store import open_store
    from chartline.vocabulary import load_vocabulary
    from chartline.web.access import Access, read_hosts, read_proxies
    from chartline.web.app import create_app
    from chartline.web.provider import Provider, Registration
    from chartline.web.server import http_server, listen, url_of
    from chartline.web.sign_on import SignOn
    from chartline.web.users import LOCAL_USER, SHORTEST_TOKEN, read_groups, read_tokens

    if tls_key and not tls_certificate:
        raise InputError("--tls-key needs --tls-certificate")
    groups, sign_on = read_groups(group_file) if group_file else {}, None
    if oidc_issuer:
        if not oidc_client_secret or not groups:
            raise InputError(
                "--oidc-issuer needs CHARTLINE_OIDC_CLIENT_SECRET, and --group-file to say who may do what"
            )
        registration = Registration(
            issuer=oidc_issuer,
            client_id=oidc_client_id,
            client_secret=oidc_client_secret,
            audience=oidc_audience or oidc_client_id,
            scopes=oidc_scopes,
        )
        sign_on = SignOn(Provider(registration), groups, oidc_name_claim, oidc_groups_claim)
    access = Access(
        tokens=read_tokens(token, token_file),
        trusted_proxies=read_proxies(trusted_proxy or ()),
        user_header=user_header,
        groups_header=groups_header,
        groups=groups,
        sign_on=sign_on,
        hosts=[host.lower(), socket.gethostname().lower(), *read_hosts(allowed_host or ())],
        max_body_bytes=max_body_bytes,
    )
    if no_token and not access.is_open:
        raise InputError("--no-token cannot go with a token or another way to sign in")
    if group_file and not access.trusted_proxies and not sign_on:
        raise InputError("--group-file needs --oidc-issuer or --trusted-proxy")
    # Someone who only reads never pays for the model. One that is named is checked at once.
    resources = cache(partial(options.load_resources, model, vocabulary, date_order, threads, triton))
    if model:
        resources()
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port, access))
        link = ""
        if access.is_open and not no_token:
            made = secrets.token_hex(24)
            access, link = replace(access, tokens={made: LOCAL_USER}), f"#token={made}"
        concepts = load_vocabulary(tuple(vocabulary or ()))
        store = stack.enter_context(open_store(db, concepts, allow_restricted=allow_restricted))
        if store.database.is_read_only:
            raise InputError(f"{store.name} is read-only, so no access log could be kept: serve a writable copy")
        publish = _publisher(brokers, topic_prefix, stack) if brokers else None
        app = create_app(web_backend(store, resources, publish), access)
        server = http_server(app, tls_certificate, tls_key)
        if any(len(known) < SHORTEST_TOKEN for known in access.tokens):
            tell(f"warning: a token of under {SHORTEST_TOKEN} characters can be guessed: try `openssl rand -hex 32`")
        url = url_of(listener).replace("http:", "https:" if tls_certificate else "http:")
        tell(f"Serving {store.name} at {url}{link} (Ctrl+C stops it).")
        if metrics_port is not None:
            stack.enter_context(serving_metrics(app.state.metrics.registry, host, metrics_port))
        with suppress(KeyboardInterrupt):
            server.run([listener])


def _publisher(brokers: str, topic_prefix: str | None, stack: ExitStack) -> Callable[[Note], None]:
    from chartline.streaming.publisher import NotePublisher
    from chartline.streaming.settings import load_settings

    return stack.enter_context(NotePublisher(load_settings(brokers, topic_prefix))).publish
