"""Makes a report's frames follow the decisions on their triggers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from chartline.languages import REFERENCE_LANGUAGE
from chartline.records.decision import Decision
from chartline.records.document import Document
from chartline.records.frame import FieldValue, Frame
from chartline.stages.frames.domains.breast.frames import LESION
from chartline.stages.timeline.placing import placed_in
from chartline.values.results import read_result

_MILLIMETRES = {"mm": 1, "cm": 10}
# What a correction says of a finding that the patient does not have.
_NOT_THERE = {"polarity": ("neg",), "experiencer": ("other",), "modality": ("hypothetical", "generic")}


def with_reviewed_frames(document: Document, decisions: Sequence[Decision]) -> Document:
    """A lesion is rejected or corrected whole, with the other frames of the report that describe it."""
    placed = placed_in(document, decisions) if document.frames else []
    if not placed:
        return document
    kept = []
    for frame in document.frames:
        alike = [
            f for f in document.frames if f is frame or (f.object and f.object == frame.object and _lesions(f, frame))
        ]
        own = [
            place.decision
            for place in placed
            # The next report may well find the same in the same words.
            if not place.alone and any(place.overlaps(f.trigger.begin, f.trigger.end) for f in alike)
        ]
        changes = {name: value for decision in own for name, value in decision.changes.items()}
        is_rejected = bool(own) and own[-1].kind == "reject"
        if not is_rejected and not any(changes.get(name) in values for name, values in _NOT_THERE.items()):
            kept.append(_corrected(frame, changes, document.language or REFERENCE_LANGUAGE))
    return replace(document, frames=tuple(kept))


def _lesions(*frames: Frame) -> bool:
    return all(frame.type == LESION for frame in frames)


def _corrected(frame: Frame, changes: Mapping[str, str | None], language: str) -> Frame:
    fields: dict[str, FieldValue | None] = dict(frame.fields)
    if "laterality" in changes:
        fields["laterality"] = changes["laterality"]
    if changes.get("value") and frame.type == LESION and fields.get("temporality") != "before":
        size = read_result(" ".join(filter(None, (changes["value"], changes.get("unit")))), language)
        if size.number is not None and size.unit in _MILLIMETRES:
            fields["size_mm"] = round(size.number * _MILLIMETRES[size.unit], 3)
    return replace(frame, fields={name: value for name, value in fields.items() if value is not None})
