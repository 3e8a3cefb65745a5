"""Tokens, for the formats that count them instead of characters."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from chartline.records.mentions import Span
from chartline.training.corpora.exchange.standoff import Entity, Standoff, text_of

# The first and last token of a mention.
Range = tuple[int, int]


def tokens_of(document: Standoff, pattern: str = r"\S+") -> list[Span]:
    """The pattern's matches, cut again wherever an entity begins or ends."""
    cuts = sorted({edge for entity in document.entities for edge in (entity.extent.begin, entity.extent.end)})
    tokens: list[Span] = []
    for match in re.finditer(pattern, document.text):
        inner = cuts[bisect_right(cuts, match.start()) : bisect_left(cuts, match.end())]
        tokens += [Span(*edges) for edges in pairwise([match.start(), *inner, match.end()])]
    return tokens


def ranges_of(entities: Sequence[Entity], tokens: Sequence[Span]) -> dict[str, Range]:
    """By entity id. An entity of nothing but white space has none."""
    begins = [token.begin for token in tokens]
    ranges = {e.id: (bisect_left(begins, e.extent.begin), bisect_left(begins, e.extent.end) - 1) for e in entities}
    return {name: (first, last) for name, (first, last) in ranges.items() if first <= last}


def sentence_ends(text: str, tokens: Sequence[Span], ranges: Sequence[Range]) -> set[int]:
    """The tokens that end a line or a sentence, unless an entity goes on after them."""
    ends = {
        index
        for index, (token, following) in enumerate(pairwise(tokens))
        if "\n" in (gap := text[token.end : following.begin])
        or (gap and text[token.begin : token.end] in ".?!" and text[following.begin].isupper())
    }
    return ends.difference(*(range(first, last) for first, last in ranges)) | {len(tokens) - 1}


def placed(sentences: Sequence[Sequence[str]], beside: Path | None) -> tuple[str, list[Span]]:
    """A text and the words' spans in it: the file `beside` if it has these words, else one sentence on each line."""
    words = [word for sentence in sentences for word in sentence]
    text = "".join(f"{' '.join(sentence)}\n" for sentence in sentences)
    if beside and beside.is_file() and "".join((original := text_of(beside)).split()) == "".join(words):
        text = original
    spans, position = [], 0
    for word in words:
        begin = text.index(word, position)
        spans.append(Span(begin, position := begin + len(word)))
    return text, spans
