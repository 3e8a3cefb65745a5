"""Joins the frames of one report that describe one thing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from chartline.records.frame import Frame
from chartline.stages.frames.domains import domain_named
from chartline.stages.frames.schema import Schema

# A frame is compared with only so many objects, and so many frames of each, which keeps a long report linear.
_MOST_CANDIDATES = 100
_SAME_TRIGGER, _SAME_WORD = 10.0, 0.5


@dataclass(frozen=True, slots=True)
class _Description:
    frame: Frame
    sorts: frozenset[str]
    # The fields that tell one thing from its like: a size or a place, but not a side.
    details: frozenset[str]
    # Whether it speaks of the time of the report.
    current: bool


def with_objects(frames: Sequence[Frame], schema: Schema, first_number: int = 1) -> list[Frame]:
    """Give each frame the object that it agrees with most, or one of its own if two are as good.

    Objects are numbered from `first_number`. Full descriptions go first, so that "the left mass"
    can choose among all of them.
    """
    added = [frame for frame in frames if frame.type not in schema.frames]
    frames = [frame for frame in frames if frame.type in schema.frames]
    described = [_described(frame, schema) for frame in frames]
    objects: dict[str, list[list[_Description]]] = defaultdict(list)
    owners: dict[int, int] = {}
    for index in sorted(range(len(frames)), key=lambda i: (not described[i].current, -len(described[i].details))):
        own = described[index]
        known = objects[own.frame.type]
        scores = [(_agreement(own, members, schema), members) for members in known[-_MOST_CANDIDATES:]]
        top = max((score for score, _ in scores if score is not None), default=0)
        best = [members for score, members in scores if score == top]
        if len(best) != 1:
            best = [[]]
            known += best
        best[0].append(own)
        owners[index] = id(best[0])
    names: dict[int, str] = {}
    for index in range(len(frames)):
        names.setdefault(owners[index], f"o{first_number + len(names)}")
    named = [replace(frame, object=names[owners[index]]) for index, frame in enumerate(frames)]
    # A frame of a type that the domain's code has added is an object of its own.
    return named + [
        replace(frame, object=f"o{number}") for number, frame in enumerate(added, first_number + len(names))
    ]


def _described(frame: Frame, schema: Schema) -> _Description:
    rules = schema.frames[frame.type]
    # The first field that can change tells the moment.
    current = all(frame.fields.get(key) == schema.fields[key].default for key in rules.changes[:1])
    return _Description(
        frame, rules.sorts_of(frame.trigger.text), frozenset(frame.fields) - set(rules.implied), current
    )


def _agreement(own: _Description, members: Sequence[_Description], schema: Schema) -> float | None:
    """None if the frame cannot describe the object, or if nothing says that it does; else how much says so."""
    evidence = [_evidence(own, other, schema) for other in members[:_MOST_CANDIDATES]]
    scores = [score for score in evidence if score is not None]
    if len(scores) < len(evidence):
        return None
    merely_named = not own.details and own.current == members[0].current
    return max(scores) if max(scores) > _SAME_WORD or merely_named else None


def _evidence(own: _Description, other: _Description, schema: Schema) -> float | None:
    frame, fields, same_moment = own.frame, other.frame.fields, own.current and other.current
    same_trigger = frame.trigger == other.frame.trigger
    site = domain_named(schema.name).site_agreement(frame.fields, fields)
    if site is None or not own.sorts & other.sorts or (same_trigger and same_moment):
        return None
    shared = frame.fields.keys() & fields.keys() & schema.fields.keys()
    if not same_moment:
        shared -= set(schema.frames[frame.type].changes)
    if not all(schema.fields[key].agree(frame.fields[key], fields[key]) for key in shared):
        return None
    same_word = frame.trigger.text.lower().rstrip("s") == other.frame.trigger.text.lower().rstrip("s")
    evidence = site + len([key for key in shared & own.details if frame.fields[key] == fields[key]])
    if same_trigger:
        evidence += _SAME_TRIGGER
    if same_word:
        evidence += _SAME_WORD
    return evidence
