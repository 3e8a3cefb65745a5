"""Spans of a note and the links between them. Offsets count code points, end exclusive."""

from dataclasses import dataclass
from typing import Self

CATEGORIES = ("problem", "test", "treatment", "occurrence")
TIME_CLASSES = ("date", "time", "duration", "quantifier", "prepostexp", "set")
DOC_TIME_RELS = ("before", "before-overlap", "overlap", "after")
RELATION_TYPES = ("contains", "begins-on", "ends-on", "before", "overlap")

# The first value of each attribute is its default.
EVENT_ATTRIBUTES: dict[str, tuple[str | None, ...]] = {
    "polarity": ("pos", "neg"),
    "modality": ("actual", "hedged", "hypothetical", "generic"),
    "type": ("n/a", "aspectual", "evidential"),
    "degree": ("n/a", "little", "most"),
    "experiencer": ("patient", "other"),
    "laterality": (None, "left", "right", "bilateral"),
}


@dataclass(frozen=True, slots=True)
class Span:
    begin: int
    end: int


@dataclass(frozen=True, slots=True)
class Section:
    """A heading and the text under it. `name` is the kind of section, the same in both languages."""

    begin: int
    end: int
    name: str


@dataclass(frozen=True, kw_only=True)
class Event:
    id: str
    begin: int
    end: int
    text: str
    head: Span
    category: str
    polarity: str = "pos"
    modality: str = "actual"
    type: str = "n/a"
    degree: str = "n/a"
    experiencer: str = "patient"
    concept: str | None = None
    laterality: str | None = None
    value: str | None = None
    unit: str | None = None
    section: str | None = None
    doc_time_rel: str | None = None
    date: str | None = None
    date_basis: str | None = None
    end_date: str | None = None
    # The id of the time that gave `date`, as evidence.
    date_source: str | None = None
    confidence: float = 1.0

    def revised(self, **changes: object) -> Self:
        """As `dataclasses.replace`, in a tenth of the time: every stage revises every event."""
        event = object.__new__(type(self))
        vars(event).update(vars(self), **changes)
        if len(vars(event)) != len(vars(self)):
            raise TypeError(f"an event has no {min(changes.keys() - vars(self).keys())}")
        return event


@dataclass(frozen=True, slots=True, kw_only=True)
class Time:
    id: str
    begin: int
    end: int
    text: str
    time_class: str
    value: str | None = None
    # What the value was computed from: `absolute`, `note` (the note's day) or `context` (another time or event).
    anchor: str = "absolute"


@dataclass(frozen=True, slots=True, kw_only=True)
class Person:
    """A person, or a pronoun that stands for a person or an event."""

    id: str
    begin: int
    end: int
    text: str
    pronoun: bool = False


@dataclass(frozen=True, slots=True)
class Relation:
    """Reads "source type target": a time contains an event; an event begins on a time."""

    type: str
    source: str
    target: str


Mention = Event | Time | Person
