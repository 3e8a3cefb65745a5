"""Cuts a note into the encoder's windows, at sentence ends where it can. The cuts depend on the note alone."""

import math
from dataclasses import dataclass
from itertools import chain

import numpy as np

from chartline.inference.backend import Ints
from chartline.inference.words import SPACINGS, Words

# A piece's id, spacing, casing and section.
PIECE_COLUMNS = 4
PADDING = -1
# Windows are padded to a multiple of this, so that a server can batch them, and each is always padded alike.
BUCKET = 16

_CONTEXT_PIECES = 24


@dataclass(frozen=True, slots=True)
class Window:
    """`rows` holds a start piece, `context` pieces of the window before, its own pieces, and an end piece."""

    rows: Ints
    context: int

    @property
    def own(self) -> slice:
        return slice(1 + self.context, len(self.rows) - 1)

    def padded(self, length: int) -> Ints:
        rows = np.zeros((length, PIECE_COLUMNS), dtype=np.int32)
        rows[: len(self.rows)] = self.rows
        rows[len(self.rows) :, 0] = PADDING
        return rows

    @property
    def bucket(self) -> int:
        return BUCKET * math.ceil(len(self.rows) / BUCKET)


def piece_starts(words: Words) -> Ints:
    """Where each word's pieces begin among all pieces of the note, and lastly their number."""
    return np.cumsum([0, *map(len, words.pieces)])


def cut_windows(
    words: Words, sentence_starts: Ints, sections: Ints, longest: int, special_ids: tuple[int, int]
) -> list[Window]:
    """Windows whose own pieces are, end to end, all pieces of the note. `sentence_starts` are indices of words."""
    starts = piece_starts(words)
    counts, total = np.diff(starts), int(starts[-1])
    rows = np.zeros((total, PIECE_COLUMNS), dtype=np.int32)
    rows[:, 0] = list(chain.from_iterable(words.pieces))
    rows[starts[:-1], 1] = words.spacings
    rows[starts[sentence_starts], 1] += SPACINGS
    rows[:, 2] = np.repeat(words.casings, counts)
    rows[:, 3] = np.repeat(sections, counts)
    opening, closing = (np.array([[special, 0, 0, 0]], dtype=np.int32) for special in special_ids)
    sentence_cuts = np.append(starts[sentence_starts], total)
    windows, begin, context = [], 0, 0
    while begin < total:
        room = longest - 2 - context
        end = _cut(sentence_cuts, begin, room, total)
        mid_sentence = end is None
        end = end or int(starts[starts.searchsorted(begin + room, "right") - 1])
        windows.append(Window(np.concatenate([opening, rows[begin - context : end], closing]), context))
        begin, context = end, min(_CONTEXT_PIECES, end) if mid_sentence else 0
    return windows


def _cut(sentence_cuts: Ints, begin: int, room: int, total: int) -> int | None:
    """The sentence end within reach that best evens out the windows, so that the last is not left without context."""
    within = sentence_cuts[
        sentence_cuts.searchsorted(begin, "right") : sentence_cuts.searchsorted(begin + room, "right")
    ]
    if not len(within):
        return None
    left = total - begin
    ideal = total if left <= room else begin + left / math.ceil(left / (0.92 * room))
    return int(within[np.abs(within - ideal).argmin()])
