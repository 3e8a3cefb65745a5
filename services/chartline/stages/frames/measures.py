"""The numbers that mentions state: lengths, clock positions and plain numbers."""

import re

_NUMBER = r"\d{1,4}(?:[.,]\d{1,3})?|(?<!\d)\.\d{1,3}"
_UNIT = r"mm|cm|millim|centim"
_DIMENSION = re.compile(rf"({_NUMBER})\W{{0,2}}({_UNIT})?", re.IGNORECASE)
_NEXT_UNIT = re.compile(_UNIT, re.IGNORECASE)
_CLOCK = re.compile(r"(\d{1,2})(?:\s*(?:[:h.,]|heures?)\s*(\d{1,2}))?(?:\s*[-\u2013/]\s*(\d{1,2}))?", re.IGNORECASE)
_HOURS = (
    "one two three four five six seven eight nine ten eleven twelve",
    "une deux trois quatre cinq six sept huit neuf dix onze douze",
)
_HOUR_WORDS = {word: hour for words in _HOURS for hour, word in enumerate(words.split(), 1)} | {"midi": 12, "noon": 12}
_UNIT_REACH = 40


def read_measure(reader: str, text: str, begin: int, end: int) -> float | None:
    """The value of `text[begin:end]`, or None. Whole values are integers."""
    if reader == "length":
        value = _largest_length(text, begin, end)
    elif reader == "clock":
        value = _clock(text[begin:end])
    else:
        number = re.search(_NUMBER, text[begin:end])
        value = float(number.group().replace(",", ".")) if number else None
    if value is None:
        return None
    value = round(value, 3)
    return int(value) if value == int(value) else value


def _largest_length(text: str, begin: int, end: int) -> float | None:
    """In millimetres. A number without a unit takes the next one, as in "5 and 7 mm"."""
    lengths = []
    for dimension in _DIMENSION.finditer(text, begin, end):
        unit = _NEXT_UNIT.search(text, dimension.end(1), end + _UNIT_REACH)
        if unit is None:
            return None
        lengths.append(float(dimension.group(1).replace(",", ".")) * (10 if unit.group()[0] in "cC" else 1))
    return max(lengths, default=None)


def _clock(words: str) -> float | None:
    match = _CLOCK.search(words)
    if match is None:
        hour = next((_HOUR_WORDS[word] for word in re.findall(r"\w+", words.lower()) if word in _HOUR_WORDS), None)
        return None if hour is None else hour + 0.5 * ("demi" in words.lower())
    hour, minutes, until = int(match.group(1)), match.group(2), match.group(3)
    if hour > 12:
        return None
    half = minutes in ("30", "5") or "demi" in words.lower() or (until is not None and int(until) == hour % 12 + 1)
    return (hour or 12) + 0.5 * half
