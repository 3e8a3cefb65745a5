"""Puts entries in order, and filters them."""

import datetime as dt
import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from chartline.records.dates import bounds
from chartline.records.entry import Entry, Filters
from chartline.records.folding import fold
from chartline.vocabulary import Vocabulary

# By patient, source, note and begin of a mention: the begins of the mentions that its note puts before it.
Precedences = dict[tuple[str, str, str, int], Sequence[int]]


def in_time_order(entries: Iterable[Entry], precedences: Precedences) -> list[Entry]:
    """Sort by date, the undated last. Ties follow the notes' links, and then the order of first mention."""
    ordered = sorted(entries, key=lambda entry: (_bounds(entry), _first_mention(entry)))
    return [entry for _, same in groupby(ordered, key=_bounds) for entry in _in_linked_order(list(same), precedences)]


def _bounds(entry: Entry) -> tuple[bool, str, str]:
    if entry.date is None:
        return True, entry.latest or "~", entry.earliest or ""
    first, last = (day.isoformat() for day in bounds(entry.date))
    return False, first if entry.earliest else last, last


def _first_mention(entry: Entry) -> tuple[str, str, str, int, str]:
    first = entry.mentions[0]
    return entry.first_noted, first.source, first.note_id, first.begin, entry.id


def _in_linked_order(entries: list[Entry], precedences: Precedences) -> list[Entry]:
    if len(entries) < 2:
        return entries
    holder = {(m.patient_id, m.source, m.note_id, m.begin): i for i, e in enumerate(entries) for m in e.mentions}
    waits_for: dict[int, set[int]] = defaultdict(set)
    for place, index in holder.items():
        waits_for[index].update(holder.get((*place[:3], begin), index) for begin in precedences.get(place, ()))
        waits_for[index].discard(index)
    followers = defaultdict(list)
    for index, earlier in waits_for.items():
        for other in earlier:
            followers[other].append(index)
    ready = [index for index in range(len(entries)) if not waits_for[index]]
    left, ordered = set(range(len(entries))), []
    while left:
        # Nothing is ready when two notes contradict each other.
        index = heapq.heappop(ready) if ready else min(left)
        left.remove(index)
        ordered.append(entries[index])
        for follower in followers[index]:
            waits_for[follower].discard(index)
            if not waits_for[follower] and follower in left:
                heapq.heappush(ready, follower)
    return ordered


def matching(entries: Iterable[Entry], filters: Filters, vocabulary: Vocabulary) -> list[Entry]:
    sought = fold(filters.text or "")
    return [
        entry
        for entry in entries
        if (filters.all or entry.concerns_patient)
        and (filters.entry_ids is None or entry.id in filters.entry_ids)
        and entry.confidence >= filters.min_confidence
        and entry.salience >= filters.min_salience
        and (not filters.categories or entry.category in filters.categories)
        and (not filters.concept or (entry.concept and filters.concept in vocabulary.ancestors(entry.concept)))
        and (not sought or any(sought in fold(text) for text in (entry.label, *(m.text for m in entry.mentions))))
        and _within(entry, filters)
    ]


class Extent(NamedTuple):
    """The fields of an entry that say when it was."""

    date: str | None
    earliest: dt.date | None
    latest: dt.date | None
    end_date: str | None
    ongoing: bool | None
    last_noted: dt.date


def touches(extent: Extent, since: dt.date | None, until: dt.date | None) -> bool:
    """Whether its bounds share a day with the period. A course does so for as long as it is known to go on."""
    if since is None and until is None:
        return True
    first, last = extent.earliest or extent.latest, extent.latest or extent.earliest
    if first is None or last is None:
        return False
    is_open = not (extent.date or extent.ongoing or extent.end_date or (extent.earliest and extent.latest))
    # History with no date may be of any earlier year, so only a period that is open on that side surely holds it.
    if is_open and (until if extent.earliest else since):
        return False
    if extent.end_date:
        last = max(last, bounds(extent.end_date)[1])
    elif extent.ongoing:
        last = max(last, extent.last_noted)
    return (since or last) <= last and first <= (until or first)


def _within(entry: Entry, filters: Filters) -> bool:
    if filters.since is None and filters.until is None:
        return True
    first, last = (dt.date.fromisoformat(day) if day else None for day in (entry.earliest, entry.latest))
    extent = Extent(entry.date, first, last, entry.end_date, entry.ongoing, dt.date.fromisoformat(entry.last_noted))
    return touches(extent, filters.since, filters.until)
