"""Mends words that typing or scanning has damaged, where the vocabulary's own words leave no doubt."""

from collections import defaultdict
from functools import cached_property

from chartline.vocabulary.wording import Wording

# Shorter words are too often made of two others.
_SHORTEST = 8
# "Structure" is no slip for "stricture".
_SHORTEST_RESPELT = 10
# A word's ends carry its sense: "macro" and "micro", "-otomy" and "-ostomy".
_HEAD, _TAIL = 3, 4


class Mender:
    def __init__(self, terms: frozenset[str]) -> None:
        self._terms = terms

    def rejoined(self, words: list[str], lists: Wording) -> list[str]:
        """The words with "adeno carcinoma" made one, and the "rn" that a scan made of an "m" put back."""
        mended: list[str] = []
        for word in words:
            if "rn" in word and not self._knows(word, lists) and self._is_long_term(word.replace("rn", "m"), lists):
                word = word.replace("rn", "m")
            # "De pression" is no "dépression".
            free = mended and not any(mended[-1] in small for small in (lists.links, lists.fillers, lists.breaks))
            # A lone letter is a name's own, and no plural or feminine: "protein S", "hepatitis A".
            if free and min(len(word), len(mended[-1])) > 1 and self._is_long_term(mended[-1] + word, lists):
                mended[-1] += word
            else:
                mended.append(word)
        return mended

    def respelt(self, words: list[str], lists: Wording) -> list[str] | None:
        """The words with each slip inside a long unknown word put right, or None if there is no such slip."""
        mended = [self._meant(lists.term(word)) or word for word in words]
        return mended if mended != words else None

    def _meant(self, term: str) -> str | None:
        if len(term) < _SHORTEST_RESPELT or term in self._terms:
            return None
        alike = self._by_ends.get((term[:_HEAD], term[-_TAIL:]), ())
        near = [known for known in alike if slips(term) & slips(known) and is_slip(term, known)]
        return near[0] if len(near) == 1 else None

    @cached_property
    def _by_ends(self) -> dict[tuple[str, str], list[str]]:
        index = defaultdict(list)
        for term in self._terms:
            if len(term) >= _SHORTEST:
                index[term[:_HEAD], term[-_TAIL:]].append(term)
        return dict(index)

    def _knows(self, word: str, lists: Wording) -> bool:
        return lists.term(word) in self._terms

    def _is_long_term(self, word: str, lists: Wording) -> bool:
        return len(word) >= _SHORTEST and self._knows(word, lists)


def slips(word: str) -> set[str]:
    """Two words share one of these if a letter was added, lost, changed or moved."""
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}


def is_slip(word: str, meant: str) -> bool:
    """Of two words that share a slip: the first letter is seldom mistyped, and a letter moves by one place at most."""
    return word[0] == meant[0] and (len(word) != len(meant) or sum(map(str.__ne__, word, meant)) <= 2)
