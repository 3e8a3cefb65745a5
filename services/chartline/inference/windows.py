"""Cuts a note into the encoder's windows, at sentence ends where it can. The cuts depend on the note alone.

They follow its sections and words, not its offsets, so a passage copied into another note gives the same windows.
"""

import math
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from chartline.inference.backend import Ints
from chartline.inference.words import BLANK_LINE, SIGN, SPACE, SPACINGS, Words

# A piece's id, spacing, casing and section.
PIECE_COLUMNS = 4
PADDING = -1
# Windows are padded to a multiple of this, so that a server can batch them, and each is always padded alike.
BUCKET = 8

# What a window repeats of the one before it, when it begins inside a sentence.
_OVERLAP_PIECES = 24
_HEAD_PIECES = 32
_HASHED_PIECES = 6
# A window that is this many pieces too short is as bad as a cut inside a paragraph.
_PIECES_FOR_A_RANK = 16
# A note's opening shows its kind, and a short section means little, so neither is read alone.
_OPENING_PIECES, _SHORT_SECTION = 128, 24

Mask = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Outline:
    """What a note's layout means for its windows. Each array but `scopes` has a value for each word."""

    # For each heading, lead-in and head row: its first word, the word after it, and the word after all it governs.
    scopes: Ints
    # Whether a word is inside a list's item, a table's row or a question with its answer, and not its first.
    inside_item: Mask
    after_comma: Mask
    # How many cell borders stand before a word without being written as pipes, and the piece that shows one.
    borders: Ints
    border_id: int
    # The first word of each section.
    section_starts: Ints

    @classmethod
    def plain(cls, words: int) -> "Outline":
        never, scopes = np.zeros(words, dtype=np.bool_), np.zeros((0, 3), dtype=np.int64)
        return cls(scopes, never, never, np.zeros(words, dtype=np.int64), 0, scopes[:, 0])


@dataclass(frozen=True, slots=True)
class Window:
    """`rows` holds a start piece, context, the window's own pieces among cell borders, and an end piece."""

    rows: Ints
    # The rows that are tagged. The others are only read.
    own: Ints

    @property
    def key(self) -> bytes:
        """Equal for windows that give the same output."""
        return self.rows.tobytes() + self.own.tobytes()

    def padded(self, length: int) -> Ints:
        rows = np.zeros((length, PIECE_COLUMNS), dtype=np.int32)
        rows[: len(self.rows)] = self.rows
        rows[len(self.rows) :, 0] = PADDING
        return rows

    @property
    def bucket(self) -> int:
        return BUCKET * math.ceil(len(self.rows) / BUCKET)


def pieces_of(windows: Iterable[Window]) -> int:
    """How many the encoder reads, context included."""
    return sum(len(window.rows) for window in windows)


def piece_starts(words: Words) -> Ints:
    """Where each word's pieces begin among all pieces of the note, and lastly their number."""
    return np.cumsum([0, *map(len, words.pieces)])


