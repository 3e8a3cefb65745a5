"""The inputs that the three small heads share: a note's mentions, in reading order, as rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chartline.inference.backend import Floats, Ints
from chartline.inference.model import Model
from chartline.records.dates import bounds, calendar_date
from chartline.records.document import Document
from chartline.records.mentions import CATEGORIES, TIME_CLASSES, Event, Mention, Time
from chartline.stages.segmentation.sections import SECTION_NAMES

VECTOR_SCALE = 127
KINDS = (*CATEGORIES, *TIME_CLASSES, "person", "pronoun")
DISTANCE_BUCKETS = 10
_POSITIONS = 6
# How many values each column of `MentionTable.features` takes: kind, section, position in the note,
# sentences since the mention before, and where a time lies against the note's day.
MENTION_FEATURES = (len(KINDS), len(SECTION_NAMES), _POSITIONS, 3, 7)

_DISTANCE_EDGES = np.array([1, 2, 3, 4, 5, 8, 16, 32, 64])
# A long note goes to a head in blocks of mentions, each with some context, so that memory stays bounded.
_BLOCK, _CONTEXT = 512, 32
# A head holds several wide rows for each pair that it is given at once, but reads the mentions again for each request.
_MOST_PAIRS = 4096


@dataclass(frozen=True, slots=True)
class MentionTable:
    mentions: list[Mention]
    kinds: Ints
    sentences: Ints
    # Which section each mention is in, counted through the note.
    sections: Ints
    features: Ints

    @property
    def is_event(self) -> Ints:
        return (self.kinds < len(CATEGORIES)).astype(np.int64)


@dataclass(frozen=True, slots=True)
class Pairs:
    """Rows of the table (earlier, later, then any others that the head reads), sorted by the later; and features."""

    rows: Ints
    features: Ints


def mention_table(document: Document) -> MentionTable:
    mentions = document.mentions
    begins = np.array([mention.begin for mention in mentions], dtype=np.int64)
    kinds = np.array([KINDS.index(kind_of(mention)) for mention in mentions], dtype=np.int64)
    sentences = np.searchsorted([sentence.begin for sentence in document.sentences], begins, "right") - 1
    edges = [edge for section in document.sections for edge in (section.begin, section.end)]
    sections = np.searchsorted(edges, begins, "right")
    names = [0, *(code for section in document.sections for code in (SECTION_NAMES.index(section.name), 0))]
    length = len(document.note.text)
    columns = (
        kinds,
        np.array(names)[sections],
        begins * _POSITIONS // max(length, 600),
        np.minimum(np.diff(sentences, prepend=-2), 2),
        np.array([_tense(mention, document) for mention in mentions], dtype=np.int64),
    )
    return MentionTable(mentions, kinds, sentences, sections, np.stack(columns, axis=1).astype(np.int32))


def kind_of(mention: Mention) -> str:
    if isinstance(mention, Event):
        # To the heads, a user's own category is an event of no stated kind.
        return mention.category if mention.category in CATEGORIES else "occurrence"
    if isinstance(mention, Time):
        return mention.time_class
    return "pronoun" if mention.pronoun else "person"


def distance_bucket(distances: Ints) -> Ints:
    """0, 1, 2, 3, 4, 5-7, 8-15, 16-31, 32-63, 64 and more."""
    return np.searchsorted(_DISTANCE_EDGES, distances, "right")


def score_mentions(model: Model, head: str, document: Document, table: MentionTable) -> Floats:
    """A head's scores for each mention. Blocks; raises OutageError if the model's server is away."""
    vectors, blocks = _vectors(document), list(_blocks(table))
    requests = [{"vectors": vectors[around], "features": table.features[around]} for _, around in blocks]
    outputs = zip(blocks, model.backend.run(head, requests), strict=True)
    return np.concatenate([scores[own.start - around.start :][:_BLOCK] for (own, around), scores in outputs])


def score_pairs(model: Model, head: str, document: Document, table: MentionTable, pairs: Pairs) -> Floats:
    """A head's scores for each pair, of which there is at least one. Blocks and raises like `score_mentions`."""
    vectors = _vectors(document)
    scores: list[Floats] = []
    for own, around in _blocks(table):
        chosen = slice(*np.searchsorted(pairs.rows[:, 1], [own.start, own.stop]))
        if len(rows := pairs.rows[chosen]):
            kept = np.arange(around.start, around.stop)
            if rows.min() < around.start:
                kept = np.union1d(kept, rows)
            inputs = {"vectors": vectors[kept], "features": table.features[kept]}
            renumbered, features = np.searchsorted(kept, rows).astype(np.int32), pairs.features[chosen].astype(np.int32)
            parts = (slice(start, start + _MOST_PAIRS) for start in range(0, len(rows), _MOST_PAIRS))
            requests = [inputs | {"pairs": renumbered[part], "pair_features": features[part]} for part in parts]
            scores += model.backend.run(head, requests)
    return np.concatenate(scores)


def softmax(scores: Floats) -> Floats:
    raised: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    raised /= raised.sum(axis=-1, keepdims=True)
    return raised


def _blocks(table: MentionTable) -> Iterator[tuple[slice, slice]]:
    count = len(table.mentions)
    for start in range(0, count, _BLOCK):
        stop = min(count, start + _BLOCK)
        yield slice(start, stop), slice(max(0, start - _CONTEXT), min(count, stop + _CONTEXT))


def _vectors(document: Document) -> Ints:
    if document.vectors is None:
        raise ValueError("the document has no vectors: run the stage through `run_stage`")
    buffers = (document.vectors.mentions, document.vectors.gaps)
    return np.hstack([np.frombuffer(rows, dtype=np.int8).reshape(-1, document.vectors.width) for rows in buffers])


def _tense(mention: Mention, document: Document) -> int:
    value = calendar_date(mention.value) if isinstance(mention, Time) else None
    if value is None:
        return 0
    (first, last), today = bounds(value), document.note.day
    if first > today:
        return 1
    if last >= today:
        return 2 if first == last else 3
    days_ago = (today - last).days
    if days_ago < 21:
        return 4
    return 5 if days_ago < 300 else 6
