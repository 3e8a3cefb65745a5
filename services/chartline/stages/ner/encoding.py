"""Runs the encoder once over each note, and keeps what the later stages need of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from chartline.inference.backend import Floats, Ints
from chartline.inference.model import Model
from chartline.inference.windows import Window, piece_starts
from chartline.records.document import Document, Vectors
from chartline.stages.head_inputs import VECTOR_SCALE
from chartline.stages.ner.layout import Layout, gap_ranges, lay_out
from chartline.stages.ner.viterbi import best_tags

Halves = NDArray[np.float16]

# The outputs of this many windows are held at once, which bounds the memory of a long note.
_WINDOWS_AT_ONCE = 48


@dataclass(frozen=True, slots=True)
class Encoded:
    layout: Layout
    # The encoder's output for each word: the mean over its pieces. It is most of a long note's memory, so it is narrow.
    scores: Halves
    # Each word's best tag, by layer.
    tags: Mapping[str, Ints]


@dataclass(frozen=True, slots=True)
class _Passage:
    """A window, each word's range of its own pieces, and the rows of all the notes' words that it gives."""

    window: Window
    words: Ints
    places: list[slice]


def encode(documents: Sequence[Document], model: Model) -> list[Encoded]:
    """A window that these notes repeat is encoded once. Nothing is kept for the next call, so none outlives erasure."""
    if not documents:
        return []
    layouts = [lay_out(document, model.splitter) for document in documents]
    edges = np.cumsum([0, *(len(layout.words) for layout in layouts)]).tolist()
    scores = np.empty((edges[-1], len(model.used_columns)), dtype=np.float16)
    passages = _passages(layouts, edges, model)
    for at in range(0, len(passages), _WINDOWS_AT_ONCE):
        some = passages[at : at + _WINDOWS_AT_ONCE]
        for passage, pieces in zip(some, model.encode([passage.window for passage in some]), strict=True):
            words = means(pieces, passage.words).take(model.used_columns, axis=1).astype(np.float16)
            for place in passage.places:
                scores[place] = words
    starts = np.concatenate([layout.sentence_starts + edge for layout, edge in zip(layouts, edges, strict=False)])
    lengths = np.concatenate([layout.sentence_lengths for layout in layouts])
    tags = {layer: _tags(layer, scores, starts, lengths, model) for layer in model.outputs.layers}
    return [
        Encoded(layout, scores[first:stop], {layer: own[first:stop] for layer, own in tags.items()})
        for layout, (first, stop) in zip(layouts, pairwise(edges), strict=True)
    ]


def _passages(layouts: Sequence[Layout], edges: Sequence[int], model: Model) -> list[_Passage]:
    """The distinct ones, by length, so that those which run together can share requests."""
    passages: dict[bytes, _Passage] = {}
    for layout, edge in zip(layouts, edges, strict=False):
        starts, first = piece_starts(layout.words), 0
        for window in layout.windows(model.longest_window, model.special_ids):
            stop = int(starts.searchsorted(starts[first] + len(window.own)))
            words = np.stack([starts[first:stop], starts[first + 1 : stop + 1]], axis=1) - starts[first]
            passages.setdefault(window.key, _Passage(window, words, [])).places.append(slice(edge + first, edge + stop))
            first = stop
    return sorted(passages.values(), key=lambda passage: -passage.window.bucket)


def _tags(layer: str, scores: Halves, starts: Ints, lengths: Ints, model: Model) -> Ints:
    """A layer is decoded for all notes together, since a step costs much the same for few sentences as for many."""
    count = 1 + 2 * len(model.outputs.layers[layer])
    own = scores[:, None, model.outputs.tag_columns[layer]].astype(np.float32)
    if layer == "events":
        own[:, 0, 0] -= model.decoding.get("event_bias", 0.0)
    transitions = model.transitions[None, list(model.outputs.layers).index(layer), :count, :count]
    return best_tags(own, transitions, starts, lengths)[:, 0]


def with_vectors(document: Document, encoded: Encoded, model: Model) -> Document:
    """Each mention's vector is the mean of its words; that of the gap before it is their maximum."""
    words, width = encoded.scores[:, model.outputs.vector], model.outputs.vector_width
    ranges = encoded.layout.ranges(document.mentions)
    mentions, gaps = _packed(means(words, ranges)), _packed(_pooled(np.maximum, words, gap_ranges(ranges)))
    return replace(document, bundle=model.hash, vectors=Vectors(width, mentions, gaps))


def _packed(rows: Floats) -> bytes:
    rows *= VECTOR_SCALE
    return np.rint(rows, out=rows).astype(np.int8).tobytes()


def means(rows: Floats | Halves, ranges: Ints) -> Floats:
    """The mean of each range of rows. That of an empty range is 0."""
    total = _pooled(np.add, rows, ranges)
    total /= np.maximum(1, np.diff(ranges)).astype(np.float32)
    return total


def _pooled(join: np.ufunc, rows: Floats | Halves, ranges: Ints) -> Floats:
    """Ranges are many and short, so each step takes one more row of them all."""
    pooled = np.zeros((len(ranges), rows.shape[1]), dtype=np.float32)
    first, lengths = ranges[:, 0], ranges[:, 1] - ranges[:, 0]
    going = np.flatnonzero(lengths > 0)
    pooled[going] = rows[first[going]]
    for step in range(1, lengths.max(initial=0)):
        going = going[lengths[going] > step]
        pooled[going] = join(pooled[going], rows[first[going] + step])
    return pooled
