"""Gives the encoder a note's words as running text, at the offsets where they are written."""

import re
from collections.abc import Iterator

import numpy as np

from chartline.inference.windows import Mask
from chartline.inference.words import GLUED, LINE_BREAK, SPACE, Words, WordSplitter
from chartline.stages.segmentation.structure import Structure

_HYPHENS = "-\u00ad\u2010"
_LETTERS = re.compile(r"[^\W\d_]+")
# What the encoder reads for any placeholder.
_BLANK = "_"

# A first word, the word after the last, and the pieces of the one word that they make.
Join = tuple[int, int, tuple[int, ...]]


def running_words(text: str, structure: Structure, splitter: WordSplitter) -> Words:
    """A hard wrap reads as a space. A word broken over two lines is one word, and so is a placeholder.

    What layout settles, such as an address or a record's number, is left out.
    """
    words = splitter.split(text)
    wraps = words.spacings == LINE_BREAK
    openers = words.begins.searchsorted([sentence.begin for sentence in structure.sentences])
    wraps[openers[openers < len(words)]] = False
    words.spacings[wraps] = SPACE
    joins = [(*words.covering(span.begin, span.end), splitter.pieces_of(_BLANK)) for span in structure.placeholders]
    joins += _broken_words(text, words, np.flatnonzero(wraps).tolist(), splitter)
    read = np.ones(len(words), dtype=np.bool_)
    for part in structure.paperwork:
        if part.settled:
            read[slice(*words.covering(part.settled.begin, part.settled.end))] = False
    if not read.any():
        # Training needs a word in every note.
        read[:] = True
    return _joined(words, joins, read) if joins or not read.all() else words


def _broken_words(text: str, words: Words, wraps: list[int], splitter: WordSplitter) -> Iterator[Join]:
    for index in wraps:
        if index < 2 or text[words.begins[index - 1]] not in _HYPHENS or words.spacings[index - 1] != GLUED:
            continue
        words.spacings[index] = GLUED
        head, tail = (text[words.begins[at] : words.ends[at]] for at in (index - 2, index))
        if _LETTERS.fullmatch(head + tail):
            whole = splitter.pieces_of(head + tail)
            # A compound such as "well-known" keeps its hyphen: joined up, it takes no fewer pieces than its parts.
            if len(whole) < len(splitter.pieces_of(head)) + len(splitter.pieces_of(tail)):
                yield index - 2, index + 1, whole


def _joined(words: Words, joins: list[Join], read: Mask) -> Words:
    kept, ends, pieces = read.copy(), words.ends.copy(), list(words.pieces)
    for first, stop, whole in sorted(joins):
        if kept[first]:
            kept[first + 1 : stop], ends[first], pieces[first] = False, ends[stop - 1], whole
    pieces = [own for own, keep in zip(pieces, kept.tolist(), strict=True) if keep]
    return Words(words.begins[kept], ends[kept], words.spacings[kept], words.casings[kept], pieces)
