"""The Python API. Its keywords are named after the commands' options, and it returns the JSON that they print."""

import datetime
import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self

from chartline.app.auditing import Audit, signature
from chartline.app.intake import Ledger, annotate_to_show, finish_ingest, ingest_batches
from chartline.app.settings import DEFAULT_DB, DateOrder, load_resources, period, read_options
from chartline.formats.items import Fault, Item, ReadOptions, guarded, read_together
from chartline.formats.mappings import read_mapping
from chartline.formats.reading import read_notes
from chartline.formats.tables.data_frames import is_frame, library_of, read_frame, to_frame
from chartline.formats.timelines.notebook import AnnotatedNotes, ShownTimeline, annotated_note
from chartline.records.annotated import annotations_to_json
from chartline.records.decision import Decision
from chartline.records.entry import Filters, timeline_to_json
from chartline.records.errors import InputError
from chartline.records.mentions import CATEGORIES
from chartline.records.tables import TABLES
from chartline.stages.batches import batches

if TYPE_CHECKING:
    from chartline.stages.resources import Resources
    from chartline.store import Store


class Frame(Protocol):
    @property
    def columns(self) -> Any: ...


PathLike = str | os.PathLike[str]
Notes = Mapping[str, Any] | PathLike | Frame | Iterable[Mapping[str, Any] | PathLike | Frame]
Day = str | datetime.date | None

_log_passing = partial(logging.getLogger("chartline").warning, "passed over: %s")
_NOT_NOTES = "notes must be a dict, a path, a data frame, or an iterable of those"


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
        return AnnotatedNotes(
            annotated_note(annotations_to_json(document, explain=explain), document.note.text)
            for batch in batches(ledger.notes(_items(notes, reading)))
            for document in annotate_to_show(batch, resources, ledger, self._allow_restricted)
        )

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
        filters = replace(_filters(concept, since, until), all=all)
        store = self._store(create=False)
        found = store.timeline(str(patient), filters)
        Audit(store, "python").record("read timeline", [found.patient_id])
        return ShownTimeline(timeline_to_json(found))

    def table(self, name: str, patient: str | None = None) -> list[dict[str, Any]]:
        """The rows of one of the five tables, for one patient or for all. Raises UnknownPatientError."""
        from chartline.app.export import each_timeline
        from chartline.formats.timelines.bulk import table_rows

        if name not in TABLES:
            raise InputError(f"name must be one of {', '.join(TABLES)}")
        store = self._store(create=False)
        patient_ids = store.patient_ids() if patient is None else [store.person_id(str(patient))]
        return list(table_rows(name, each_timeline(store, patient_ids, Filters(), f"export {name}", "python")))

    def patients(
        self,
        *,
        concept: str | None = None,
        since: Day = None,
        until: Day = None,
        category: str | Iterable[str] = (),
        text: str | None = None,
        min_confidence: float = 0,
        all: bool = False,
    ) -> list[dict[str, Any]]:
        """Everyone who has a note; or, with filters, those who have an entry that passes them."""
        from chartline.app.views import patient_rows

        filters = _filters(concept, since, until, category, text, min_confidence)
        return patient_rows(self._store(create=False), replace(filters, all=all))

    def frame(
        self,
        view: str = "patient_facts",
        *,
        library: Literal["pandas", "polars", "arrow"] = "pandas",
        patient: str | Iterable[str] | None = None,
        concept: str | None = None,
        since: Day = None,
        until: Day = None,
        category: str | Iterable[str] = (),
        text: str | None = None,
        min_confidence: float = 0,
    ) -> Any:
        """The rows of a SQL view that pass the filters, as a data frame. Raises InputError."""
        from chartline.app.views import view_rows

        library_of(library)
        filters = _filters(concept, since, until, category, text, min_confidence)
        patients = None if patient is None else list(map(str, _several(patient)))
        columns, rows = view_rows(self._store(create=False), view, patients, filters)
        return to_frame(rows, columns, library)

    def decide(
        self,
        verdict: Literal["confirm", "reject", "correct"],
        patient: str,
        entry: str,
        *,
        changes: Mapping[str, object] | None = None,
        author: str | None = None,
        reason: str = "",
    ) -> list[int]:
        """Decide on every mention of the entry that has this id. Returns what `undo` takes. Raises InputError."""
        from chartline.store import Target, decide_on_entry

        if verdict not in ("confirm", "reject", "correct"):
            raise InputError("verdict must be confirm, reject or correct")
        written = {name: _as_text(value) for name, value in (changes or {}).items()}
        decision = Decision(
            kind=verdict, patient_id=str(patient), author=signature(author), reason=reason, changes=written
        )
        store = self._store(create=False)
        made = decide_on_entry(store, decision, Target(entry))
        Audit(store, "python").decided(verdict, made)
        return sorted({each.action for each in made if each.action is not None})

    def decisions(self, patient: str | None = None) -> list[dict[str, Any]]:
        """One patient's decisions or everyone's, oldest first, with those that are stale or undone."""
        store = self._store(create=False)
        found = store.decisions(None if patient is None else str(patient))
        Audit(store, "python").decided("read decisions", found)
        return list(map(asdict, found))

    def undo(self, numbers: int | Iterable[int], *, author: str | None = None) -> None:
        """The decisions stay on record. Raises InputError."""
        store = self._store(create=False)
        Audit(store, "python").decided("undo", store.undo(list(map(int, _several(numbers))), signature(author)))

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
    is_one = isinstance(notes, Mapping | str | os.PathLike) or is_frame(notes)
    listed: Any = [notes] if is_one else notes
    for number, given in enumerate(listed, 1):
        if isinstance(given, Mapping):
            yield from guarded(read_mapping(given, f"item {number}", reading), f"item {number}")
        elif is_frame(given):
            name = "the data frame" if is_one else f"item {number}"
            yield from guarded(read_frame(given, name, reading), name)
        elif not isinstance(given, str | os.PathLike):
            raise TypeError(_NOT_NOTES)
        # An empty string would be the current folder. One that is no path may be a note's text, and is not repeated.
        elif isinstance(given, str) and not os.path.lexists(given):
            yield Fault(
                f"item {number}", "no such file or folder: a string is a path, and a note's text goes in a dict"
            )
        else:
            yield from read_notes([Path(given)], reading)


def _filters(
    concept: str | None,
    since: Day,
    until: Day,
    category: str | Iterable[str] = (),
    text: str | None = None,
    min_confidence: float = 0,
) -> Filters:
    first, last = period(*(None if bound is None else _day(bound) for bound in (since, until)))
    categories = tuple(_several(category))
    if not set(categories) <= set(CATEGORIES):
        raise InputError(f"category must be one or more of {', '.join(CATEGORIES)}")
    return Filters(
        since=first, until=last, concept=concept, categories=categories, text=text, min_confidence=min_confidence
    )


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _as_text(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.date):
        return _day(value)
    return None if value is None else str(value)


def _day(bound: str | datetime.date) -> str:
    return str(bound.date() if isinstance(bound, datetime.datetime) else bound)


def _raise(error: InputError) -> None:
    raise error
