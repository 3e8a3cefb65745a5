"""`chartline listen`."""

import os
import signal
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chartline.app.intake import annotate_each, annotate_or_raise
from chartline.cli import options
from chartline.cli.console import counted, tell
from chartline.cli.intake import Intake, counted_changes, reads_notes
from chartline.formats.items import Pending, ReadOptions
from chartline.records.errors import InputError
from chartline.records.note import Note
from chartline.records.patient_change import PatientChange

if TYPE_CHECKING:
    from ssl import SSLContext

    from chartline.formats.hl7v2.acknowledgement import Keeper, Verdict
    from chartline.stages.resources import Resources
    from chartline.store import Store
    from chartline.streaming.publisher import NotePublisher


@reads_notes
def listen(
    reading: ReadOptions,
    host: Annotated[str, typer.Option(envvar="CHARTLINE_MLLP_HOST", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="CHARTLINE_MLLP_PORT", min=0, max=65535, help="0 is any.")] = 2575,
    tls_certificate: Annotated[
        Path | None, typer.Option(envvar="CHARTLINE_MLLP_TLS_CERTIFICATE", metavar="FILE", help="Take only TLS.")
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(envvar="CHARTLINE_MLLP_TLS_KEY", metavar="FILE", help="Its key, if in another file.")
    ] = None,
    tls_client_ca: Annotated[
        Path | None,
        typer.Option(envvar="CHARTLINE_MLLP_TLS_CLIENT_CA", metavar="FILE", help="Admit only senders that it signed."),
    ] = None,
    metrics_port: Annotated[
        int | None, typer.Option(envvar="CHARTLINE_MLLP_METRICS_PORT", min=1, max=65535, help="For Prometheus.")
    ] = None,
    brokers: options.Brokers = None,
    topic_prefix: options.TopicPrefix = None,
    db: options.Db = options.DEFAULT_DB,
    model: options.ModelFolder = None,
    vocabulary: options.VocabularyFiles = None,
    date_order: options.DateOrderOption = options.DateOrder.AUTO,
    allow_restricted: options.AllowRestricted = False,
    threads: options.Threads = None,
    triton: options.Triton = None,
) -> None:
    """Receive HL7 v2 over MLLP. With --brokers, notes go to Kafka; without, they are annotated and stored here."""
    import asyncio

    from chartline.app.metrics import ListenerMetrics, serving_metrics
    from chartline.formats.hl7v2.acknowledgement import receive
    from chartline.formats.hl7v2.mllp import server_tls

    if (tls_key or tls_client_ca) and not tls_certificate:
        raise InputError("--tls-key and --tls-client-ca need --tls-certificate")
    tls = server_tls(tls_certificate, tls_key, tls_client_ca) if tls_certificate else None
    with ExitStack() as stack:
        if brokers:
            from chartline.streaming.publisher import NotePublisher
            from chartline.streaming.settings import load_settings

            publisher = stack.enter_context(NotePublisher(load_settings(brokers, topic_prefix)))
            keep = _publishing(publisher)
        else:
            from chartline.store import open_store

            resources = options.load_resources(model, vocabulary, date_order, threads, triton)
            store = open_store(db, resources.vocabulary, allow_restricted=allow_restricted)
            keep = _storing(stack.enter_context(store), resources)
        pending, metrics = Pending(), ListenerMetrics()
        if metrics_port is not None:
            stack.enter_context(serving_metrics(metrics.registry, host, metrics_port))
        taking = partial(receive, options=replace(reading, pending=pending), keep=keep)
        asyncio.run(_serve(host, port, tls, taking, pending, metrics.observe))


def _publishing(publisher: "NotePublisher") -> "Keeper":
    def keep(notes: Sequence[Note], changes: Sequence[PatientChange]) -> None:
        records: list[Note | PatientChange] = [*notes, *changes]
        for record in records:
            publisher.publish(record)

    return keep


def _storing(store: "Store", resources: "Resources") -> "Keeper":
    def keep(notes: Sequence[Note], changes: Sequence[PatientChange]) -> None:
        if notes and (new := store.unseen(notes, resources.model.hash)):
            store.save(annotate_or_raise(new, resources))
        store.change_patients(changes)
        assembled = store.unannotated() if notes or changes else []
        # Another patient's note that breaks a stage is not this message's fault.
        store.save(annotate_each(assembled, resources, Intake()) if assembled else [])

    return keep


async def _serve(
    host: str,
    port: int,
    tls: "SSLContext | None",
    receive: Callable[[bytes], "Verdict"],
    pending: Pending,
    observe: Callable[["Verdict"], None],
) -> None:
    import asyncio

    from chartline.formats.hl7v2.acknowledgement import ACCEPTED
    from chartline.formats.hl7v2.mllp import Listener

    counts: Counter[str] = Counter()
    changes: Counter[str] = Counter()

    def report(control_id: str, verdict: "Verdict") -> None:
        observe(verdict)
        counts.update(notes=verdict.notes)
        changes.update(change.kind for change in verdict.changes)
        if verdict.code != ACCEPTED:
            counts["refused"] += 1
            tell(f"error: message {control_id or 'with no id'} got {verdict.code}: {verdict.cause}")
        elif verdict.cause:
            counts["passed"] += 1
            tell(f"passed over: message {control_id}: {verdict.cause}")

    listener, stopped, loop = Listener(receive, report), asyncio.Event(), asyncio.get_running_loop()
    try:
        port = await listener.start(host, port, tls)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise InputError(f"cannot listen on {host}:{port}: {cause.lower()}") from None
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopped.set))
    tell(f"Listening for MLLP on {host}:{port}")
    await stopped.wait()
    await listener.stop()
    for item in pending.finish():
        tell(f"error: {item}")
    totals = [counted(counts["notes"], "note"), *counted_changes(changes)]
    tell(f"Received {'; '.join(totals)}; {counts['passed']} passed over; {counts['refused']} refused.")
