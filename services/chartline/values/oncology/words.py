"""The words that these grammars share, and counts that are spelt out."""

import re
from collections.abc import Mapping
from functools import cache

from chartline.languages import all_languages, joined
from chartline.languages.parts.tumours import TumourWords
from chartline.records.folding import fold

_WORD = re.compile(r"[a-z]+")
# Marks the digits before it as an ordinal.
ORDINAL = "#"


@cache
def words() -> TumourWords:
    return joined([language.tumours for language in all_languages()])


def first_found(patterns: Mapping[str, re.Pattern[str]], text: str) -> str | None:
    return next((name for name, pattern in patterns.items() if pattern.search(text)), None)


def in_digits(written: str) -> str:
    """Folded text in which "twenty-six" is `26`, and "ninth" and "9ème" are `9#`."""
    counts = words().counts
    text = " ".join(fold(written).replace("ᵉ", "e").replace("ʳ", "r").replace("°", "e").split())

    def spelt(word: re.Match[str]) -> str:
        if cardinal := first_found(counts.cardinals, word[0]):
            return f"<{cardinal}>"
        ordinal = first_found(counts.ordinals, word[0])
        return ordinal + ORDINAL if ordinal else word[0]

    def ended(number: re.Match[str]) -> str:
        return number[1] + ORDINAL if counts.ordinal_ending.fullmatch(number[2]) else number[0]

    text = _WORD.sub(spelt, re.sub(r"([0-9]) ?([a-z]+)", ended, text))
    text = re.sub(r"<([1-6])0>(?:[ -]et)?[ -]<([1-9])>", r"<\1\2>", text)
    # "Twenty-six (26)" is one number.
    return re.sub(r"<([0-9]+)>(?: ?\( ?\1 ?\))?", r"\1", text)


def part_before(before: str, count: str) -> str:
    """The end of `before` if it is the first half of a count: "five of a planned " before "six cycles"."""
    out_of, intended = words().counts.out_of.pattern, words().therapy.intended.pattern
    text, rest = in_digits(re.split(r"[.;:,(\n]", before)[-1]), in_digits(count)
    if re.search(r"[0-9].*[^0-9][0-9]", rest):
        return ""
    # "Un" before "ganglion envahi sur trois".
    joint = "" if re.search(rf"^[a-z].*(?:{out_of}) [0-9]", rest) else rf" (?:{out_of})(?: (?:a|the|{intended}))*"
    found = re.search(rf"(?<![0-9/-])[0-9]{{1,2}}{joint}$", text)
    return f"{found[0]} " if found else ""
