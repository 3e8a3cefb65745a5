"""Reads when and how a drug is taken: its frequency, its route, and how long the course lasts."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

from chartline.values.numbers import first_named, plain, whole_words, words

_SLOT = r"(?:1/2|[0-9]{1,2}(?:[.,]5)?)"
# Morning, noon, evening and perhaps night: "1-0-1", "0.0.1", "1 0 1".
_SLOTS = re.compile(rf"(?<![0-9/])(?:{_SLOT}(?: ?- ?{_SLOT}){{2,3}}|[0-4](?:[./ ][0-4]){{2,3}})(?![0-9/])")
_COUNT = rf"([0-9]{{1,3}})(?: ?(?:-|{words().numbers.up_to.pattern}) ?[0-9]{{1,3}})?"
# "5/7" is five days, "2/52" two weeks, and "3/12" three months.
_SHORTHAND = re.compile(r"([0-9]{1,2})/(7|52|12)")
_DAYS_IN = {"7": 1, "52": 7, "12": 30}
_ADVERBS = {"once": "1 x", "twice": "2 x", "thrice": "3 x"}


class Frequency(NamedTuple):
    every_hours: float | None = None
    as_needed: bool = False
    # For "2-0-1": how many are taken at each intake.
    amounts: tuple[float, ...] = ()


def read_frequency(parts: Sequence[str]) -> Frequency:
    """The frequency that all of one instruction's phrases give together: "twice daily", "as needed"."""
    read = [_read_part(part) for part in parts]
    as_needed = any(part.as_needed for part in read)
    scheduled = [part for part in read if part.amounts] or [part for part in read if part.hours and not part.moments]
    moments = {moment for part in read for moment in part.moments}
    weekdays = {day for part in read for day in part.weekdays}
    if weekdays:
        return Frequency(round(168 / len(weekdays) / max(1, len(moments)), 2), as_needed)
    if scheduled and not (scheduled[0].hours == 24 and len(moments) > 1):
        # In "4 times a day, at least 4 hours apart", the first is the schedule. In "daily, x 3", it is not.
        chosen = next((part for part in scheduled if part.hours != 24), scheduled[0])
        return Frequency(chosen.hours, as_needed, chosen.amounts)
    return Frequency(24 / len(moments) if moments else None, as_needed)


class _Part(NamedTuple):
    as_needed: bool
    hours: float | None = None
    amounts: tuple[float, ...] = ()
    # The times of day and the days of the week that it names.
    moments: tuple[str, ...] = ()
    weekdays: tuple[str, ...] = ()


@lru_cache(maxsize=1 << 12)
def _read_part(written: str) -> _Part:
    sigs, text = words().sigs, plain(written)
    if slots := _SLOTS.search(text):
        listed = re.split(" ?- ?" if "-" in slots[0] else "[./ ]", slots[0])
        amounts = tuple(amount for slot in listed if (amount := float(Fraction(slot.replace(",", ".")))))
        if amounts:
            return _Part(bool(whole_words(sigs.as_needed).search(text)), 24 / len(amounts), amounts)
    text = _spaced(text)
    condition, limit = (whole_words(pattern).search(text) for pattern in (sigs.as_needed, sigs.at_most))
    text = text[: limit.start()] if limit else text
    part = _Part(condition is not None)
    if interval := first_named(sigs.intervals, text):
        return part._replace(hours=float(interval))
    hours = _counted(whole_words(sigs.irregular).sub("", text).strip())
    if hours is not None and hours != 24:
        return part._replace(hours=hours)
    moments, weekdays = (tuple(whole_words(names).findall(text)) for names in (sigs.times_of_day, sigs.weekdays))
    return part._replace(hours=hours, moments=moments, weekdays=weekdays)


def _spaced(text: str) -> str:
    """With a space for each stop and slash, between digits and letters, and after the "q" of "qd" or "q6h"."""
    text = re.sub(r"(?<=[0-9])(?=[a-z])|(?<=[a-z])(?=[0-9])|(?<![0-9])\.|\.(?![0-9])|[/,()]", " ", text)
    text = re.sub(r"\bq(?=d\b|day|daily|w|mo|h\b|night)", "q ", text.replace("*", " x "))
    return " ".join(_ADVERBS.get(word, word) for word in text.split())


def _counted(text: str) -> float | None:
    """The hours that "3 times a week", "x 2" or "every 4 to 6 hours" give. A range gives its first number."""
    times = _times().search(text)
    rest = f"{text[: times.start()]} {text[times.end() :]}" if times else text
    count = int(times[1] or times[2]) if times else 1
    periods = [(found, name) for name, pattern in _periods().items() for found in pattern.finditer(rest)]
    periods.sort(key=lambda period: period[0].start())
    if not count or not periods:
        # "Once" alone is no schedule.
        return round(24 / count, 2) if count > 1 else None
    (first, name), *others = periods
    length, hours = int(first[1] or 1), float(Fraction(name))
    if others and first[1] and (longer := float(Fraction(others[0][1]))) > hours and not others[0][0][1]:
        # "5 days a week".
        return round(longer / length / count, 2) if length else None
    if first[1] and hours == 24 and not times and re.match(r"[1-4] [a-z]{1,5}$", rest) and not first[0].endswith("s"):
        # "2/j", "2 daily".
        return round(24 / length, 2)
    return round(length * hours / count, 2) or None


@cache
def _times() -> re.Pattern[str]:
    return re.compile(rf"{_COUNT} (?:x|{words().sigs.times.pattern})\b|\bx {_COUNT}")


@cache
def _periods() -> dict[str, re.Pattern[str]]:
    periods = words().sigs.periods.items()
    return {name: re.compile(rf"(?:{_COUNT}[ -])?(?<![a-z'])(?:{p.pattern})(?![a-z'])") for name, p in periods}


@lru_cache(maxsize=1 << 10)
def read_route(written: str) -> str | None:
    """None where the words name no route, as "injection" does."""
    return first_named(words().sigs.routes, " ".join(re.sub("[./]", " ", plain(written)).split()))


@lru_cache(maxsize=1 << 10)
def read_days(written: str) -> int | None:
    """How many days a course lasts. None for a range, a minimum, or less than a day."""
    text = plain(written)
    if shorthand := _SHORTHAND.fullmatch(text):
        return int(shorthand[1]) * _DAYS_IN[shorthand[2]] or None
    text = _spaced(re.sub(r"^an? ", "1 ", text))
    numbers = re.findall(r"[0-9]+(?:\.[0-9]+)?", text)
    period = first_named(words().sigs.periods, text.partition(numbers[0])[2]) if len(numbers) == 1 else None
    if period is None or len(numbers[0]) > 3 or first_named(words().numbers.comparators, text):
        return None
    return int(float(numbers[0]) * Fraction(period) // 24) or None
