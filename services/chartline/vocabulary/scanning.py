"""Finds unambiguous names in running text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from chartline.vocabulary.concept import Name
from chartline.vocabulary.wording import WORD, fold, stem

_WITHIN_NAME = re.compile(r"[ \t\u00a0]{0,2}(?:\r?\n|[-‐‑'’/.])?[ \t]{0,2}")


def _path(text: str) -> tuple[str, ...]:
    return tuple(stem(fold(word)) for word in WORD.findall(text))


class Scanner:
    def __init__(self, names: Iterable[Name]) -> None:
        by_path: dict[tuple[str, ...], list[Name]] = defaultdict(list)
        for name in names:
            if name.is_abbreviation or not name.cues:
                by_path[_path(name.text)].append(name)
        self._names: dict[tuple[str, ...], Name] = {}
        for path, rivals in by_path.items():
            rivals = [name for name in rivals if name.local] or rivals
            if len({name.key for name in rivals}) == 1 and not any(name.ordinary or name.cues for name in rivals):
                self._names[path] = rivals[0]
        self._beginnings = {path[:size] for path in self._names for size in range(1, len(path) + 1)}

    def scan(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The span and key of each longest name, in order."""
        words = list(WORD.finditer(text))
        stems = [stem(fold(word[0])) for word in words]
        reached = 0
        for first, word in enumerate(words):
            if word.start() < reached or (stems[first],) not in self._beginnings:
                continue
            found, last = None, first
            while (path := tuple(stems[first : last + 1])) in self._beginnings:
                name = self._names.get(path)
                if name and _stands_alone(name, text, word.start(), words[last].end()):
                    found = (word.start(), words[last].end(), name.key)
                last += 1
                if last == len(words) or not _continues(text, words[last - 1].end(), words[last]):
                    break
            if found:
                reached = found[1]
                yield found


def _continues(text: str, end: int, following: re.Match[str]) -> bool:
    """A new line or sentence that begins with a capital is not the rest of a name."""
    gap = text[end : following.start()]
    starts_anew = ("\n" in gap or "." in gap) and following[0][0].isupper()
    return not starts_anew and _WITHIN_NAME.fullmatch(gap) is not None


def _stands_alone(name: Name, text: str, begin: int, end: int) -> bool:
    if text[max(0, begin - 1) : begin].isalnum() or text[end : end + 1].isalnum():
        return False
    return not name.is_abbreviation or text[begin:end].removesuffix("s") == name.text.removesuffix("s")
