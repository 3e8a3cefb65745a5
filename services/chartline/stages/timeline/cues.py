"""Finds cues and results in a phrase. Those of every language are looked for, since notes mix them."""

import re
from functools import cache

from chartline.languages import all_languages, joined
from chartline.languages.parts.timeline import TimelineWords
from chartline.records.folding import fold

_LONGEST_LIST_GAP = 15


@cache
def _words() -> TimelineWords:
    return joined([language.timeline for language in all_languages()])


def has_cue(name: str, text: str) -> bool:
    return _words().cues[name].search(fold(text)) is not None


def plain_result(value: str) -> str:
    """One spelling for `7,20` and `7.2`, or for `NEGATIVE` and `neg`."""
    folded = "".join(fold(value).split())
    if re.fullmatch(r"[0-9]+[.,][0-9]{1,2}", folded):
        return folded.replace(",", ".").rstrip("0").rstrip(".")
    for name, pattern in _words().results.items():
        if pattern.match(fold(value).strip()):
            return name
    return folded.replace(",", "")


def is_list(between: str) -> bool:
    """Whether the text between two mentions only joins them as items of one list."""
    if len(between) > _LONGEST_LIST_GAP or not between.strip():
        return False
    return not _words().cues["list"].sub(" ", fold(between)).strip(" ,/+'")
