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
# A stage or a grade: "IIA", "pT2N0", "3".
_STAGE = re.compile(r"[0-9]|\b(?:[IV]{1,3}[A-Ca-c]?|[A-D])\b")
_SIZE = re.compile(r"[0-9] ?(?:x|[cm]m\b)")


def has_cue(name: str, text: str) -> bool:
    return _CUES[name].search(fold(text)) is not None


def without_cue(name: str, text: str) -> str:
    return _CUES[name].sub(" ", fold(text))


@lru_cache(maxsize=16384)
def sites_in(phrase: str) -> str:
    folded = fold(phrase)
    return narrowest({path for path, pattern in _SITE_WORDS.items() if pattern.search(folded)})


def site_name(path: str, language: str) -> str:
    name: str = _SITES[path].get(language, _SITES[path]["en"])[0]
    return name


def plausible_value(value: str, unit: str | None, category: str, described: bool) -> str | None:
    """A test has a result, a treatment a dose and a problem a stage. A `described` test's is never a lesion's size."""
    value = " ".join(value.split()).strip(" :;,").rstrip(".")
    if category == "test":
        plausible = not (described and value[:1].isdigit())
    else:
        plausible = _STAGE.search(value) is not None and not (category == "problem" and (unit or _SIZE.search(value)))
    return value if plausible and value else None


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
