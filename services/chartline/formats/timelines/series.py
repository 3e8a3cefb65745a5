"""Folds the repeats of one thing, such as 400 sessions of dialysis, into one row."""

from collections import defaultdict
from collections.abc import Sequence

from chartline.records.entry import Entry
from chartline.stages.timeline.salience import SALIENT

_SHORTEST_SERIES = 4
# An admission, an operation or a scan keeps its own row for longer.
_SHORTEST_MAJOR_SERIES = 6


def fold_series(entries: Sequence[Entry]) -> list[list[Entry]]:
    """Each row's entries. A series stands where its first entry did."""
    repeats: dict[tuple[object, ...], list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.date:
            repeats[_kind(entry)].append(entry)
    rows = []
    for entry in entries:
        series = repeats[_kind(entry)] if entry.date else [entry]
        if len(series) < (_SHORTEST_MAJOR_SERIES if series[0].salience >= SALIENT else _SHORTEST_SERIES):
            rows.append([entry])
        elif entry is series[0]:
            rows.append(series)
    return rows


def _kind(entry: Entry) -> tuple[object, ...]:
    standing = (entry.polarity, entry.modality, entry.experiencer, entry.planned, entry.review == "rejected")
    return entry.label.casefold(), entry.laterality, *standing
