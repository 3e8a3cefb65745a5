"""Splits text into the words that are tagged, and words into the encoder's pieces."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from tokenizers import Tokenizer

from chartline.inference.backend import Ints

# What stands before a word; a word's later pieces have 0.
GLUED, SPACE, LINE_BREAK, BLANK_LINE = 1, 2, 3, 4
SPACINGS = 5
# A word is in lower case, capitalised, in other letters, a number, or a sign.
SIGN, CASINGS = 4, 5

_WORD = re.compile(r"\s*+(?:[^\W\d_](?:[^\W\d_]|[\u0300-\u036f])*+|\d++|\S)")
_MOST_PIECES, _MOST_CHARACTERS, _LONGEST_ACRONYM = 8, 32, 5
_CACHED_WORDS = 1 << 15
# Encoders know few symbols, and would read a ticked box and an empty one as the same unknown piece.
_SPELLINGS = {"'": "’", "oe": "œ", "OE": "Œ", "[ ]": "☐□▢◻", "[x]": "☒☑✓✔⊠", "(-)": "⊖", "(+)": "⊕", "•": "●○▪◦"}
_STANDARD_SIGNS = {ord(sign): spelling for spelling, signs in _SPELLINGS.items() for sign in signs}


@dataclass(frozen=True, slots=True)
class Words:
    begins: Ints
    ends: Ints
    spacings: Ints
    casings: Ints
    pieces: list[tuple[int, ...]]

    def __len__(self) -> int:
        return len(self.pieces)

    def covering(self, begin: int, end: int) -> tuple[int, int]:
        """The first word that a span of characters touches, and the one after its last."""
        return int(self.ends.searchsorted(begin, "right")), int(self.begins.searchsorted(end, "left"))

    def ranges(self, begins: Sequence[int], ends: Sequence[int]) -> Ints:
        """What `covering` gives, for many spans at once."""
        return np.stack([self.ends.searchsorted(begins, "right"), self.begins.searchsorted(ends, "left")], axis=1)


class WordSplitter:
    """Case and line breaks, which the pieces lose, are kept as features of each word."""

    def __init__(self, tokenizer: Tokenizer, unknown_id: int) -> None:
        # From tokenizers 1.0, only a compiled tokenizer encodes. Training is held to 0.x by transformers.
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        self._unknown = (unknown_id,)
        self._read = lru_cache(maxsize=_CACHED_WORDS)(self._read_word)

    def split(self, text: str) -> Words:
        # Each word with the white space before it, so that together they are the whole text.
        written = _WORD.findall(text.rstrip())
        ends = np.fromiter(map(len, written), dtype=np.int64).cumsum()
        if written and not text[0].isspace():
            written[0] = f"\n\n{written[0]}"
        pieces, *columns = zip(*map(self._read, written), strict=True) if written else [()] * 4
        lengths, spacings, casings = np.array(columns, dtype=np.int64)
        return Words(ends - lengths, ends, spacings, casings, list(pieces))

    def pieces_of(self, word: str) -> tuple[int, ...]:
        """The pieces of a word that follows a space."""
        return self._read(f" {word}")[0]

    def _read_word(self, written: str) -> tuple[tuple[int, ...], int, int, int]:
        """Its pieces, length, spacing and casing."""
        bare = written.lstrip()
        spacing = _spacing(written[: -len(bare)])
        word = unicodedata.normalize("NFKC", bare[:_MOST_CHARACTERS]).translate(_STANDARD_SIGNS)
        spaced = spacing != GLUED
        ids = self._ids(word.lower(), spaced)
        if word.isupper() and len(word) <= _LONGEST_ACRONYM:
            ids = min(ids, self._ids(word, spaced), key=len)
        return ids[:_MOST_PIECES] or self._unknown, len(bare), spacing, _casing(word)

    def _ids(self, word: str, spaced: bool) -> tuple[int, ...]:
        return tuple(self._tokenizer.encode(f" {word}" if spaced else word, add_special_tokens=False).ids)


def _casing(word: str) -> int:
    tests = (word.islower, word.istitle, word.isalpha, word.isdigit)
    return next((casing for casing, holds in enumerate(tests) if holds()), SIGN)


def _spacing(space: str) -> int:
    if not space:
        return GLUED
    breaks = space.count("\n") or space.count("\r")
    if not breaks:
        return SPACE
    return LINE_BREAK if breaks == 1 else BLANK_LINE
