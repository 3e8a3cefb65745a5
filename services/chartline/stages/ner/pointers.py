"""The pair head of details: which event a detail belongs to, and which time dates it.

A detail's words give a query and a score for each place where its target may stand; a mention's words give a key.
A pair's score is the product of query and key, plus the score of the mention's place.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chartline.inference.backend import Ints
from chartline.records.document import Document
from chartline.records.mentions import CATEGORIES, DETAIL_OWNERS, Detail, Event, Time

KEY_WIDTH = 32
# A place is which mention it is, counted from the detail, and how many sentences away.
_RANKS, _SENTENCES = (-4, 2), 3
PLACES = (_RANKS[1] - _RANKS[0]) * _SENTENCES
POINTER_WIDTHS = {"key": KEY_WIDTH, "event": KEY_WIDTH + PLACES, "time": KEY_WIDTH + PLACES}
_BEFORE, _AFTER = 24, 12


@dataclass(frozen=True, slots=True)
class Candidates:
    """A row for each detail: indices of mentions, or -1, and the place of each."""

    mentions: Ints
    places: Ints


def candidates(document: Document, details: Sequence[Detail], mentions: Sequence[Event | Time]) -> Candidates:
    """`mentions` are the note's events or its times, in reading order."""
    starts = np.array([sentence.begin for sentence in document.sentences], dtype=np.int64)
    begins = np.array([mention.begin for mention in mentions], dtype=np.int64)
    found = np.full((len(details), _BEFORE + _AFTER), -1, dtype=np.int64)
    ranks = np.arange(-_BEFORE, _AFTER)
    for kind in {detail.kind for detail in details}:
        rows = [row for row, detail in enumerate(details) if detail.kind == kind]
        fitting = np.flatnonzero([_may_have(mention, kind) for mention in mentions])
        if len(fitting):
            at = begins[fitting].searchsorted([details[row].begin for row in rows], "right")[:, None] + ranks
            found[rows] = np.where((at >= 0) & (at < len(fitting)), fitting[at.clip(0, len(fitting) - 1)], -1)
    own = starts.searchsorted([detail.begin for detail in details], "right")[:, None]
    apart = np.abs(starts.searchsorted(np.append(begins, 0), "right")[found] - own).clip(max=_SENTENCES - 1)
    return Candidates(found, (ranks.clip(_RANKS[0], _RANKS[1] - 1) - _RANKS[0]) * _SENTENCES + apart)


def _may_have(mention: Event | Time, kind: str) -> bool:
    if isinstance(mention, Time):
        return mention.time_class in ("date", "time")
    # A user's own category may have any detail.
    known = mention.category in CATEGORIES
    return mention.category in DETAIL_OWNERS[kind] or not known
