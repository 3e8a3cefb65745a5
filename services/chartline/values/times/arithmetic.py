"""Calendar arithmetic that keeps the precision of what it is given."""

import re
from datetime import date, timedelta

from chartline.records.dates import bounds, calendar_date

_DURATION = re.compile(r"P(T?)([0-9]{1,6}(?:\.[0-9]{1,6})?)([YMWDHS])")
_DAYS = {"W": 7.0, "D": 1.0, "TH": 1 / 24, "TM": 1 / 1440, "TS": 1 / 86400}
_FIRST_YEAR, _LAST_YEAR = 1000, 9998


def duration(count: float | None, unit: str) -> str:
    """The TIMEX3 duration of `count` units (Y, M, W, D, TH, TM or TS); of several, if the count is None."""
    return f"P{unit[:-1]}{'X' if count is None else format(count, 'g')}{unit[-1]}"


def shift(day: date, duration_value: str, sign: int) -> str | None:
    """The calendar value that long before (-1) or after (1) a day, or None if the duration is vague.

    It keeps the duration's unit: years give a year, months a month, and anything shorter a day.
    """
    match = _DURATION.fullmatch(duration_value)
    return move(day.isoformat(), sign * float(match[2]), match[1] + match[3]) if match else None


def move(anchor: str, count: float, unit: str) -> str | None:
    """The calendar value `count` units from another, or None where the anchor is too coarse to tell."""
    value = calendar_date(anchor)
    if value is None:
        return None
    first, last = bounds(value)
    if unit in ("Y", "M"):
        if first.year != last.year or (first.month != last.month and (unit == "M" or count % 1)):
            return None
        year, month = divmod(first.year * 12 + first.month - 1 + int(count * (12 if unit == "Y" else 1)), 12)
        if not _FIRST_YEAR <= year <= _LAST_YEAR:
            return None
        return str(year) if unit == "Y" else f"{year}-{month + 1:02}"
    if unit not in _DAYS or first != last:
        return None
    try:
        moved = first + timedelta(days=int(round(count * _DAYS[unit], 6)))
    except OverflowError:
        return None
    return moved.isoformat() if _FIRST_YEAR <= moved.year <= _LAST_YEAR else None


def iso_week(day: date) -> str:
    year, week, _ = day.isocalendar()
    return f"{year}-W{week:02}"
