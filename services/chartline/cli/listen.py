"""`chartline listen`."""

import os
import signal
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from chartline.app.intake import store_merge
from chartline.cli import options
from chartline.cli.console import counted, tell
from chartline.cli.reading import merge_beside_kafka, reads_notes
from chartline.formats.items import Alias, ReadOptions
from chartline.records.errors import InputError
from chartline.records.note import Note

if TYPE_CHECKING:
    from chartline.formats.hl7v2.acknowledgement import Keeper, Verdict
    from chartline.stages.resources import Resources
    from chartline.store import Store
    from chartline.streaming.publisher import NotePublisher


@reads_notes
def listen(
    reading: ReadOptions,
    host: Annotated[str, typer.Option(envvar="CHARTLINE_MLLP_HOST", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="CHARTLINE_MLLP_PORT", min=0, max=65535, help="0 is any.")] = 2575,
    brokers: options.Brokers = None,
    topic_prefix: options.TopicPrefix = None,
    db: Annotated[
        str | None,
        typer.Option(envvar="CHARTLINE_DB", metavar="URL", help="The database; with --brokers, for patient merges."),
    ] = None,
    model: options.ModelFolder = None,
    vocabulary: options.VocabularyFiles = None,
    date_order: options.DateOrderOption = options.DateOrder.AUTO,
    allow_restricted: options.AllowRestricted = False,
    threads: options.Threads = None,
    triton: options.Triton = None,
) -> None:
    """Receive HL7 v2 over MLLP. With --brokers, notes go to Kafka; without, they are annotated and stored here."""
    import asyncio

    from chartline.formats.hl7v2.acknowledgement import receive

    with ExitStack() as stack:
        if brokers:
            from chartline.streaming.publisher import NotePublisher
            from chartline.streaming.settings import load_settings

            publisher = stack.enter_context(NotePublisher(load_settings(brokers, topic_prefix)))
            keep = _publishing(publisher, merge_beside_kafka(db, vocabulary, allow_restricted))
        else:
            from chartline.store import open_store

            resources = options.load_resources(model, vocabulary, date_order, threads, triton)
            store = open_store(db or options.DEFAULT_DB, resources.vocabulary, allow_restricted=allow_restricted)
            keep = _storing(stack.enter_context(store), resources)
        asyncio.run(_serve(host, port, partial(receive, options=reading, keep=keep)))


def _publishing(publisher: "NotePublisher", merge: Callable[[Alias], None]) -> "Keeper":
    def keep(notes: Sequence[Note], merges: Sequence[Alias]) -> None:
        for note in notes:
            publisher.publish(note)
        for alias in merges:
            merge(alias)

    return keep


def _storing(store: "Store", resources: "Resources") -> "Keeper":
    from chartline.stages.pipeline import annotate_notes

    def keep(notes: Sequence[Note], merges: Sequence[Alias]) -> None:
        if notes and (new := store.unseen(notes, resources.model.hash)):
            store.save(annotate_notes(new, resources))
        for alias in merges:
            store_merge(store, alias)

    return keep


async def _serve(host: str, port: int, receive: Callable[[bytes], "Verdict"]) -> None:
    import asyncio

    from chartline.formats.hl7v2.acknowledgement import ACCEPTED
    from chartline.formats.hl7v2.mllp import Listener

    counts: Counter[str] = Counter()

    def report(control_id: str, verdict: "Verdict") -> None:
        counts.update(notes=verdict.notes, merges=verdict.merges)
        if verdict.code != ACCEPTED:
            counts["refused"] += 1
            tell(f"error: message {control_id or 'with no id'} got {verdict.code}: {verdict.cause}")
        elif verdict.cause:
            counts["passed"] += 1
            tell(f"passed over: message {control_id}: {verdict.cause}")

    listener, stopped, loop = Listener(receive, report), asyncio.Event(), asyncio.get_running_loop()
    try:
        port = await listener.start(host, port)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise InputError(f"cannot listen on {host}:{port}: {cause.lower()}") from None
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopped.set))
    tell(f"Listening for MLLP on {host}:{port}")
    await stopped.wait()
    await listener.stop()
    others = (
        f"{counted(counts['merges'], 'patient merge')}; {counts['passed']} passed over; {counts['refused']} refused"
    )
    tell(f"Received {counted(counts['notes'], 'note')}; {others}.")
