"""The `reprocess` command. Its only state is the pipeline's name beside each note's annotations."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from chartline.app.intake import annotate_each
from chartline.cli import options
from chartline.cli.console import progress_bar, tell
from chartline.cli.database import existing_store
from chartline.cli.reading import Intake
from chartline.records.errors import OutageError

if TYPE_CHECKING:
    from chartline.store import Store

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 60
_RESUMING = "what is done is kept, and `chartline reprocess` without --force goes on from there"


def reprocess(
    patient: Annotated[str | None, typer.Argument(help="One patient; by default, all.", show_default=False)] = None,
    force: Annotated[
        bool,
        typer.Option("--force", envvar="CHARTLINE_REPROCESS_FORCE", help="Also notes that this bundle has annotated."),
    ] = False,
    db: options.Db = options.DEFAULT_DB,
    model: options.ModelFolder = None,
    vocabulary: options.VocabularyFiles = None,
    date_order: options.DateOrderOption = options.DateOrder.AUTO,
    allow_restricted: options.AllowRestricted = False,
    threads: options.Threads = None,
    triton: options.Triton = None,
) -> None:
    """Bring stored timelines up to date with this bundle and vocabulary. They stay readable, and it resumes."""
    from chartline.stages.batches import batches

    annotated = rebuilt = 0
    with existing_store(db, vocabulary, allow_restricted) as store:
        resources, intake = options.load_resources(model, vocabulary, date_order, threads, triton), Intake()
        bundle = resources.model.hash
        if force:
            store.expire(patient)
        count, notes = store.outdated(bundle, patient)
        store.promote(bundle)
        try:
            for batch in batches(_tracked(notes, count, "Notes")):
                documents = annotate_each(batch, resources, intake)
                store.save(documents)
                annotated += len(documents)
            patients = [patient] if patient else store.patient_ids()
            rebuilt = sum(_rebuilt(store, each) for each in _tracked(patients, len(patients), "Timelines"))
        except OutageError as error:
            raise OutageError(f"{error}; {_RESUMING}") from None
        except KeyboardInterrupt:
            tell(f"Stopped after {annotated} of {count} notes: {_RESUMING}.")
            raise
    tell(f"Annotated {annotated} notes again with {bundle}, and rebuilt {rebuilt} timelines from stored annotations.")
    raise typer.Exit(bool(intake.faults))


def _rebuilt(store: "Store", patient_id: str) -> bool:
    from chartline.store import UnknownPatientError

    try:
        return store.rebuild(patient_id, only_if_outdated=True)
    except UnknownPatientError:  # Erased since the list was read.
        return False


def _tracked(items: Iterable[T], total: int, what: str) -> Iterator[T]:
    """A bar on a terminal, and else a line now and then, since a job may run for days."""
    last = time.monotonic()
    with progress_bar() as progress:
        for done, item in enumerate(progress.track(items, total=total, description=what)):
            if not sys.stderr.isatty() and time.monotonic() - last > _SECONDS_BETWEEN_LINES:
                tell(f"{what}: {done} of {total}")
                last = time.monotonic()
            yield item
