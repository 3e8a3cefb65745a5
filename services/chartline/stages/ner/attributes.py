"""Gives events their attributes, and a calibrated confidence."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from chartline.records.document import Document
from chartline.stages.head_inputs import softmax
from chartline.stages.ner.cues import attribute_evidence
from chartline.stages.ner.encoding import Encoded, means
from chartline.stages.resources import Resources

# An event is right only if these are, so its confidence answers for them too.
ASSERTION_ATTRIBUTES = ("polarity", "modality", "experiencer")


def with_attributes(document: Document, encoded: Encoded, resources: Resources) -> Document:
    if not document.events:
        return document
    outputs = resources.model.outputs
    scores = means(encoded.scores[:, : outputs.head], encoded.layout.ranges(document.events))
    columns = {
        (name, value): outputs.attribute_columns[name].start + index
        for name, values in outputs.attributes.items()
        for index, value in enumerate(values)
    }
    for row, evidence in enumerate(attribute_evidence(document) if resources.rules else ()):
        for name, value, weight in evidence:
            if weight and (name, value) in columns:
                scores[row, columns[name, value]] += weight
    chosen: list[dict[str, Any]] = [{} for _ in document.events]
    certainty = np.array([event.confidence for event in document.events])
    for name, values in outputs.attributes.items():
        probabilities = softmax(scores[:, outputs.attribute_columns[name]])
        for attributes, best in zip(chosen, probabilities.argmax(axis=1).tolist(), strict=True):
            attributes[name] = values[best]
        if name in ASSERTION_ATTRIBUTES:
            certainty *= probabilities.max(axis=1)
    events = (
        event.revised(**attributes, confidence=calibrated(raw, resources.model.decoding["confidence"]))
        for event, attributes, raw in zip(document.events, chosen, certainty.tolist(), strict=True)
    )
    return replace(document, events=tuple(events))


def log_odds(probability: float) -> float:
    bounded = min(max(probability, 1e-3), 1 - 1e-3)
    return math.log(bounded / (1 - bounded))


def calibrated(probability: float, line: Sequence[float]) -> float:
    """Platt scaling: `line` is the slope and intercept that were fitted on the development notes."""
    return round(1 / (1 + math.exp(-(line[0] * log_odds(probability) + line[1]))), 3)
