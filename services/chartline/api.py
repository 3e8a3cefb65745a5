"""The Python API. Its keywords are named after the commands' options, and it returns the JSON that they print."""

import datetime
import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from chartline.app.auditing import Audit
from chartline.app.intake import Ledger, annotate_to_show, finish_ingest, ingest_batches
from chartline.app.settings import DEFAULT_DB, DateOrder, load_resources, period, read_options
from chartline.formats.items import Fault, Item, ReadOptions, guarded, read_together
from chartline.formats.mappings import read_mapping
from chartline.formats.reading import read_notes
from chartline.records.annotated import annotations_to_json
from chartline.records.entry import Filters, timeline_to_json
from chartline.records.errors import InputError
from chartline.records.tables import TABLES
from chartline.stages.batches import batches

if TYPE_CHECKING:
    from chartline.stages.resources import Resources
    from chartline.store import Store

PathLike = str | os.PathLike[str]
Notes = Mapping[str, Any] | PathLike | Iterable[Mapping[str, Any] | PathLike]

_log_passing = partial(logging.getLogger("chartline").warning, "passed over: %s")
_NOT_NOTES = "notes must be a dict, a path, or an iterable of those; for a data frame, give its to_dict('records')"


class Chartline:
    """A model and a database, each opened when it is first needed. Every method blocks; threads may share it."""

    def __init__(
        self,
        db: str = DEFAULT_DB,
        *,
        model: PathLike | None = None,
        vocabulary: PathLike | Iterable[PathLike] = (),
        date_order: Literal["auto", "day-first", "month-first"] = "auto",
        allow_restricted: bool = False,
        threads: int | None = None,
        triton: str | None = None,
    ) -> None:
        if date_order not in tuple(DateOrder):
            raise InputError(f"date_order must be one of {', '.join(DateOrder)}")
        if threads is not None and threads < 1:
            raise InputError("threads must be at least 1")
        self._db, self._allow_restricted, self._date_order = db, allow_restricted, DateOrder(date_order)
        files = [vocabulary] if isinstance(vocabulary, str | os.PathLike) else vocabulary
        self._vocabulary = [Path(file) for file in files]
        folder = None if model is None else Path(model)
        self._load = partial(load_resources, folder, self._vocabulary, self._date_order, threads, triton)
        self._overlap = threads != 1
        self._opening = threading.Lock()
        self._loaded: Resources | None = None
        self._opened: Store | None = None

    def annotate(
        self,
        notes: Notes,
        *,
        patient: str | None = None,
        date: str | datetime.date | None = None,
        source: str | None = None,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
        patient_id_type: str | None = None,
        path_pattern: str | None = None,
        on_error: Callable[[InputError], object] | None = None,
        explain: bool = False,
    ) -> list[dict[str, Any]]:
        """One annotated note for each note, in order. No database is used. With `explain`, each event has `rules`.

        The first bad note raises InputError, unless `on_error` is given: it then gets each error, and the work goes on.
        """
        reading = read_options(
            patient, date, source, columns or {}, self._date_order, encoding, patient_id_type, path_pattern
        )
        ledger, resources = (
            Ledger(lambda cause: (on_error or _raise)(InputError(cause)), _log_passing),
            replace(self._resources(), explain=explain),
        )
        return [
            annotations_to_json(document, explain=explain)
            for batch in batches(ledger.notes(_items(notes, reading)))
            for document in annotate_to_show(batch, resources, ledger, self._allow_restricted)
        ]

    def ingest(
        self,
        notes: Notes,
        *,
        patient: str | None = None,
        date: str | datetime.date | None = None,
        source: str | None = None,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
        patient_id_type: str | None = None,
        path_pattern: str | None = None,
        on_error: Callable[[InputError], object] | None = None,
    ) -> dict[str, int]:
        """Store the notes, bring their timelines up to date, and return the counts. Safe to repeat.

        Good notes are always stored. Bad ones raise InputError at the end, unless `on_error` is given to get each.
        """
        reading = read_options(
            patient, date, source, columns or {}, self._date_order, encoding, patient_id_type, path_pattern
        )
        resources, store, first_fault = self._resources(), self._store(create=True), ""

        def on_fault(cause: str) -> None:
            nonlocal first_fault
            first_fault = first_fault or cause
            if on_error:
                on_error(InputError(cause))

        ledger = Ledger(on_fault, _log_passing, keeps_changes=True)
        read = batches(ledger.notes(_items(notes, reading)))
        counts = ingest_batches(read, store, resources, ledger, overlap=self._overlap)
        finish_ingest(store, resources, ledger)
        if ledger.faults and not on_error:
            raise InputError(f"{first_fault} ({ledger.faults} failed in all, and every good note is stored)")
        return {
            "stored": counts.stored,
            "already_stored": counts.already_stored,
            **({"dropped": counts.dropped} if counts.dropped else {}),
            "merges": len(ledger.changes),
            "passed_over": ledger.passed_over,
            "failed": ledger.faults,
        }

    def timeline(
        self,
        patient: str,
        *,
        all: bool = False,
        since: str | datetime.date | None = None,
        until: str | datetime.date | None = None,
        concept: str | None = None,
    ) -> dict[str, Any]:
        """One patient's timeline. The model is not loaded. Raises UnknownPatientError."""
        first, last = period(*(None if bound is None else _day(bound) for bound in (since, until)))
        filters = Filters(all=all, since=first, until=last, concept=concept)
        store = self._store(create=False)
        found = store.timeline(str(patient), filters)
        Audit(store, "python").record("read timeline", [found.patient_id])
        return timeline_to_json(found)

    def table(self, name: str, patient: str | None = None) -> list[dict[str, Any]]:
        """The rows of one of the five tables, for one patient or for all. Raises UnknownPatientError."""
        from chartline.app.export import each_timeline
        from chartline.formats.timelines.bulk import table_rows

        if name not in TABLES:
            raise InputError(f"name must be one of {', '.join(TABLES)}")
        store = self._store(create=False)
        patient_ids = store.patient_ids() if patient is None else [store.person_id(str(patient))]
        return list(table_rows(name, each_timeline(store, patient_ids, Filters(), f"export {name}", "python")))

    def close(self) -> None:
        """Close the database's connections. A later call opens them again."""
        with self._opening:
            if self._opened:
                self._opened.close()
            self._opened = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _resources(self) -> "Resources":
        with self._opening:
            self._loaded = self._loaded or self._load()
            return self._loaded

    def _store(self, *, create: bool) -> "Store":
        from chartline.store import open_store
        from chartline.vocabulary import load_vocabulary

        with self._opening:
            self._opened = self._opened or open_store(
                self._db, load_vocabulary(self._vocabulary), allow_restricted=self._allow_restricted, create=create
            )
            return self._opened


def _items(notes: Notes, reading: ReadOptions) -> Iterator[Item]:
    return read_together(lambda shared, _: _read_each(notes, shared), reading)


def _read_each(notes: Notes, reading: ReadOptions) -> Iterator[Item]:
    # A data frame would give its columns' names, which would be taken for paths.
    if hasattr(notes, "columns"):
        raise TypeError(_NOT_NOTES)
    for number, given in enumerate([notes] if isinstance(notes, Mapping | str | os.PathLike) else notes, 1):
        if isinstance(given, Mapping):
            yield from guarded(read_mapping(given, f"item {number}", reading), f"item {number}")
        elif not isinstance(given, str | os.PathLike):
            raise TypeError(_NOT_NOTES)
        # An empty string would be the current folder. One that is no path may be a note's text, and is not repeated.
        elif isinstance(given, str) and not os.path.lexists(given):
            yield Fault(
                f"item {number}", "no such file or folder: a string is a path, and a note's text goes in a dict"
            )
        else:
            yield from read_notes([Path(given)], reading)


def _day(bound: str | datetime.date) -> str:
    return str(bound.date() if isinstance(bound, datetime.datetime) else bound)


def _raise(error: InputError) -> None:
    raise error
