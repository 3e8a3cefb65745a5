"""Small questions about breast frames, and changes to them."""

from dataclasses import replace

from chartline.records.frame import Frame, FrameMention

LESION, RISK_SCORE = "lesion", "risk_score"
# A lesion that the report says has gone. Its fields are those that it had.
RESOLVED_LESION = "resolved_lesion"


def is_current(frame: Frame, frame_type: str) -> bool:
    """Whether it is of this type, and speaks of the time of the report."""
    return frame.type == frame_type and frame.fields.get("temporality") == "overlap"


def mention_of(frame: Frame, role: str) -> FrameMention | None:
    return next((mention for mention in frame.mentions if mention.role == role), None)


def with_field(frame: Frame, name: str, value: str) -> Frame:
    return replace(frame, fields={**frame.fields, name: value})


def without(frame: Frame, field: str, role: str) -> Frame:
    """The frame less one field, and less the mentions that stated it."""
    fields = {name: value for name, value in frame.fields.items() if name != field}
    return replace(frame, fields=fields, mentions=tuple(m for m in frame.mentions if m.role != role))
