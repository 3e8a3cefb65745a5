"""The five tables of a timeline. docs/tables.md says what each field means. What no note says is None."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, is_dataclass
from typing import Annotated, Any

# A year, month, week or day, written as in an entry.
Calendar = Annotated[str | None, "calendar"]
# An ISO day.
Day = Annotated[str, "day"]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Medication:
    """A period in which one drug is taken in one way."""

    entry_id: str
    concept: str | None
    label: str
    dose: float | None = None
    dose_upper: float | None = None
    dose_unit: str | None = None
    route: str | None = None
    every_hours: float | None = None
    as_needed: bool = False
    start: Calendar = None
    end: Calendar = None
    status: str
    reason: str | None = None
    first_noted: Day
    last_noted: Day


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Measurement:
    """One result at one time."""

    entry_id: str
    concept: str | None
    label: str
    laterality: str | None = None
    number: float | None = None
    upper: float | None = None
    comparator: str | None = None
    unit: str | None = None
    finding: str | None = None
    # The result in the note's words.
    text: str
    date: Calendar = None
    tumour_id: str | None = None
    first_noted: Day


@dataclass(frozen=True, slots=True, kw_only=True)
class Staging:
    entry_id: str
    # `c`, `p`, `yp` or `r`.
    basis: str | None = None
    date: str | None = None
    t: str | None = None
    n: str | None = None
    m: str | None = None
    stage: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Tumour:
    """One primary cancer."""

    id: str
    entry_id: str
    label: str
    site: str | None = None
    laterality: str | None = None
    histology: str | None = None
    diagnosed: Calendar = None
    progressed: Calendar = None
    t: str | None = None
    n: str | None = None
    m: str | None = None
    stage: str | None = None
    stagings: tuple[Staging, ...] = ()
    grade: int | None = None
    size_mm: float | None = None
    nodes_positive: int | None = None
    nodes_examined: int | None = None
    er: str | None = None
    pr: str | None = None
    her2: str | None = None
    metastases: tuple[str, ...] = ()
    first_noted: Day


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class TherapyLine:
    """One systemic regimen against one tumour."""

    entry_id: str
    tumour_id: str
    line: int
    regimen: str
    setting: str | None = None
    start: Calendar = None
    end: Calendar = None
    cycles: int | None = None
    reason: str | None = None
    first_noted: Day


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Smoking:
    """A status, from the day on which a note first gives it."""

    entry_id: str
    status: str
    pack_years: float | None = None
    quit: Calendar = None
    first_noted: Day


TableRow = Medication | Measurement | Tumour | TherapyLine | Smoking

# Each name is a field of `Timeline`, a list in its JSON and a SQL view.
TABLES: Mapping[str, type[TableRow]] = {
    "medications": Medication,
    "measurements": Measurement,
    "tumours": Tumour,
    "therapy_lines": TherapyLine,
    "smoking": Smoking,
}
# The declared type of each field of each kind of row.
ROW_FIELDS: Mapping[type, Mapping[str, Any]] = {
    kind: {field.name: field.type for field in fields(kind)} for kind in TABLES.values()
}


def by_table(rows: Iterable[TableRow]) -> dict[str, Any]:
    """A tuple of rows for each table's name, as `Timeline` takes them."""
    listed = list(rows)
    return {name: tuple(row for row in listed if type(row) is kind) for name, kind in TABLES.items()}


def row_to_json(row: TableRow) -> dict[str, Any]:
    return {name: _plain(getattr(row, name)) for name in ROW_FIELDS[type(row)]}


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [asdict(item) if is_dataclass(item) and not isinstance(item, type) else item for item in value]
    # SQL gives 500.0 back for 500.
    return int(value) if isinstance(value, float) and value.is_integer() else value
