"""What readers are told, and what they give."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from chartline.records.errors import InputError
from chartline.records.note import Note


@dataclass(frozen=True, slots=True)
class ReadOptions:
    # These three fill what a record lacks; they never override it.
    patient_id: str | None = None
    created_at: str | None = None
    source: str | None = None
    # From a note's field to the column that holds it. An empty name says that no column does.
    columns: Mapping[str, str] = field(default_factory=dict)
    # Settles 03/04/2024 where the file itself does not.
    day_first: bool | None = None
    encoding: str | None = None
    # The assigning authority or type code of the patient identifier to use, among several.
    patient_id_type: str | None = None
    # Finds a document's fields in its path.
    path_pattern: re.Pattern[str] | None = None


@dataclass(frozen=True, slots=True)
class Fault:
    """A note that could not be read."""

    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


@dataclass(frozen=True, slots=True)
class PassedOver:
    """Sound input that holds no note, such as an admission message. It is no error."""

    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


@dataclass(frozen=True, slots=True)
class Alias:
    """A patient merge: `former_id` is the person now known as `patient_id`."""

    former_id: str
    patient_id: str
    source: str = ""
    place: str = field(default="", compare=False)


Item = Note | Alias | PassedOver | Fault


def guarded(items: Iterable[Item], place: str) -> Iterator[Item]:
    """The items, ending in a Fault if their reader raises InputError."""
    try:
        yield from items
    except InputError as error:
        yield Fault(place, str(error))
