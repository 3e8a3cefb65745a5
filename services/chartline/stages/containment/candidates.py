"""Which pairs of mentions are scored for a link, and what the head is told of each."""

import numpy as np

from chartline.records.mentions import CATEGORIES
from chartline.stages.head_inputs import DISTANCE_BUCKETS, KINDS, MentionTable, Pairs, distance_bucket

# A class is a type of link and whether the earlier mention is its source. Overlap has no direction.
LINK_CLASSES = (
    ("none", True),
    *((kind, forward) for kind in ("contains", "begins-on", "ends-on", "before") for forward in (True, False)),
    ("overlap", True),
)
# Sentences apart, mentions apart, dates between, the two kinds, same section, characters apart, dates in the sentence.
PAIR_FEATURES = (DISTANCE_BUCKETS, DISTANCE_BUCKETS, 3, len(KINDS) ** 2, 2, DISTANCE_BUCKETS, 3)

_SENTENCES_APART = 3
_MENTIONS_APART = 16
# A date can head a long list or story, so the nearest dates before an event are candidates at any distance.
_DATES_BEFORE = 2
_DATE_KINDS = (KINDS.index("date"), KINDS.index("time"))


def link_candidates(table: MentionTable) -> Pairs:
    is_event = table.kinds < len(CATEGORIES)
    is_date = np.isin(table.kinds, _DATE_KINDS)
    linkable = np.flatnonzero(
        is_event | is_date | np.isin(table.kinds, [KINDS.index("duration"), KINDS.index("prepostexp")])
    )
    found = [np.zeros((0, 2), dtype=np.int64)]
    for apart in range(1, min(_MENTIONS_APART + 1, len(linkable))):
        first, second = linkable[:-apart], linkable[apart:]
        near = table.sentences[second] - table.sentences[first] < _SENTENCES_APART
        together = table.sections[first] == table.sections[second]
        found.append(np.stack([first, second], axis=1)[near & together & (is_event[first] | is_event[second])])
    dates, events = np.flatnonzero(is_date), np.flatnonzero(is_event)
    for back in range(1, _DATES_BEFORE + 1):
        nearest = np.searchsorted(dates, events) - back
        found.append(np.stack([dates[nearest[nearest >= 0]], events[nearest >= 0]], axis=1))
    count = max(1, len(table.mentions))
    second, first = np.divmod(np.unique(np.concatenate(found) @ [1, count]), count)
    dates_so_far = np.cumsum(is_date)
    dates_in_sentence = np.bincount(table.sentences, weights=is_date).astype(np.int64)
    begins, ends = np.array([(m.begin, m.end) for m in table.mentions], dtype=np.int64).reshape(-1, 2).T
    columns = (
        distance_bucket(table.sentences[second] - table.sentences[first]),
        distance_bucket(np.searchsorted(linkable, second) - np.searchsorted(linkable, first)),
        np.minimum(dates_so_far[second - 1] - dates_so_far[first], 2),
        table.kinds[first] * len(KINDS) + table.kinds[second],
        table.sections[first] == table.sections[second],
        distance_bucket((begins[second] - ends[first]) // 5),
        np.minimum(dates_in_sentence[table.sentences[np.where(is_event[second], second, first)]], 2),
    )
    return Pairs(np.stack([first, second], axis=1), np.stack(columns, axis=1))
