"""One domain's frames: their types, fields, mentions, legal combinations and lexicon, read from a TOML file."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from chartline.records.errors import InputError
from chartline.records.folding import fold

Value = int | str
Stated = Mapping[str, tuple[Value, ...]]
"""The values of each field. Several values stand for as many frames: "bilateral" is left and right."""


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Routing(_Table):
    """Regular expressions, matched against lower-case text without accents."""

    note_types: re.Pattern[str]
    titles: re.Pattern[str]
    subject: re.Pattern[str] | None = None
    signs: tuple[re.Pattern[str], ...] = ()
    other_notes: re.Pattern[str] | None = None
    other_note_types: re.Pattern[str] | None = None


class Field(_Table):
    values: tuple[Value, ...] = ()
    default: Value | None = None
    reader: Literal["length", "clock", "number"] | None = None
    # Two measures of one thing may differ by this much, counted round the `period` if there is one.
    tolerance: float = 0
    period: float | None = None
    # The values that each value overlaps with.
    overlaps: dict[str, tuple[str, ...]] = {}

    def agree(self, first: float | str, second: float | str) -> bool:
        """Whether both values can be said of one thing."""
        if isinstance(first, str) or isinstance(second, str):
            one, other = str(first), str(second)
            return one == other or one in self.overlaps.get(other, ()) or other in self.overlaps.get(one, ())
        apart = abs(first - second)
        return min(apart, abs(self.period - apart) if self.period else apart) <= self.tolerance


class Inheritance(_Table):
    field: str
    source: str
    several: bool = False


class FrameType(_Table):
    fields: tuple[str, ...]
    implied: tuple[str, ...] = ()
    inherit: Inheritance | None = None
    illegal: tuple[dict[str, Value], ...] = ()
    changes: tuple[str, ...] = ()
    sorts: dict[str, re.Pattern[str]] = {}

    def sorts_of(self, trigger: str) -> frozenset[str]:
        """What a thing called so can be. Two frames describe one thing only if they have a sort in common."""
        words = fold(trigger)
        return frozenset([name for name, pattern in self.sorts.items() if pattern.search(words)] or [*self.sorts, ""])


class MentionType(_Table):
    labels: dict[str, dict[str, Value | tuple[Value, ...]]]
    trigger: str | None = None
    measures: str | None = None
    repeats: bool = False
    implies: dict[str, re.Pattern[str]] = {}
    swaps: Literal["terms", "labels"] | None = None


class Schema(_Table):
    name: str
    headings_end: re.Pattern[str] | None = None
    routing: Routing
    fields: dict[str, Field]
    frames: dict[str, FrameType]
    mentions: dict[str, MentionType]
    lexicon: dict[str, dict[str, tuple[str, ...]]] = {}
    """The terms of each label, by language."""
    cues: dict[str, tuple[str, ...]] = {}
    """Lists of words that the network is told of, though they are no mentions."""

    @model_validator(mode="after")
    def _refers_to_what_exists(self) -> Self:
        if len(self.labels) != sum(len(kind.labels) for kind in self.mentions.values()):
            raise ValueError("two mention types have a label of the same name")
        for name, frame in self.frames.items():
            _known(f"frames.{name}", frame.fields, self.fields)
            _known(f"frames.{name}", [*frame.implied, *frame.changes], frame.fields)
            _known(f"frames.{name}.illegal", [key for rule in frame.illegal for key in rule], frame.fields)
            _known(f"frames.{name}.inherit", [frame.inherit.source] if frame.inherit else [], self.frames)
            _known(f"frames.{name}.inherit", [frame.inherit.field] if frame.inherit else [], frame.fields)
        for name, kind in self.mentions.items():
            _known(f"mentions.{name}", [kind.trigger] if kind.trigger else [], self.frames)
            _known(f"mentions.{name}.implies", kind.implies, self.labels)
            readable = [key for key, field in self.fields.items() if field.reader]
            _known(f"mentions.{name}", [kind.measures] if kind.measures else [], readable)
        for label, stated in self.stated.items():
            _known(f"the label {label}", stated, self.fields)
            for key, values in stated.items():
                _known(f"the label {label}", values, self.fields[key].values)
        for language, terms in self.lexicon.items():
            _known(f"lexicon.{language}", terms, self.labels)
        return self

    @cached_property
    def labels(self) -> dict[str, str]:
        """The mention type of each label."""
        return {label: name for name, kind in self.mentions.items() for label in kind.labels}

    @cached_property
    def stated(self) -> dict[str, Stated]:
        return {
            label: {key: value if isinstance(value, tuple) else (value,) for key, value in fields.items()}
            for kind in self.mentions.values()
            for label, fields in kind.labels.items()
        }

    def kind(self, label: str) -> MentionType:
        return self.mentions[self.labels[label]]

    def fits(self, label: str, frame_type: str) -> bool:
        """Whether a frame of this type can hold a mention with this label."""
        kind, frame = self.kind(label), self.frames[frame_type]
        if kind.trigger:
            return kind.trigger == frame_type
        return all(key in frame.fields for key in [*self.stated[label], *([kind.measures] if kind.measures else [])])

    def defaults(self, frame_type: str) -> dict[str, tuple[Value, ...]]:
        """The fields that may go unstated, as they are when nothing says otherwise."""
        defaults = {key: self.fields[key].default for key in self.frames[frame_type].implied}
        return {key: () if value is None else (value,) for key, value in defaults.items()}

    def is_legal(self, frame_type: str, stated: Stated) -> bool:
        rules = self.frames[frame_type].illegal
        return not rules or not any(all(value in stated.get(key, ()) for key, value in rule.items()) for rule in rules)

    def compatible(self, first: str, second: str) -> bool:
        """Whether any legal frame holds two mentions with these labels."""
        return (first, second) in self._compatible_pairs

    @cached_property
    def _compatible_pairs(self) -> frozenset[tuple[str, str]]:
        return frozenset(pair for pair in product(self.labels, self.labels) if self._go_together(*pair))

    def _go_together(self, first: str, second: str) -> bool:
        if self.labels[first] == self.labels[second]:
            return first == second and self.kind(first).repeats
        one, other = self.stated[first], self.stated[second]
        if any(one[key] != other[key] for key in one.keys() & other.keys()):
            return False
        if self.kind(first).trigger and self.kind(second).trigger:
            return False
        return any(
            self.fits(first, name) and self.fits(second, name) and self.is_legal(name, {**one, **other})
            for name in self.frames
        )

    @cached_property
    def combinations(self) -> list[tuple[str, Stated]]:
        """The classes of frames: each type with each legal setting of the fields that may go unstated."""
        found: list[tuple[str, Stated]] = []
        for name, frame in self.frames.items():
            for choice in product(*(self._settings(key) for key in frame.implied)):
                stated = dict(zip(frame.implied, choice, strict=True))
                if self.is_legal(name, stated):
                    found.append((name, stated))
        return found

    def _settings(self, key: str) -> list[tuple[Value, ...]]:
        field = self.fields[key]
        several = [stated[key] for stated in self.stated.values() if len(stated.get(key, ())) > 1]
        unknown: list[tuple[Value, ...]] = [()] if field.default is None else []
        return [*unknown, *((value,) for value in field.values), *dict.fromkeys(several)]


def _known(place: str, names: Iterable[Value], known: Iterable[Value]) -> None:
    if unknown := set(names) - set(known):
        raise ValueError(f"{place} names {min(unknown, key=str)!r}, which is not defined there")


def read_schema(path: Path) -> Schema:
    """Raises InputError, naming the first fault."""
    try:
        return Schema.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(str(part) for part in fault["loc"])
        raise InputError(f"{path} is not a frame schema: {place} {fault['msg']}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as a frame schema: {error}") from None
