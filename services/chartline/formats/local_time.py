"""Servers write times in UTC, but a note's "today" is the day where it was written."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta


def in_local_time(moment: str, others: Iterable[str]) -> str:
    """An ISO time in UTC is moved to the first other zone among `others`. Anything else stays as it is."""
    with suppress(ValueError, OverflowError):
        given = datetime.fromisoformat(moment)
        zoned = (datetime.fromisoformat(other) for other in others if "T" in other)
        local = next((other for other in zoned if other.utcoffset()), None)
        if local and given.utcoffset() == timedelta(0):
            return given.astimezone(local.tzinfo).isoformat()
    return moment
