"""Ingests in several processes. Each annotates and stores whole batches; this one only reads."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache

from chartline.app.intake import Ingested, Ledger, ingest_batch, share_out
from chartline.app.settings import collect_less_often
from chartline.records.errors import ChartlineError
from chartline.records.note import Note
from chartline.stages.resources import Resources
from chartline.store import Store, open_store


@dataclass(frozen=True, slots=True)
class JobSettings:
    """What a new process needs in order to work as this one would. `load` must be fit to pickle."""

    load: Callable[[], Resources]
    db: str
    allow_restricted: bool


# In a job, the one function that `_start` leaves for `_work`.
_prepared: list[Callable[[], tuple[Store, Resources, AbstractContextManager[object]]]] = []


def ingest_in_jobs(batches: Iterable[Sequence[Note]], settings: JobSettings, jobs: int, ledger: Ledger) -> Ingested:
    """Blocks. The database ends as `ingest_batches` would leave it. Raises ChartlineError, also if a job is killed."""
    # A forked process would inherit connections, and the locks of threads that it lacks.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(jobs, context, _start, (settings, context.Lock())) as pool:
        try:
            return share_out(batches, lambda batch: pool.submit(_work, batch), jobs, ledger)
        except BrokenProcessPool:
            raise ChartlineError(
                "a job was killed, perhaps for lack of memory: run it again with fewer --jobs, and it resumes"
            ) from None


def _start(settings: JobSettings, turn: AbstractContextManager[object]) -> None:
    collect_less_often()
    # On Ctrl-C, the reading process waits for the batches in hand.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()

    # It runs with the first batch, so that its errors reach the user as that batch's.
    @cache
    def prepare() -> tuple[Store, Resources, AbstractContextManager[object]]:
        resources = settings.load()
        store = open_store(settings.db, resources.vocabulary, allow_restricted=settings.allow_restricted)
        # SQLite has one writer at a time, and its own waiting is not fair.
        return store, resources, turn if store.has_one_writer else nullcontext()

    _prepared.append(prepare)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(batch: Sequence[Note]) -> tuple[Ingested, list[str]]:
    return ingest_batch(batch, *_prepared[0]())
