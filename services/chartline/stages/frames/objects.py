"""Joins the frames of one report that describe one thing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from chartline.records.frame import FieldValue, Frame
from chartline.stages.frames.schema import Schema

Fields = Mapping[str, FieldValue]

# Only so many of the latest objects are compared with a frame, which keeps a long list of findings linear.
_MOST_CANDIDATES = 100


@dataclass(slots=True)
class _Object:
    name: str
    frames: list[Frame] = field(default_factory=list)


def with_objects(frames: Sequence[Frame], schema: Schema) -> list[Frame]:
    """A frame joins the earlier object that it agrees with most. If two are as good it stays apart."""
    objects: dict[str, list[_Object]] = {name: [] for name in schema.frames}
    named, count = [], 0
    for frame in frames:
        scored = [
            (score, known)
            for known in objects[frame.type][-_MOST_CANDIDATES:]
            if (score := _agreement(frame, known, schema)) is not None
        ]
        top = max((score for score, _ in scored), default=0)
        best = [known for score, known in scored if score == top]
        if len(best) != 1:
            count += 1
            best = [_Object(f"o{count}")]
            objects[frame.type] += best
        best[0].frames.append(frame)
        named.append(replace(frame, object=best[0].name))
    return named


def _agreement(frame: Frame, known: _Object, schema: Schema) -> float | None:
    """None if the frame cannot describe the object; else how much speaks for it."""
    changes, shared, wording = schema.frames[frame.type].changes, set(), 0.0
    for other in known.frames[-_MOST_CANDIDATES:]:
        # The first field that can change tells the moment. The others may differ only between two moments.
        same_moment = not changes or frame.fields.get(changes[0]) == other.fields.get(changes[0])
        if other.trigger == frame.trigger and same_moment:
            return None
        for key in frame.fields.keys() & other.fields.keys() - set(() if same_moment else changes):
            if not schema.fields[key].agree(frame.fields[key], other.fields[key]):
                return None
            shared.add(key)
        if other.trigger == frame.trigger:
            wording = len(schema.fields)
        elif other.trigger.text.lower().rstrip("s") == frame.trigger.text.lower().rstrip("s"):
            wording = max(wording, 0.5)
    return len(shared) + wording
