"""Finds a note's fields among a table's columns or a JSON object's keys."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from chartline.files.rows import is_blank
from chartline.formats.column_words import COLUMN_NAMES, COLUMN_PATTERNS, DATE_FALLBACKS, DOUBTFUL_COLUMNS, SAYS_LINE
from chartline.formats.spelled_dates import iso_moment
from chartline.records.errors import InputError
from chartline.records.folding import fold
from chartline.records.note import Note
from chartline.records.omop import FROM_OMOP

DATE_FIELDS = ("created_at", "updated_at", "birth_date")
_LONGEST_NAME = 200
_HOW_TO_MAP = f"--columns takes FIELD=COLUMN, where FIELD is one of {', '.join(COLUMN_NAMES)}"


def plain_name(name: object) -> str:
    """`Patient ID`, `patientId` and `PATIENT_ID` are one name."""
    return re.sub(r"[\W_]+", "", fold(str(name)[:_LONGEST_NAME])) if name is not None else ""


_KNOWN = {field: [plain_name(name) for name in names] for field, names in COLUMN_NAMES.items()}
_FIELDS = {plain_name(field): field for field in COLUMN_NAMES}


def parse_columns(settings: Iterable[str]) -> dict[str, str]:
    """The mapping that settings such as `patient_id=MRN,text=Body` give. Raises InputError."""
    mapping = {}
    for pair in (pair for setting in settings for pair in re.split(r",(?=[^,=]*=)", setting)):
        field, equals, column = pair.partition("=")
        if not equals:
            raise InputError(_HOW_TO_MAP)
        if plain_name(field) not in _FIELDS and plain_name(column) in _FIELDS:
            field, column = column, field
        mapping[field] = column
    return checked_columns(mapping)


def checked_columns(mapping: Mapping[str, str]) -> dict[str, str]:
    """From fields, spelled in any way, to columns. Raises InputError."""
    if any(plain_name(field) not in _FIELDS for field in mapping):
        raise InputError(_HOW_TO_MAP)
    return {_FIELDS[plain_name(field)]: column.strip() for field, column in mapping.items()}


def locate(names: Sequence[object], mapping: Mapping[str, str]) -> dict[str, list[int]]:
    """For each field that is present, the positions that may hold it, best first.

    Under "maybe deleted" and "maybe confidentiality" are other columns whose names suggest those fields.
    """
    return _locate(tuple(map(plain_name, names)), tuple(mapping.items()))


# Every object of a JSON file is likely to have the same keys.
@lru_cache(maxsize=32)
def _locate(names: tuple[str, ...], settings: tuple[tuple[str, str], ...]) -> dict[str, list[int]]:
    mapping = {field: plain_name(column) for field, column in settings}
    free = {index: name for index, name in enumerate(names) if name and name not in mapping.values()}
    found = {}
    for field, known in _KNOWN.items():
        if field in mapping:
            positions = _named([mapping[field]], dict(enumerate(names)))
        elif field in COLUMN_PATTERNS:
            positions = [index for index, name in free.items() if COLUMN_PATTERNS[field].fullmatch(name)]
        else:
            positions = _named(known, free)
        if positions:
            found[field] = positions
    if "line" in found:
        found["line"] = [max(found["line"], key=lambda index: is_line_column(names[index]))]
    used = {index for positions in found.values() for index in positions}
    for field, pattern in DOUBTFUL_COLUMNS.items():
        doubtful = [index for index, name in free.items() if index not in used and pattern.search(name)]
        if doubtful and field not in mapping:
            found[f"maybe {field}"] = doubtful
    return found


def with_origin(note: Note, names: Sequence[object], located: Mapping[str, Sequence[int]]) -> Note:
    """Marks a row of OMOP's NOTE table, whose ids an OMOP export then keeps."""
    used = (plain_name(names[located[field][0]]) for field in ("patient_id", "note_id", "text") if field in located)
    is_omop = tuple(used) == ("personid", "noteid", "notetext")
    return replace(note, metadata={**FROM_OMOP, **note.metadata}) if is_omop else note


def is_line_column(name: str) -> bool:
    """Whether a plain name speaks of lines, and not only of parts or of a sequence."""
    return bool(SAYS_LINE.search(name))


def _named(wanted: Sequence[str], names: Mapping[int, str]) -> list[int]:
    """The position of the first wanted name that is there, then that of the column that stands in for it."""
    positions = {name: index for index, name in sorted(names.items(), reverse=True) if name}
    best = next((name for name in wanted if name in positions), "")
    return [positions[name] for name in (best, DATE_FALLBACKS.get(best)) if name in positions]


def with_iso_dates(fields: Mapping[str, object], day_first: bool | None) -> dict[str, object]:
    """Raises InputError for a date that cannot be read, and AmbiguousDateError for one that has two readings."""
    result = dict(fields)
    for name in DATE_FIELDS:
        if is_blank(result.get(name)):
            result[name] = None
        elif name == "birth_date" and result["created_at"]:
            result[name] = iso_moment(result[name], name, day_first, int(str(result["created_at"])[:4]))
        else:
            result[name] = iso_moment(result[name], name, day_first)
    return result