def cut_windows(
    words: Words,
    sentence_starts: Ints,
    sections: Ints,
    longest: int,
    special_ids: tuple[int, int],
    outline: Outline | None = None,
) -> list[Window]:
    """Windows whose own pieces are, end to end, all pieces of the note. `sentence_starts` are indices of words."""
    outline = outline or Outline.plain(len(words))
    rows, own, starts = _rows(words, sentence_starts, sections, outline)
    total = len(rows)
    opening, closing = (np.array([[special, 0, 0, 0]], dtype=np.int32) for special in special_ids)
    cuts = starts[sentence_starts]
    ranks = _ranks(rows, cuts, outline.inside_item[sentence_starts])
    limits = _limits(np.intersect1d(starts[outline.section_starts], cuts), total)
    windows, begin, overlap = [], 0, 0
    while begin < total:
        heads = _heads(starts[outline.scopes], begin - overlap, longest // 4)
        context = np.concatenate([heads, np.arange(begin - overlap, begin)])
        room = longest - 2 - len(context)
        end = _cut(cuts, ranks, begin, room, limits)
        mid_sentence = end is None
        end = end or _cut_in_sentence(starts, outline.after_comma, begin, room)
        read = np.concatenate([opening, rows[context], rows[begin:end], closing])
        windows.append(Window(read, 1 + len(context) + np.flatnonzero(own[begin:end])))
        begin, overlap = end, min(_OVERLAP_PIECES, end) if mid_sentence else 0
    return windows


def _rows(words: Words, sentence_starts: Ints, sections: Ints, outline: Outline) -> tuple[Ints, Mask, Ints]:
    """A row for each piece and each border; which rows are pieces; where each word begins, its borders included."""
    counts = np.diff(piece_starts(words)) + outline.borders
    starts = np.concatenate([[0], counts.cumsum()])
    firsts = starts[:-1] + outline.borders
    own = np.arange(starts[-1]) >= np.repeat(firsts, counts)
    rows = np.zeros((len(own), PIECE_COLUMNS), dtype=np.int32)
    rows[own, 0] = list(chain.from_iterable(words.pieces))
    rows[firsts, 1] = words.spacings
    rows[firsts[sentence_starts], 1] += SPACINGS
    rows[:, 2] = np.repeat(words.casings, counts)
    rows[~own, :3] = outline.border_id, SPACE, SIGN
    rows[:, 3] = np.repeat(sections, counts)
    return rows, own, starts


def _heads(scopes: Ints, position: int, most: int) -> Ints:
    """The rows of every head that governs a position, in reading order. The nearest heads have first claim."""
    governing = scopes[(scopes[:, 0] < position) & (position < scopes[:, 2])]
    kept: set[int] = set()
    for first, stop, _ in sorted(governing.tolist(), reverse=True):
        head = [row for row in range(first, min(stop, position)) if row not in kept]
        room = min(_HEAD_PIECES, most - len(kept))
        # A long lead-in says what it is about at its start or its end.
        kept.update(head if len(head) <= room else head[: room - room // 3] + head[len(head) - room // 3 :])
    return np.array(sorted(kept), dtype=np.int64)


def _limits(section_starts: Ints, total: int) -> list[int]:
    """The rows that no window runs past, the last first."""
    long_enough = np.diff(section_starts, append=total) >= _SHORT_SECTION
    return [total, *section_starts[long_enough & (section_starts >= _OPENING_PIECES)][::-1].tolist()]


def _ranks(rows: Ints, cuts: Ints, inside_item: Mask) -> NDArray[np.float64]:
    """The lowest is the best cut. Layout decides first, and then a hash of the pieces that follow."""
    following = rows[np.minimum(cuts[:, None] + np.arange(_HASHED_PIECES), len(rows) - 1), 0]
    hashes = np.array([zlib.crc32(pieces.tobytes()) for pieces in following]) / 2**32
    ranks: NDArray[np.float64] = 2 * inside_item + (rows[cuts, 1] != SPACINGS + BLANK_LINE) + hashes
    return ranks


def _cut(cuts: Ints, ranks: NDArray[np.float64], begin: int, room: int, limits: list[int]) -> int | None:
    """The next limit. While that is out of reach, the best cut before it is added to the limits."""
    while (limit := limits[-1]) > begin + room:
        between = slice(cuts.searchsorted(begin, "right"), cuts.searchsorted(limit))
        if between.start == between.stop:
            return None
        shorter = np.minimum(cuts[between] - begin, limit - cuts[between])
        costs = ranks[between] + np.maximum(0, room // 4 - shorter) / _PIECES_FOR_A_RANK
        # Of equal places, the one nearest the middle.
        limits.append(int(cuts[between][np.where(costs == costs.min(), shorter, 0).argmax()]))
    return limits.pop()


def _cut_in_sentence(starts: Ints, after_comma: Mask, begin: int, room: int) -> int:
    """After the last comma in the second half of the room, or else after the last word that fits."""
    half, last = (starts.searchsorted([begin + room // 2, begin + room], "right") - 1).tolist()
    commas = np.flatnonzero(after_comma[half + 1 : last + 1])
    return int(starts[half + 1 + commas[-1] if len(commas) else last])
