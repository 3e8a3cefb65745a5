"""The keyed pseudonyms and the date shift of one patient in a de-identified export."""

import hashlib
import hmac
import json
from datetime import date, timedelta

from chartline.records.dates import bounds

# Whole weeks keep a week a week. At least half a year changes every year, month, week and day.
_FEWEST_WEEKS, _MOST_WEEKS = 27, 183
_DAYS_IN_A_YEAR = 365.25
_POOLED_AGE = 90


class Key:
    def __init__(self, secret: str) -> None:
        # Patients' ids are easily listed, so each guess at the secret is made slow.
        self._key = hashlib.scrypt(secret.encode(errors="surrogateescape"), salt=b"chartline", n=2**14, r=8, p=1)

    def pseudonym(self, kind: str, *names: str) -> str:
        """The same for the same names. It begins with a letter, so that no spreadsheet takes it for a number."""
        return f"{kind[0]}-{self._digest(kind, *names).hex()[:24]}"

    def shift(self, patient_id: str, last_note: date) -> "Shift":
        weeks = _FEWEST_WEEKS + int.from_bytes(self._digest("shift", patient_id)) % (_MOST_WEEKS - _FEWEST_WEEKS)
        return Shift(7 * weeks, min(last_note, date.today()))

    def _digest(self, *parts: str) -> bytes:
        return hmac.digest(self._key, json.dumps(parts).encode(), "sha256")


class Shift:
    """Moves a patient's dates into the past. Whatever is 90 years or more before their last note gets one year."""

    def __init__(self, days: int, last_note: date) -> None:
        self._days = timedelta(days)
        self._months, self._years = round(12 * days / _DAYS_IN_A_YEAR), round(days / _DAYS_IN_A_YEAR)
        self._oldest = (last_note - self._days).year - _POOLED_AGE

    def calendar(self, value: str) -> str:
        """A day or a week moves exactly. A month or a year moves by the nearest number of months or years."""
        first, last = bounds(value)
        if first.year <= self._oldest:
            return str(self._oldest)
        if first == last:
            moved = (first - self._days).isoformat()
        elif "W" in value:
            moved = "{}-W{:02}".format(*(first - self._days).isocalendar())
        elif "-" in value:
            year, month = divmod(12 * first.year + first.month - 1 - self._months, 12)
            moved = f"{year}-{month + 1:02}"
        else:
            moved = str(first.year - self._years)
        return moved if int(moved[:4]) > self._oldest else str(self._oldest)

    def day(self, day: str, end: int = 0) -> str:
        """For a field that must hold a day. `end` is 1 if it is the last of a period."""
        return bounds(self.calendar(day))[end].isoformat()

    def bound(self, day: str, end: int, precision: str | None) -> str:
        """The first or last day of a period, whose date, if it has one, is `precision`.

        1 January moved by so many days would give the shift away, so the edge of a year or month stays one.
        """
        lengths = {4: (4,), 7: (7,)}.get(len(precision), ()) if precision else (4, 7)
        edge = next((day[:length] for length in lengths if bounds(day[:length])[end].isoformat() == day), day)
        return self.day(edge, end)
