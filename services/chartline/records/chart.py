"""What a warehouse's formats write of one patient."""

from dataclasses import dataclass

from chartline.records.entry import Timeline
from chartline.records.note import Note


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Chart:
    timeline: Timeline
    # Oldest first, each with the language that it was read in.
    notes: tuple[Note, ...] = ()
    # An ISO day, or only a year.
    birth_date: str | None = None
