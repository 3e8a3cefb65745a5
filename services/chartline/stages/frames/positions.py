"""Relative positions, as buckets: of one mention to another, and of a word to a mention."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from chartline.inference.backend import Ints

_WORD_STEPS = np.array([1, 2, 3, 5, 8, 13, 21, 40, 80])
_WORDS, _SENTENCES, _LINES = 2 * len(_WORD_STEPS) + 1, 9, 5
SCOPE_BUCKETS = (_WORDS, _SENTENCES, _LINES)
PAIR_BUCKETS = (*SCOPE_BUCKETS, 12, 12, 12, 3)


@dataclass(frozen=True, slots=True)
class Placed:
    """Mentions in reading order, and the sentence and line of each word of their report."""

    firsts: Ints
    stops: Ints
    labels: Ints
    types: Ints
    triggers: Ints
    sentences: Ints
    lines: Ints

    def within(self, mentions: slice, words: slice) -> "Placed":
        """Some of the mentions, with the words counted from `words.start`."""
        firsts, stops = self.firsts[mentions] - words.start, self.stops[mentions] - words.start
        kinds = self.labels[mentions], self.types[mentions], self.triggers[mentions]
        return Placed(firsts, stops, *kinds, self.sentences[words], self.lines[words])

    @property
    def means(self) -> np.ndarray[tuple[int, ...], np.dtype[np.float32]]:
        """Mentions by words: multiplying by it averages each mention's words."""
        words = np.arange(len(self.sentences))
        covered = (self.firsts[:, None] <= words) & (words < self.stops[:, None])
        return (covered / covered.sum(axis=1, keepdims=True)).astype(np.float32)  # type: ignore[no-any-return]


def scope_positions(placed: Placed) -> Ints:
    """Mentions by words by columns of the table of SCOPE_BUCKETS."""
    words = np.arange(len(placed.sentences))
    gaps = words - words.clip(placed.firsts[:, None], placed.stops[:, None] - 1)
    return _columns(_distances(placed, gaps, words), SCOPE_BUCKETS)


def pair_positions(placed: Placed) -> Ints:
    """Mentions by mentions by columns of the table of PAIR_BUCKETS: distances, what lies between, and rank."""
    order = np.arange(len(placed.firsts))
    later = order > order[:, None]
    gaps = np.where(later, placed.firsts - placed.stops[:, None] + 1, placed.stops - 1 - placed.firsts[:, None])
    sentences = placed.sentences[placed.firsts]
    together, alike = sentences == sentences[:, None], placed.types == placed.types[:, None]
    low, high = np.minimum(order, order[:, None]), np.maximum(order, order[:, None])
    seen, triggers = alike.cumsum(axis=1), placed.triggers.cumsum()
    before_high = np.maximum(high - 1, low)
    like_source = seen[order[:, None], before_high] - seen[order[:, None], low]
    between = [like_source, like_source.T, triggers[before_high] - triggers[low]]
    # In "at 2 and 5 o'clock, of 4 and 6 mm", mentions pair off by their rank among their like.
    peers = together & alike
    ranks, counts = (peers & ~later).sum(axis=1), peers.sum(axis=1)
    as_many = (counts == counts[:, None]) & (counts > 1)
    parallel = np.select([as_many & (ranks == ranks[:, None]), as_many], [2, 1], 0)
    # Twelve buckets: 0, 1 or more between; the other mention before or after; in another sentence or the same.
    offset = np.where(later, 3, 0) + np.where(together, 6, 0)
    crossed = [np.minimum(count, 2) + offset for count in between]
    return _columns([*_distances(placed, gaps, placed.firsts), *crossed, parallel], PAIR_BUCKETS)


def _distances(placed: Placed, gaps: Ints, words: Ints) -> list[Ints]:
    buckets: list[Ints] = [np.sign(gaps) * _WORD_STEPS.searchsorted(np.abs(gaps), "right") + _WORDS // 2]
    for units, size in ((placed.sentences, _SENTENCES), (placed.lines, _LINES)):
        buckets.append((units[words] - units[placed.firsts, None] + size // 2).clip(0, size - 1))
    return buckets


def _columns(buckets: list[Ints], sizes: tuple[int, ...]) -> Ints:
    columns: Ints = np.stack(buckets, axis=-1) + np.array([0, *accumulate(sizes[:-1])])
    return columns
