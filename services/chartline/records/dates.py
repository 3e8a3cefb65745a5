"""Calendar values of mixed precision: `2024`, `2024-03`, `2024-W11` and `2024-03-12`."""

import calendar
import re
from datetime import date
from functools import lru_cache

_CALENDAR_PREFIX = re.compile(r"[0-9]{4}(?![0-9X])(?:-W[0-9]{2}|-[0-9]{2}(?:-[0-9]{2})?)?")


def calendar_date(timex_value: str | None) -> str | None:
    """The event date that a TIMEX3 value gives: the day of a clock time, the year of a season, none for a duration."""
    match = _CALENDAR_PREFIX.match(timex_value or "")
    if match is None:
        return None
    try:
        bounds(match.group())
    except ValueError:
        return None
    return match.group()


@lru_cache(maxsize=8192)
def bounds(value: str) -> tuple[date, date]:
    """The first and last day of a calendar value. Raises ValueError for anything else."""
    if not _CALENDAR_PREFIX.fullmatch(value):
        raise ValueError("not a year, month, week or day")
    year, *rest = value.split("-")
    if not rest:
        return date(int(year), 1, 1), date(int(year), 12, 31)
    if rest[0].startswith("W"):
        week = int(rest[0][1:])
        return date.fromisocalendar(int(year), week, 1), date.fromisocalendar(int(year), week, 7)
    if len(rest) == 1:
        first = date(int(year), int(rest[0]), 1)
        return first, first.replace(day=calendar.monthrange(first.year, first.month)[1])
    day = date.fromisoformat(value)
    return day, day


def compatible(first: str, second: str) -> bool:
    """Whether two calendar values share a day."""
    (first_begin, first_end), (second_begin, second_end) = bounds(first), bounds(second)
    return first_begin <= second_end and second_begin <= first_end


def span_days(value: str) -> int:
    """How many days a calendar value covers: the fewer, the more precise."""
    first, last = bounds(value)
    return (last - first).days + 1


def agrees_with_relation(value: str, doc_time_rel: str, note_day: date) -> bool:
    """Whether an event that happened or began at `value` can have this relation to the note's day."""
    first, last = bounds(value)
    if doc_time_rel == "after":
        return last >= note_day
    if doc_time_rel == "overlap":
        return first <= note_day <= last
    return first <= note_day
