"""Frames: records whose parts may lie paragraphs apart in a report, such as a lesion with its side and size."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from chartline.records.mentions import Span

TRIGGER = "trigger"
# The domain of breast imaging, and of the frames that release 0.1.0 stored.
BREAST = "breast"

FieldValue = int | float | str


@dataclass(frozen=True, slots=True)
class FrameMention:
    begin: int
    end: int
    text: str
    # `trigger`, or the schema's name for the kind of attribute.
    role: str
    # The stretch of text that the mention governs.
    scope: Span


@dataclass(frozen=True, slots=True)
class Frame:
    type: str
    # A field that is not known is absent.
    fields: Mapping[str, FieldValue]
    # The trigger comes first.
    mentions: tuple[FrameMention, ...]
    # The frames of a note that describe one thing have the same object.
    object: str = ""
    # The name of the schema that defines its type and fields.
    domain: str = BREAST

    @property
    def trigger(self) -> FrameMention:
        return self.mentions[0]


def frame_to_json(frame: Frame) -> dict[str, Any]:
    mentions = [
        {"begin": m.begin, "end": m.end, "text": m.text, "role": m.role, "scope": _span_to_json(m.scope)}
        for m in frame.mentions
    ]
    return {
        "type": frame.type,
        "fields": dict(frame.fields),
        "mentions": mentions,
        "object": frame.object,
        "domain": frame.domain,
    }


def frame_from_json(data: Mapping[str, Any]) -> Frame:
    mentions = tuple(
        FrameMention(m["begin"], m["end"], m["text"], m["role"], Span(m["scope"]["begin"], m["scope"]["end"]))
        for m in data["mentions"]
    )
    return Frame(data["type"], dict(data["fields"]), mentions, data["object"], data.get("domain", BREAST))


def _span_to_json(span: Span) -> dict[str, int]:
    return {"begin": span.begin, "end": span.end}
