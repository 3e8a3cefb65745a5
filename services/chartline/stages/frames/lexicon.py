"""Finds a schema's terms and cue words in a report. They are features for the network, not decisions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from chartline.records.folding import fold
from chartline.stages.frames.schema import Schema

_CHOICE = re.compile(r"\(([^()]*)\)")
_WORD = re.compile(r"[^\W\d_]+|\d+|[^\s-]")


def spellings(term: str) -> list[str]:
    """Every reading of a term with choices: `cyst(|s)` is `cyst` and `cysts`."""
    choice = _CHOICE.search(term)
    if choice is None:
        return [" ".join(term.split())]
    before, after = term[: choice.start()], term[choice.end() :]
    return [spelling for option in choice.group(1).split("|") for spelling in spellings(before + option + after)]


def _key(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(fold(text)))


class Terms:
    """Case, accents and hyphens make no difference."""

    def __init__(self, named_terms: Iterable[tuple[str, Sequence[str]]]) -> None:
        self._names = {_key(text): name for name, terms in named_terms for term in terms for text in spellings(term)}
        self._prefixes = {key[:length] for key in self._names for length in range(1, len(key) + 1)}

    def name_of(self, text: str) -> str | None:
        return self._names.get(_key(text))

    def find_in(self, folded: str, begin: int, end: int) -> Iterator[tuple[int, int, str]]:
        """The span and name of each longest match in a stretch of folded text."""
        words = list(_WORD.finditer(folded, begin, end))
        for first, stop, name in self.find([word.group() for word in words]):
            yield words[first].start(), words[stop - 1].end(), name

    def find(self, words: Sequence[str]) -> Iterator[tuple[int, int, str]]:
        """The first word, the word after the last, and the name of each longest match among folded words."""
        kept = [index for index, word in enumerate(words) if word != "-"]
        start = 0
        while start < len(kept):
            key: tuple[str, ...] = ()
            longest = None
            for at in range(start, len(kept)):
                key += (words[kept[at]],)
                if key not in self._prefixes:
                    break
                if key in self._names:
                    longest = at, self._names[key]
            if longest:
                yield kept[start], kept[longest[0]] + 1, longest[1]
            start = (longest[0] if longest else start) + 1


def label_terms(schema: Schema) -> Terms:
    """The terms of each of the schema's labels, in all languages."""
    return _terms(tuple(item for terms in schema.lexicon.values() for item in terms.items()))


@lru_cache(maxsize=16)
def _terms(named_terms: tuple[tuple[str, tuple[str, ...]], ...]) -> Terms:
    return Terms(named_terms)
