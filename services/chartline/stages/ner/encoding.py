"""Runs the encoder once over each note, and keeps what the later stages need of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from chartline.inference.backend import Floats, Ints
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
            scores = means(np.concatenate(list(islice(outputs, len(own)))), np.stack([starts[:-1], starts[1:]], axis=1))
        encoded.append(Encoded(layout, scores))
    return encoded


def with_vectors(document: Document, encoded: Encoded, model: Model) -> Document:
    """Each mention's vector is the mean of its words; that of the gap before it is their maximum."""
    words, width = encoded.scores[:, model.outputs.vector], model.outputs.vector_width
    ranges = encoded.layout.ranges(document.mentions)
    mentions, gaps = means(words, ranges), _pooled(np.maximum, words, gap_ranges(ranges))
    packed = (np.rint(rows * VECTOR_SCALE).astype(np.int8).tobytes() for rows in (mentions, gaps))
    return replace(document, bundle=model.hash, vectors=Vectors(width, *packed))


def means(rows: Floats, ranges: Ints) -> Floats:
    """The mean of each range of rows. That of an empty range is 0."""
    total = _pooled(np.add, rows, ranges)
    total /= np.maximum(1, np.diff(ranges)).astype(np.float32)
    return total


def _pooled(join: np.ufunc, rows: Floats, ranges: Ints) -> Floats:
    """Ranges are many and short, so each step takes one more row of them all."""
    pooled = np.zeros((len(ranges), rows.shape[1]), dtype=np.float32)
    first, lengths = ranges[:, 0], ranges[:, 1] - ranges[:, 0]
    going = np.flatnonzero(lengths > 0)
    pooled[going] = rows[first[going]]
    for step in range(1, lengths.max(initial=0)):
        going = going[lengths[going] > step]
        pooled[going] = join(pooled[going], rows[first[going] + step])
    return pooled
