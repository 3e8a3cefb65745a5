"""Dates as exports and spreadsheets spell them. Nothing is guessed: 03/04/2024 needs its order to be known."""

import re
from datetime import date, datetime, time, timedelta, timezone

from chartline.languages import all_languages, joined
from chartline.records.errors import InputError
from chartline.records.folding import fold

# A field is read before its note's language is known.
_WORDS = joined([language.field_dates for language in all_languages()])
_MONTHS = {name: int(number) for number, names in _WORDS.months.items() for name in names}
_LONGEST = 80
_ISO = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-][\d:]+)?)?")
_COMPACT = re.compile(
    r"(\d{4})(\d\d)(\d\d)(?:[T ]?(\d\d)(?::?(\d\d)(?::?(\d\d)(?:\.(\d{1,6})\d*)?)?)?)?(Z|[+-]\d\d:?\d\d)?", re.ASCII
)
_CLOCK = re.compile(
    rf"(?:t|[ ,:]+(?:(?:{_WORDS.before_clock.pattern}|-) )?)(?P<hour>\d\d?)(?=:\d| ?h| ?[ap]\.?m)"
    r"(?:(?::| ?h ?)(?P<minute>\d\d)?(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone>z|utc|gmt|[ecmp][sd]t|ces?t|bst)? ?(?P<offset>[+-]\d\d(?::?\d\d)?)?$"
)
_NUMERIC = re.compile(r"(\d\d?) ?[-/. ] ?(\d\d?) ?[-/. ] ?(\d{4}|\d\d)\.?")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/. ] ?(\d\d?) ?[-/. ] ?(\d\d?)\.?")
_ORDINAL = re.compile(rf"(?<=\d)(?:{_WORDS.ordinal_endings.pattern})\b")
_SERIAL = re.compile(r"([1-7]\d{4})(?:[.,](\d+))?")
_SERIAL_ZERO = datetime(1899, 12, 30)
# Two-digit years up to this one are of the 2000s, as in POSIX.
_LAST_SHORT_YEAR = 2068


class AmbiguousDateError(InputError):
    """A date that can be read day first or month first."""


def order_shown(value: object) -> bool | None:
    """True if this date can only be day first, False if only month first."""
    if not isinstance(value, str) or len(value) > _LONGEST:
        return None
    match = _NUMERIC.fullmatch(_split(value)[0])
    if match is None or (int(match[1]) > 12) == (int(match[2]) > 12):
        return None
    return int(match[1]) > 12


def shows_serials(value: object) -> bool:
    """Whether this can only be a spreadsheet's count of days. 40124 cannot: it may be 4/01/24."""
    match = _SERIAL.fullmatch(str(value))
    return match is not None and (bool(match[2]) or not 1 <= int(match[1][1:3]) <= 31)


def from_serial(value: object, zero: datetime = _SERIAL_ZERO) -> object:
    """The date that a count of days stands for. Any other value is returned as it is."""
    match = _SERIAL.fullmatch(str(value))
    if match is None:
        return value
    seconds = round(float(f"0.{match[2] or 0}") * 86400)
    moment = zero + timedelta(days=int(match[1]), seconds=seconds)
    return moment if seconds else moment.date()


def iso_moment(value: object, name: str, day_first: bool | None, last_year: int = _LAST_SHORT_YEAR) -> str:
    """The ISO date or date-time. Raises InputError, which names the field `name` and never repeats its value."""
    if isinstance(value, date):
        return value.isoformat()
    text = str(value).strip() if isinstance(value, str | int) else ""
    try:
        if len(text) > _LONGEST:
            raise ValueError
        if _ISO.fullmatch(text):
            datetime.fromisoformat(text)
            return text
        if compact := compact_moment(text):
            return compact
        day, clock = _split(text)
        found = _day(day, name, day_first, last_year)
        return (datetime.combine(found, _time(clock)) if clock else found).isoformat()
    except ValueError:
        raise InputError(f"the field '{name}' is not a whole and real date, such as 2024-06-15") from None


def compact_moment(text: str) -> str | None:
    """The ISO form of an HL7 or CDA time, such as 202406150930+0200. None unless it gives a real day."""
    match = _COMPACT.fullmatch(text.strip())
    if match is None:
        return None
    year, month, day, hour, minute, second, fraction, zone = match.groups()
    clock = f"T{hour}:{minute or '00'}:{second or '00'}.{fraction or '0'}{zone or ''}" if hour else ""
    try:
        moment = datetime.fromisoformat(f"{year}-{month}-{day}{clock}")
    except ValueError:
        return None
    return (moment if hour else moment.date()).isoformat()


def _split(text: str) -> tuple[str, re.Match[str] | None]:
    text = " ".join(fold(text).split())
    clock = _CLOCK.search(text)
    return (text[: clock.start()] if clock else text), clock


def _day(text: str, name: str, day_first: bool | None, last_year: int) -> date:
    if match := _YEAR_FIRST.fullmatch(text):
        return date(*map(int, match.groups()))
    if match := _NUMERIC.fullmatch(text):
        first, second, shown = int(match[1]), int(match[2]), order_shown(text)
        if shown is None and day_first is None and first != second and max(first, second) <= 12:
            raise AmbiguousDateError(
                f"the field '{name}' can be read day first or month first: give --date-order day-first or month-first"
            )
        is_day_first = day_first if shown is None else shown
        day, month = (first, second) if is_day_first else (second, first)
        return date(_year(match[3], last_year), month, day)
    words = [word for word in re.findall(r"[^\W\d_]+|\d+", _ORDINAL.sub("", text)) if word not in _WORDS.fillers]
    # French "mar." is Tuesday where a month follows.
    if len(words) == 4 and words[0] in _WORDS.weekdays:
        del words[0]
    (month,) = (_MONTHS[word] for word in words if word in _MONTHS)
    one, other = (word for word in words if word not in _MONTHS)
    day_digits, year_digits = (other, one) if len(one) == 4 else (one, other)
    return date(_year(year_digits, last_year), month, int(day_digits[:3]))


def _year(digits: str, last_year: int) -> int:
    if len(digits) not in (2, 4):
        raise ValueError
    return int(digits) if len(digits) == 4 else last_year - (last_year - int(digits)) % 100


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    zone = None
    if offset := (clock["offset"] or "").replace(":", ""):
        zone = timezone(timedelta(hours=int(offset[:3]), minutes=int(offset[0] + (offset[3:] or "0"))))
    elif clock["zone"] in ("z", "utc", "gmt"):
        zone = timezone(timedelta())
    microseconds = int((clock["fraction"] or "").ljust(6, "0"))
    return time(hour, int(clock["minute"] or 0), int(clock["second"] or 0), microseconds, zone)
