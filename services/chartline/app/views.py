"""The rows of a SQL view, and the list of patients, under the search's filters."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from chartline.app.auditing import Audit
from chartline.app.export import each_timeline, has_rows
from chartline.records.entry import Filters, Timeline
from chartline.records.tables import ROW_FIELDS, TABLES
from chartline.store import Browser, Exporter, Store, View

Row = dict[str, Any]
# All that a filter looks at in a row of the five tables.
_TELLING = ("entry_id", "concept", "date", "start", "end", "diagnosed", "first_noted", "last_noted")


def view_rows(
    store: Store, name: str, patients: Sequence[str] | None, filters: Filters
) -> tuple[Mapping[str, type], Iterator[Row]]:
    """The view's columns, and its rows. Blocks; raises InputError."""
    view, filters = View(store, name), store.resolved(replace(filters, all=True))
    if view.person is None:
        kinds = store.vocabulary.ancestors
        return view.columns, (r for r in view.rows(()) if not filters.concept or filters.concept in kinds(r["concept"]))
    people, action = Exporter(store).people(patients, None), f"export {name}"
    if not filters.narrows:
        Audit(store, "python").record(action, people)
        return view.columns, view.rows(people)
    timelines = filter(has_rows, each_timeline(store, people, filters, action, "python"))
    return view.columns, (row for t in timelines for row in filter(_test(name, view, t), view.rows([t.patient_id])))


def _test(name: str, view: View, filtered: Timeline) -> Callable[[Row], bool]:
    """A row stays with its own row of the timeline, or else its entry, or else its note."""
    if name in TABLES:
        fields = [field for field in _TELLING if field in ROW_FIELDS[TABLES[name]]]
        kept = {tuple(str(getattr(row, field)) for field in fields) for row in getattr(filtered, name)}
        return lambda row: tuple(str(row[field]) for field in fields) in kept
    if entry := next((column for column in ("entry_id", "id") if column in view.columns), None):
        ids = {each.id for each in filtered.entries}
        return lambda row: row[entry] in ids
    notes = {(mention.source, mention.note_id) for each in filtered.entries for mention in each.mentions}
    return lambda row: (row["source"], row["note_id"]) in notes


def patient_rows(store: Store, filters: Filters) -> list[Row]:
    """Everyone, or those whom the search finds. Blocks; raises InputError."""
    browser, everyone = Browser(store), sys.maxsize
    listed, _ = browser.patients("", None, everyone)
    if filters.narrows:
        found = {match.patient_id for match in browser.search(store.resolved(filters), None, everyone)}
        listed = [row for row in listed if row.patient_id in found]
    Audit(store, "python").record("list", [row.patient_id for row in listed])
    return [asdict(row) | {"aliases": list(row.aliases)} for row in listed]
