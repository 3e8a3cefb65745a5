"""Runs the encoder once over each note, and keeps what the later stages need of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from chartline.inference.backend import Floats
from chartline.inference.model import Model
from chartline.inference.windows import piece_starts
from chartline.records.document import Document, Vectors
from chartline.stages.head_inputs import VECTOR_SCALE
from chartline.stages.ner.layout import Layout, gap_ranges, lay_out


@dataclass(frozen=True, slots=True)
class Encoded:
    layout: Layout
    # The encoder's output for each word: the mean over its pieces.
    scores: Floats


def encode(documents: Sequence[Document], model: Model) -> list[Encoded]:
    layouts = [lay_out(document, model.splitter) for document in documents]
    windows = [layout.windows(model.longest_window, model.special_ids) for layout in layouts]
    outputs = iter(model.encode([window for own in windows for window in own]))
    encoded = []
    for layout, own in zip(layouts, windows, strict=True):
        scores = np.zeros((0, model.outputs.vector.stop), dtype=np.float32)
        if own:
            starts = piece_starts(layout.words)
            scores = np.add.reduceat(np.concatenate(list(islice(outputs, len(own)))), starts[:-1])
            scores /= np.diff(starts)[:, None].astype(np.float32)
        encoded.append(Encoded(layout, scores))
    return encoded


def with_vectors(document: Document, encoded: Encoded, model: Model) -> Document:
    """Each mention's vector is the mean of its words; that of the gap before it is their maximum."""
    words, width = encoded.scores[:, model.outputs.vector], model.outputs.vector_width
    ranges = encoded.layout.ranges(document.mentions)
    mentions, gaps = np.zeros((2, len(ranges), width), dtype=np.float32)
    for row, (first, stop) in enumerate(ranges.tolist()):
        mentions[row] = words[first:stop].sum(axis=0) / max(1, stop - first)
    for row, (first, stop) in enumerate(gap_ranges(ranges).tolist()):
        if first < stop:
            gaps[row] = words[first:stop].max(axis=0)
    packed = (np.rint(rows * VECTOR_SCALE).astype(np.int8).tobytes() for rows in (mentions, gaps))
    return replace(document, bundle=model.hash, vectors=Vectors(width, *packed))
