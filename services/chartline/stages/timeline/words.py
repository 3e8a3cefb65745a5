"""Finds the cues, results and body sites of `words.toml` in a phrase."""

import re
import tomllib
from collections.abc import Mapping
from functools import lru_cache
from importlib.resources import files

from chartline.records.folding import fold


def _any_of(by_language: Mapping[str, str]) -> str:
    # Notes mix their languages, and a corrected label may be in the other one.
    return "|".join(by_language.values())


_WORDS = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
_CUES = {name: re.compile(rf"\b(?:{_any_of(words)})\b") for name, words in _WORDS["cues"].items()}
_RESULTS = {name: re.compile(pattern) for name, pattern in _WORDS["results"].items()}
_SITES = {path: re.compile(rf"\b(?:{_any_of(words)})\b") for path, words in _WORDS["sites"].items()}


def has_cue(name: str, text: str) -> bool:
    return _CUES[name].search(fold(text)) is not None


def without_cue(name: str, text: str) -> str:
    return _CUES[name].sub(" ", fold(text))


@lru_cache(maxsize=16384)
def sites_in(phrase: str) -> str:
    folded = fold(phrase)
    return narrowest({path for path, pattern in _SITES.items() if pattern.search(folded)})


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
    return next((name for name, pattern in _RESULTS.items() if pattern.fullmatch(words)), folded.replace(",", ""))


def is_list(between: str) -> bool:
    """Whether the text between two mentions only joins them as items of one list."""
    return len(between) < 16 and bool(between.strip()) and not without_cue("list", between).strip(" ,/+'")
