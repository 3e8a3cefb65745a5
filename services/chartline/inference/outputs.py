"""The meaning of each column of the encoder's output. A bundle's manifest fixes the labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from chartline.inference.backend import Floats

FORBIDDEN = -1e4


class Outputs:
    """Tag scores for each layer, then attribute scores, a head-word score, and the vector for the later stages.

    A layer's tags are outside (0), then begin and inside for each of its labels. Layers are padded to one
    number of tags so that they decode together.
    """

    def __init__(self, labels: Mapping[str, Any]) -> None:
        self.layers: dict[str, list[str]] = dict(labels["layers"])
        self.attributes: dict[str, list[str | None]] = dict(labels["attributes"])
        self.tag_count = 1 + 2 * max(map(len, self.layers.values()))
        self.tags = slice(0, len(self.layers) * self.tag_count)
        column = self.tags.stop
        self.attribute_columns: dict[str, slice] = {}
        for name, values in self.attributes.items():
            self.attribute_columns[name] = slice(column, column + len(values))
            column += len(values)
        self.head = column
        self.vector_width: int = labels["vector_width"]
        self.vector = slice(column + 1, column + 1 + self.vector_width)
        # The coreference head's variants, and the tasks that no training note had labels for.
        self.coreference: list[str] = labels.get("coreference", [])
        self.untrained: list[str] = labels.get("untrained", [])

    @property
    def forbidden_transitions(self) -> Floats:
        """FORBIDDEN where an inside tag does not follow its own label, or a tag is only padding; else 0."""
        scores = np.full((len(self.layers), self.tag_count, self.tag_count), FORBIDDEN, dtype=np.float32)
        for layer, labels in enumerate(self.layers.values()):
            scores[layer, :, 0] = 0
            for begin in range(1, 2 * len(labels), 2):
                scores[layer, :, begin] = 0
                scores[layer, begin : begin + 2, begin + 1] = 0
        return scores
