"""The commands that run the stages in this process: `annotate` and `ingest`."""

import json
import sys
import time
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from chartline.app.intake import annotate_to_show, finish_ingest, ingest_batches
from chartline.cli import options
from chartline.cli.console import counted, tell
from chartline.cli.intake import Intake, reads_notes
from chartline.formats.items import ReadOptions
from chartline.records.annotated import annotations_to_json
from chartline.records.document import Document
from chartline.records.errors import InputError


class AnnotationFormat(StrEnum):
    JSON = "json"
    BRAT = "brat"


@reads_notes
def annotate(
    paths: options.Paths,
    reading: ReadOptions,
    model: options.ModelFolder = None,
    vocabulary: options.VocabularyFiles = None,
    date_order: options.DateOrderOption = options.DateOrder.AUTO,
    threads: options.Threads = None,
    triton: options.Triton = None,
    form: Annotated[
        AnnotationFormat, typer.Option("--format", envvar="CHARTLINE_ANNOTATE_FORMAT", help="brat needs --output.")
    ] = AnnotationFormat.JSON,
    output: Annotated[
        Path | None, typer.Option(envvar="CHARTLINE_ANNOTATE_OUTPUT", metavar="DIR", help="Where brat files go.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", envvar="CHARTLINE_EXPLAIN", help="List the rules that spoke on each event.")
    ] = False,
    allow_restricted: options.AllowRestricted = False,
) -> None:
    """Print one annotated note on each line, as JSON, or write files to correct in brat. No database is used."""
    if (form is AnnotationFormat.BRAT) != (output is not None):
        raise InputError("--format brat and --output DIR go together")
    if explain and output:
        raise InputError("--explain is for JSON: brat has no place for the rules")
    resources = replace(options.load_resources(model, vocabulary, date_order, threads, triton), explain=explain)
    intake = Intake()
    # A bar would run into the results where both go to one terminal.
    for batch in intake.batches(paths, reading, bar=bool(output) or not sys.stdout.isatty()):
        for document in annotate_to_show(batch, resources, intake, allow_restricted):
            if output:
                _write_for_brat(document, output, intake)
            else:
                typer.echo(json.dumps(annotations_to_json(document, explain=explain)))
    raise typer.Exit(bool(intake.faults))


def _write_for_brat(document: Document, folder: Path, intake: Intake) -> None:
    from chartline.training.corpora.exchange.preannotation import write_for_brat

    if document.skipped:
        tell(f"passed over: note {document.note.note_id}: {document.skipped}")
        return
    try:
        write_for_brat(document, folder)
    except InputError as error:
        intake.fail(f"note {document.note.note_id}: {error}")


@reads_notes
def ingest(
    paths: options.Paths,
    reading: ReadOptions,
    db: options.Db = options.DEFAULT_DB,
    model: options.ModelFolder = None,
    vocabulary: options.VocabularyFiles = None,
    date_order: options.DateOrderOption = options.DateOrder.AUTO,
    allow_restricted: options.AllowRestricted = False,
    threads: options.Threads = None,
    triton: options.Triton = None,
    device: options.DeviceOption = options.Device.CPU,
    jobs: Annotated[
        int,
        typer.Option(envvar="CHARTLINE_JOBS", min=1, max=256, help="Processes, which share the threads among them."),
    ] = 1,
) -> None:
    """Run every stage and store the timelines. Notes that are already stored are passed over, so it resumes."""
    started = time.monotonic()
    from chartline.inference.local import usable_cores
    from chartline.store import open_store

    threads = max(1, (threads or usable_cores()) // jobs)
    load = partial(options.load_resources, model, vocabulary, date_order, threads, triton, device)
    resources = load()
    with open_store(db, resources.vocabulary, allow_restricted=allow_restricted) as store:
        intake = Intake(keeps_changes=True)
        batches = intake.batches(paths, reading)
        if jobs == 1:
            counts = ingest_batches(batches, store, resources, intake, overlap=threads > 1)
        else:
            from chartline.app.jobs import JobSettings, ingest_in_jobs

            counts = ingest_in_jobs(batches, JobSettings(load, db, allow_restricted), jobs, intake)
        finish_ingest(store, resources, intake)
    speed = f" ({counts.words / (time.monotonic() - started):,.0f} words/s)" if counts.words else ""
    others = {
        "empty": counts.empty,
        "in another language": counts.other_language,
        "already stored": counts.already_stored,
        "dropped, since their patient was erased": counts.dropped,
    }
    remarks = "".join(f"; {count:,} {what}" for what, count in others.items() if count) + intake.remarks()
    tell(f"Stored {counted(counts.stored, 'note')}{speed}{remarks}.")
    raise typer.Exit(bool(intake.faults))
