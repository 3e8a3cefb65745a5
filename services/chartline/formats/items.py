"""What readers are told, and what they give."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

from chartline.records.errors import InputError
from chartline.records.note import Note
from chartline.records.patient_change import PatientChange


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
    # Set by `read_together`.
    pending: "Pending | None" = None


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


Item = Note | PatientChange | PassedOver | Fault


class _Holder(Protocol):
    def finish(self) -> Iterator[Item]:
        """What it still holds when the input ends."""
        ...


Holder = TypeVar("Holder", bound=_Holder)


class Pending:
    """What readers hold until a later part of the input comes, such as the first fragment of a message."""

    def __init__(self) -> None:
        self._holders: dict[type, Any] = {}

    def of(self, kind: type[Holder]) -> Holder:
        if kind not in self._holders:
            self._holders[kind] = kind()
        holder: Holder = self._holders[kind]
        return holder

    def finish(self) -> Iterator[Item]:
        for holder in list(self._holders.values()):
            yield from holder.finish()


def read_together(read: Callable[[ReadOptions, Pending], Iterable[Item]], options: ReadOptions) -> Iterator[Item]:
    """Lets all that `read` reads refer to one another. Within another such call, it is part of that one's input."""
    pending = options.pending or Pending()
    yield from read(options if options.pending else replace(options, pending=pending), pending)
    if options.pending is None:
        yield from pending.finish()


def guarded(items: Iterable[Item], place: str) -> Iterator[Item]:
    """The items, ending in a Fault if their reader raises InputError."""
    try:
        yield from items
    except InputError as error:
        yield Fault(place, str(error))
