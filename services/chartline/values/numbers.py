"""Reads numbers as notes write them: with decimal commas, grouped thousands, fractions, words and scanned spacing."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from chartline.languages import all_languages, get_language, joined
from chartline.languages.parts.quantities import QuantityWords
from chartline.records.folding import fold

_SIGNS = {"µ": "u", "μ": "u", "×": "x", "–": "-", "—": "-", "−": "-", "≤": "<=", "≥": ">=", "º": "°", "˚": "°"}
_FRACTIONS = {"½": " 1/2", "¼": " 1/4", "¾": " 3/4"}
_POWERS = {"²": "^2", "³": "^3", "⁶": "^6", "⁹": "^9"}
_PLAIN = str.maketrans(_SIGNS | _FRACTIONS | _POWERS | {"”": '"', "″": '"', "′": "'"})
# More digits than this are an identifier, and would not fit a float.
NUMBER = (
    r"(?:[0-9]{1,3}(?:[ ,.][0-9]{3}(?![0-9]))+(?:[.,][0-9]{1,6})?"
    r"|[0-9]{1,12}(?: ?\. ?[0-9]{1,9}| ?, ?[0-9]{1,9})?|\.[0-9]{1,9})(?![0-9])"
)
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([,.])[0-9]{3}(?:\1[0-9]{3})*")
_FRACTION = re.compile(r"(?:([0-9]) )?([13])/([24])(?![0-9])")


class Range(NamedTuple):
    number: float
    upper: float | None
    # Where it ends in the text.
    end: int


@cache
def words() -> QuantityWords:
    """Those of every language, since notes mix them."""
    return joined([language.quantities for language in all_languages()])


@cache
def whole_words(pattern: re.Pattern[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern.pattern})(?![a-z])")


def first_named(patterns: Mapping[str, re.Pattern[str]], text: str) -> str | None:
    """The key of the first pattern that is found in plain text."""
    return next((name for name, pattern in patterns.items() if whole_words(pattern).search(text)), None)


def plain(text: str) -> str:
    """Text without case, accents or typographic signs, with single spaces, and with digits for spelled numbers."""
    text = " ".join(fold(text.translate(_PLAIN)).split()).replace("^1^2", "^12").replace("¹^2", "^12")
    for number, pattern in _spelled_numbers():
        text = pattern.sub(number, text)
    return text


@cache
def _spelled_numbers() -> list[tuple[str, re.Pattern[str]]]:
    return [(number, whole_words(pattern)) for number, pattern in words().numbers.spelled.items()]


def to_number(written: str, language: str) -> float:
    """The value of text that `NUMBER` matches. "1,400" is 1400 in English and 1.4 in French."""
    digits = written.replace(" ", "")
    if grouped := _GROUPED.fullmatch(digits):
        mark, decimal_comma = grouped[1], get_language(language).quantities.decimal_comma
        is_english_grouping = mark == "," and not decimal_comma
        if is_english_grouping or digits.count(mark) > 1 or (decimal_comma and digits.endswith("000")):
            return float(digits.replace(mark, ""))
    *whole, decimals = re.split("[.,]", digits)
    return float(f"{''.join(whole)}.{decimals}" if whole else decimals)


def range_at(text: str, position: int, language: str, *, fractions: bool = False) -> Range | None:
    """The number, or the range of numbers, that begins at this position of plain text."""
    low = _number_at(text, position, language, fractions)
    if low is None:
        return None
    joint = _joint().match(text, low.end)
    high = _number_at(text, joint.end(), language, fractions) if joint else None
    return Range(low.number, high.number, high.end) if high and high.number > low.number else low


def _number_at(text: str, position: int, language: str, fractions: bool) -> Range | None:
    if fractions and (fraction := _FRACTION.match(text, position)):
        return Range(int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3]), None, fraction.end())
    match = re.compile(NUMBER).match(text, position)
    return Range(to_number(match[0], language), None, match.end()) if match else None


@cache
def _joint() -> re.Pattern[str]:
    # The first number may have its own unit: "30% to 35%", "5 mg to 10 mg", "130s-150s".
    return re.compile(rf"(?: ?(?:%|°|'?s|[a-z]{{1,3}}(?= )))??(?: ?-{{1,2}} ?| (?:{words().numbers.up_to.pattern}) )")
