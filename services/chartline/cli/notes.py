"""The commands that run the stages in this process: `annotate` and `ingest`."""

import json
import time
from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chartline.cli import options
from chartline.cli.console import tell
from chartline.cli.reading import Intake, reads_notes, store_merge
from chartline.formats.items import ReadOptions
from chartline.records.annotated import annotations_to_json
from chartline.records.document import Document
from chartline.records.errors import ChartlineError, InputError
from chartline.records.note import Note

if TYPE_CHECKING:
    from chartline.stages.resources import Resources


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
) -> None:
    """Print one annotated note on each line, as JSON, or write files to correct in brat. No database is used."""
    if (form is AnnotationFormat.BRAT) != (output is not None):
        raise InputError("--format brat and --output DIR go together")
    run = Run(options.load_resources(model, vocabulary, date_order, threads, triton))
    for batch in run.intake.batches(paths, reading):
        for document in run.annotate(batch):
            if output:
                _write_for_brat(document, output, run.intake)
            else:
                typer.echo(json.dumps(annotations_to_json(document)))
    raise typer.Exit(bool(run.faults))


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
) -> None:
    """Run every stage and store the timelines. Notes that are already stored are passed over, so it resumes."""
    from chartline.store import open_store

    started, stored, known, skipped, words = time.monotonic(), 0, 0, 0, 0
    resources = options.load_resources(model, vocabulary, date_order, threads, triton)
    with open_store(db, resources.vocabulary, allow_restricted=allow_restricted) as store:
        run = Run(resources, Intake(partial(store_merge, store)))
        for batch in run.intake.batches(paths, reading):
            new = store.unseen(batch, resources.model.hash)
            documents = run.annotate(new)
            store.save(documents)
            stored, known = stored + len(documents), known + len(batch) - len(new)
            skipped += sum(d.skipped is not None and d.note.status != "retracted" for d in documents)
            words += sum(len(document.note.text.split()) for document in documents)
    others = {"in another language": skipped, "already stored": known}
    remarks = "".join(f"; {count} {what}" for what, count in others.items() if count) + run.intake.remarks()
    tell(f"Stored {stored} notes ({words / (time.monotonic() - started):,.0f} words/s){remarks}.")
    raise typer.Exit(bool(run.faults))


class Run:
    """Reports each note that fails, and goes on with the others."""

    def __init__(self, resources: "Resources", intake: Intake | None = None) -> None:
        self.resources = resources
        self.intake = intake or Intake()

    @property
    def faults(self) -> int:
        return self.intake.faults

    def annotate(self, notes: Sequence[Note]) -> list[Document]:
        from chartline.stages.table import annotate_notes

        try:
            return annotate_notes(notes, self.resources)
        except ChartlineError:
            raise
        except Exception as error:
            if len(notes) > 1:
                return [document for note in notes for document in self.annotate([note])]
            # The error's own message may quote the note.
            self.intake.fail(f"note {notes[0].note_id}: a stage failed with {type(error).__name__}")
            return []
