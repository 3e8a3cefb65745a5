"""Reads the numbers that mentions state: lengths, clock positions and plain numbers."""

import re

from chartline.languages import all_languages, joined
from chartline.records.folding import fold

# Those of every language, since reports mix them.
_WORDS = joined([language.frames for language in all_languages()])
_NUMBER = r"\d{1,4}(?:[.,]\d{1,3})?|(?<!\d)\.\d{1,3}"
_UNIT = re.compile(f"{_WORDS.millimetres.pattern}|{_WORDS.centimetres.pattern}")
_DIMENSION = re.compile(rf"({_NUMBER})\W{{0,2}}({_UNIT.pattern})?")
_CLOCK = re.compile(
    rf"(?P<hour>\d\d?)(?:\s*(?:[:.,]|{_WORDS.hour_mark.pattern})\s*(?P<minutes>\d\d?))?"
    r"(?:\s*[-\u2013/]\s*(?P<until>\d\d?))?"
)
_UNIT_REACH = 40


def read_measure(reader: str, text: str, begin: int, end: int) -> float | None:
    """The value of `text[begin:end]`, or None. Whole values are integers."""
    words = fold(text[begin:end])
    if reader == "length":
        value = _largest_length(words, fold(text[end : end + _UNIT_REACH]))
    elif reader == "clock":
        value = _clock(words)
    else:
        number = re.search(_NUMBER, words)
        value = float(number.group().replace(",", ".")) if number else None
    if value is None:
        return None
    value = round(value, 3)
    return int(value) if value == int(value) else value


def _largest_length(words: str, following: str) -> float | None:
    """In millimetres. A number without a unit takes the next one, as in "5 and 7 mm"."""
    lengths = []
    for dimension in _DIMENSION.finditer(words):
        unit = _UNIT.search(words + following, dimension.end(1))
        if unit is None:
            return None
        scale = 10 if _WORDS.centimetres.match(unit.group()) else 1
        lengths.append(float(dimension.group(1).replace(",", ".")) * scale)
    return max(lengths, default=None)


def _clock(words: str) -> float | None:
    """The hour, from 1 to 12.5. "10:30" and "10-11 o'clock" are both 10.5."""
    half = _WORDS.half_past.search(words) is not None
    if match := _CLOCK.search(words):
        hour: int | None = int(match["hour"])
        between_hours = match["until"] is not None and int(match["until"]) == int(match["hour"]) % 12 + 1
        half = half or between_hours or match["minutes"] in ("30", "5")
    else:
        hour = next((_WORDS.hours[word] for word in re.findall(r"\w+", words) if word in _WORDS.hours), None)
    if hour is None or hour > 12:
        return None
    return (hour or 12) + (0.5 if half else 0)
