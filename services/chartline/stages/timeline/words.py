"""Finds the cues, results and body sites of `words.toml` and `sites.toml` in a phrase."""

import re
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files
from typing import Any

from chartline.records.folding import fold


def data_file(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))


def _any_word(patterns: Iterable[str]) -> re.Pattern[str]:
    # Of every language, since notes mix them.
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


_WORDS, _SITES = data_file("words.toml"), data_file("sites.toml")
_CUES = {name: _any_word(words.values()) for name, words in _WORDS["cues"].items()}
_RESULTS = {name: re.compile(pattern) for name, pattern in _WORDS["results"].items()}
_SITE_WORDS = {path: _any_word(words for _, words in site.values()) for path, site in _SITES.items()}
_ANY_SITE = _any_word(words for site in _SITES.values() for _, words in site.values())


def has_cue(name: str, text: str) -> bool:
    return _CUES[name].search(fold(text)) is not None


def cues_in(name: str, text: str) -> set[str]:
    return {match.group() for match in _CUES[name].finditer(fold(text))}


def without_cue(name: str, text: str) -> str:
    return _CUES[name].sub(" ", fold(text))


@lru_cache(maxsize=16384)
def sites_in(phrase: str) -> str:
    folded = fold(phrase)
    if not _ANY_SITE.search(folded):
        return ""
    return narrowest({path for path, pattern in _SITE_WORDS.items() if pattern.search(folded)})


def site_name(path: str, language: str) -> str:
    name: str = _SITES[path].get(language, _SITES[path]["en"])[0]
    return name


def is_only_a_site(phrase: str) -> bool:
    return all(sites_in(word) or has_cue("side", word) for word in phrase.split())


def narrowest(paths: set[str]) -> str:
    return " ".join(sorted(path for path in paths if not any(other.startswith(f"{path}/") for other in paths)))


def same_place(first: str, second: str) -> bool:
    """Whether two lists of sites share one, or either is empty."""
    pairs = [(f"{one}/", f"{other}/") for one in first.split() for other in second.split()]
    return not pairs or any(one.startswith(other) or other.startswith(one) for one, other in pairs)


def plain_result(value: str) -> str:
    """One spelling for `7,20` and `7.2`, or for `NEGATIVE` and `négatif`."""
    folded = "".join(fold(value).split())
    if re.fullmatch(r"[0-9]+[.,][0-9]{1,2}", folded):
        return folded.replace(",", ".").rstrip("0").rstrip(".")
    words = fold(value).strip()
    return next((name for name, pattern in _RESULTS.items() if pattern.match(words)), folded.replace(",", ""))


def is_list(between: str) -> bool:
    """Whether the text between two mentions only joins them as items of one list."""
    return len(between) < 16 and bool(between.strip()) and not without_cue("list", between).strip(" ,/+'")
