"""A patient's timeline: one entry for each real-world event, with the mentions that are its evidence."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from datetime import date
from typing import Any

from chartline.records.lesion import Lesion, Observation
from chartline.records.tables import TABLES, Measurement, Medication, Smoking, TherapyLine, Tumour, row_to_json


@dataclass(frozen=True, slots=True)
class Citation:
    """A mention of an entry. `patient_id` is the id that the note came with, which may be an alias."""

    patient_id: str
    source: str
    note_id: str
    begin: int
    end: int
    text: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Conflict:
    """What a note said of one of the entry's fields, and why it lost."""

    field: str
    value: str
    reason: str
    patient_id: str
    source: str
    note_id: str
    begin: int
    end: int


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Entry:
    id: str
    label: str
    concept: str | None = None
    # Each has a `system` and a `code`.
    codes: tuple[Mapping[str, str], ...] = ()
    category: str
    laterality: str | None = None
    value: str | None = None
    unit: str | None = None
    polarity: str = "pos"
    modality: str = "actual"
    experiencer: str = "patient"
    planned: bool = False
    date: str | None = None
    date_basis: str | None = None
    # These four are ISO days.
    earliest: str | None = None
    latest: str | None = None
    end_date: str | None = None
    ongoing: bool | None = None
    first_noted: str
    last_noted: str
    confidence: float = 1.0
    salience: float = 0.5
    conflicts: tuple[Conflict, ...] = ()
    # `confirmed`, `corrected` or `rejected`, once a user has decided.
    review: str | None = None
    mentions: tuple[Citation, ...] = ()

    @property
    def concerns_patient(self) -> bool:
        """Whether it happened to the patient, is suspected or is planned: what a timeline holds by default."""
        real = self.polarity == "pos" and self.modality in ("actual", "hedged")
        return real and self.experiencer == "patient" and self.review != "rejected"

    def __repr__(self) -> str:
        return f"Entry({self.id!r}, {len(self.mentions)} mentions)"


@dataclass(frozen=True, slots=True, kw_only=True)
class Timeline:
    """Dated entries in time order, then the undated ones."""

    patient_id: str
    aliases: tuple[str, ...] = ()
    note_count: int = 0
    # How many of those notes were not read, as when they are in another language.
    skipped_notes: int = 0
    entries: tuple[Entry, ...] = ()
    # From breast imaging reports.
    lesions: tuple[Lesion, ...] = ()
    risk_scores: tuple[Observation, ...] = ()
    medications: tuple[Medication, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    tumours: tuple[Tumour, ...] = ()
    therapy_lines: tuple[TherapyLine, ...] = ()
    smoking: tuple[Smoking, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    # Adds negated, hypothetical, generic, rejected and relatives' events.
    all: bool = False
    since: date | None = None
    until: date | None = None
    categories: tuple[str, ...] = ()
    # A concept's key. Its descendants match too.
    concept: str | None = None
    # Found in the label or in a mention, whatever the case and accents.
    text: str | None = None
    min_confidence: float = 0.0
    min_salience: float = 0.0
    # Only these entries.
    entry_ids: frozenset[str] | None = None

    @property
    def narrows(self) -> bool:
        return self != Filters(all=self.all)


_FIELDS = {kind: tuple(f.name for f in fields(kind)) for kind in (Citation, Conflict, Entry, Timeline)}


def timeline_to_json(timeline: Timeline) -> dict[str, Any]:
    return _plain(timeline) | {
        "aliases": list(timeline.aliases),
        "entries": list(map(entry_to_json, timeline.entries)),
        "lesions": [asdict(one) | {"observations": list(map(asdict, one.observations))} for one in timeline.lesions],
        "risk_scores": list(map(asdict, timeline.risk_scores)),
        **{name: list(map(row_to_json, getattr(timeline, name))) for name in TABLES},
    }


def entry_to_json(entry: Entry) -> dict[str, Any]:
    return _plain(entry) | {
        "codes": list(map(dict, entry.codes)),
        "conflicts": list(map(_plain, entry.conflicts)),
        "mentions": list(map(_plain, entry.mentions)),
    }


def _plain(record: Citation | Conflict | Entry | Timeline) -> dict[str, Any]:
    return {name: getattr(record, name) for name in _FIELDS[type(record)]}
