"""Applies a timeline's filters to its tables."""

from dataclasses import replace

from chartline.records.dates import bounds
from chartline.records.entry import Filters, Timeline
from chartline.records.tables import TABLES, Measurement, Medication, TableRow, TherapyLine, by_table
from chartline.stages.timeline.selecting import matching
from chartline.vocabulary import Vocabulary


def filtered(timeline: Timeline, filters: Filters, vocabulary: Vocabulary) -> Timeline:
    """A row stays if its entry or its own concept passes the filters, and its own dates touch the period."""
    entries = tuple(matching(timeline.entries, filters, vocabulary))
    if filters == Filters(all=filters.all):
        return replace(timeline, entries=entries)
    # "Never smoked" is a row, and its evidence is a negated entry.
    loose = replace(filters, all=True, since=None, until=None)
    passing = {entry.id for entry in matching(timeline.entries, loose, vocabulary)}
    but_for_concept = {entry.id for entry in matching(timeline.entries, replace(loose, concept=None), vocabulary)}

    def passes(row: TableRow) -> bool:
        is_of_concept = filters.concept in vocabulary.ancestors(getattr(row, "concept", None) or "")
        return row.entry_id in (but_for_concept if is_of_concept else passing) and _touches(row, filters)

    rows = (row for name in TABLES for row in getattr(timeline, name))
    return replace(timeline, entries=entries, **by_table(filter(passes, rows)))


def _touches(row: TableRow, filters: Filters) -> bool:
    """A tumour or a smoking status holds from its first day on."""
    if filters.since is None and filters.until is None:
        return True
    if isinstance(row, Measurement):
        if row.date is None:
            return False
        first, last = row.date, row.date
    elif isinstance(row, Medication):
        first = row.start or min(row.end or row.first_noted, row.first_noted)
        last = row.end or ("9999" if row.status == "active" else max(first, row.last_noted))
    elif isinstance(row, TherapyLine):
        first, last = row.start or row.end or row.first_noted, row.end or "9999"
    else:
        first, last = getattr(row, "diagnosed", None) or row.first_noted, "9999"
    begun = filters.until is None or bounds(first)[0] <= filters.until
    return begun and (filters.since is None or filters.since <= bounds(last)[1])
