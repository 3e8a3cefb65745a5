"""Reduces a phrase to words that compare equal across case, accents, plurals, spellings and languages."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files

from chartline.languages import LANGUAGES

WORD = re.compile(r"[0-9]+|[^\W\d_]+(?:[\u0300-\u036f]+[^\W\d_]*)*")

_LETTERS = str.maketrans({"œ": "oe", "æ": "ae", "’": "'", "‐": "-", "‑": "-", "–": "-", "β": "beta", "α": "alpha"})
_ELISION = re.compile(r"\b[ld]'(?=\w)|'s\b")
_PLURAL_ABBREVIATION = re.compile(r"(?<=[A-Z]I)s\b")
_ENDINGS = (
    *(("iques", "ic"), ("ique", "ic"), ("euses", "eu"), ("euse", "eu"), ("eux", "eu"), ("eaux", "eau"), ("aux", "al")),
    *(("elles", "el"), ("elle", "el"), ("iennes", "ien"), ("ienne", "ien"), ("ives", "if"), ("ive", "if")),
    *(("ours", "or"), ("our", "or"), ("oux", "ou"), ("ches", "ch"), ("shes", "sh"), ("sses", "ss")),
)
_SHORTEST_STEM = 5


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFKD", text.lower().translate(_LETTERS))
    return "".join(part for part in parts if not unicodedata.combining(part))


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """What a folded word shares with its plural, its feminine, its British spelling and often its translation."""
    # CCIS is not the plural of CCI.
    if len(word) <= 3 or (len(word) == 4 and word.endswith("is")):
        return word
    if len(word) > _SHORTEST_STEM:
        word = word.replace("ae", "e").replace("oe", "e").replace("z", "s")
        for ending, replacement in _ENDINGS:
            if word.endswith(ending):
                return word.removesuffix(ending) + replacement
    if not word.endswith(("ss", "us")):
        word = word.removesuffix("s")
    while len(word) > _SHORTEST_STEM and word[-1] in "aeiy":
        word = word[:-1]
    return word


def split(phrase: str) -> list[str]:
    """The folded words of a phrase. "d'" stands as "de" and "à" as "au", to differ from vitamins D and A."""
    lowered = f" {_PLURAL_ABBREVIATION.sub('', phrase).lower()} ".replace(" à ", " au ")
    return WORD.findall(_ELISION.sub(lambda match: " de " if match[0] == "d'" else " ", fold(lowered)))


class Wording:
    """One language's small words, modifiers and synonyms. `words/en.toml` says what each list is for."""

    def __init__(self, language: str) -> None:
        lists = tomllib.loads(word_lists()[LANGUAGES.index(language)])
        self.head_first: bool = lists["head_first"]
        self.fillers, self.links, self.breaks, self.conjunctions, self.prefixes, self.suffixes, self.side_words = (
            frozenset(fold(lists[name]).split())
            for name in ("fillers", "links", "breaks", "conjunctions", "prefixes", "suffixes", "sides")
        )
        self.incidental = frozenset(map(stem, fold(lists["incidental"]).split()))
        self.spoilers = frozenset(map(stem, fold(lists["spoilers"]).split()))
        self._same: dict[str, str] = {}
        for group in re.split(r"[;\n]", fold(lists["sites"] + lists["synonyms"])):
            stems = [stem(word) for word in group.split()]
            self._same.update(dict.fromkeys(stems[1:], stems[0]) if stems else {})
        self.sites = self._terms(lists["sites"].replace(";", " "))
        self.modifiers = self._terms(lists["modifiers"] + " " + lists["sides"])
        self.carriers = {category: self._terms(words) for category, words in lists["carriers"].items()}
        self.implied: dict[str, tuple[str, ...]] = {}
        for line in re.split(r"[;\n]", fold(lists["implied"])):
            narrow, _, broad = line.partition(">")
            self.implied.update(dict.fromkeys(self._terms(narrow), tuple(self.term(word) for word in broad.split())))

    def term(self, word: str) -> str:
        """The form in which a folded word is compared."""
        root = stem(word)
        return self._same.get(root, root)

    def bag(self, words: list[str]) -> frozenset[str]:
        """The terms of a name, whose order does not matter."""
        kept = [word for word in words if word not in self.fillers and word not in self.links]
        return frozenset(map(self.term, kept or words))

    def _terms(self, words: str) -> frozenset[str]:
        return frozenset(map(self.term, fold(words).split()))


@cache
def word_lists() -> tuple[str, ...]:
    folder = files(__package__) / "words"
    return tuple((folder / f"{language}.toml").read_text(encoding="utf-8") for language in LANGUAGES)


@cache
def wording(language: str) -> Wording:
    return Wording(language)


@lru_cache(maxsize=1 << 14)
def normalise(phrase: str) -> str:
    """A phrase's sorted stems, without articles, side or degree: a merge key where there is no concept."""
    stems = set(map(stem, split(phrase)))
    return " ".join(sorted(stems - _unkeyed_stems() or stems))


@cache
def _unkeyed_stems() -> frozenset[str]:
    lists = list(map(wording, LANGUAGES))
    small = frozenset(stem(word) for one in lists for word in one.side_words | one.fillers | one.links)
    return small.union(*(one.incidental for one in lists))
