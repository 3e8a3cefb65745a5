"""The commands that run the stages in this process: `annotate` and `ingest`."""

import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from chartline.cli import options
from chartline.cli.console import progress_bar, tell
from chartline.records.annotated import annotations_to_json
from chartline.records.document import Document
from chartline.records.errors import ChartlineError
from chartline.records.note import Note
from chartline.stages.batches import batches

if TYPE_CHECKING:
    from chartline.formats.reading import ReadOptions
    from chartline.stages.resources import Resources


def annotate(
    paths: options.Paths,
    patient: options.Patient = None,
    date: options.NoteDate = None,
    model: options.ModelFolder = None,
    vocabulary: options.VocabularyFiles = None,
    date_order: options.DateOrderOption = options.DateOrder.AUTO,
    threads: options.Threads = None,
    triton: options.Triton = None,
) -> None:
    """Print one annotated note on each line, as JSON. No database is used."""
    from chartline.formats.reading import ReadOptions

    run = _Run(options.load_resources(model, vocabulary, date_order, threads, triton))
    for batch in run.read(paths, ReadOptions(patient, date)):
        for document in run.annotate(batch):
            typer.echo(json.dumps(annotations_to_json(document)))
    raise typer.Exit(bool(run.faults))


def ingest(
    paths: options.Paths,
    db: options.Db = options.DEFAULT_DB,
    patient: options.Patient = None,
    date: options.NoteDate = None,
    model: options.ModelFolder = None,
    vocabulary: options.VocabularyFiles = None,
    date_order: options.DateOrderOption = options.DateOrder.AUTO,
    allow_restricted: options.AllowRestricted = False,
    threads: options.Threads = None,
    triton: options.Triton = None,
) -> None:
    """Run every stage and store the timelines. Notes that are already stored are passed over, so it resumes."""
    from chartline.formats.reading import ReadOptions
    from chartline.store import open_store

    started, stored, known, skipped, words = time.monotonic(), 0, 0, 0, 0
    run = _Run(options.load_resources(model, vocabulary, date_order, threads, triton))
    with open_store(db, run.resources.vocabulary, allow_restricted=allow_restricted) as store:
        for batch in run.read(paths, ReadOptions(patient, date)):
            new = store.unseen(batch, run.resources.model.hash)
            documents = run.annotate(new)
            store.save(documents)
            stored, known = stored + len(documents), known + len(batch) - len(new)
            skipped += sum(d.skipped is not None and d.note.status != "retracted" for d in documents)
            words += sum(len(document.note.text.split()) for document in documents)
    others = {"in another language": skipped, "already stored": known, "failed": run.faults}
    remarks = "".join(f"; {count} {what}" for what, count in others.items() if count)
    tell(f"Stored {stored} notes ({words / (time.monotonic() - started):,.0f} words/s){remarks}.")
    raise typer.Exit(bool(run.faults))


class _Run:
    """Reports each note that fails, and goes on with the others."""

    def __init__(self, resources: "Resources") -> None:
        self.resources = resources
        self.faults = 0

    def read(self, paths: Sequence[Path], how: "ReadOptions") -> Iterator[list[Note]]:
        with progress_bar() as progress:
            task = progress.add_task("Notes", total=None)
            for batch in batches(self._readable(paths, how)):
                yield batch
                progress.advance(task, len(batch))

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
            self._report(f"note {notes[0].note_id}: a stage failed with {type(error).__name__}")
            return []

    def _readable(self, paths: Sequence[Path], how: "ReadOptions") -> Iterator[Note]:
        from chartline.formats.reading import read_notes

        for item in read_notes(paths, how):
            if isinstance(item, Note):
                yield item
            else:
                self._report(str(item))

    def _report(self, fault: str) -> None:
        self.faults += 1
        tell(f"error: {fault}")
