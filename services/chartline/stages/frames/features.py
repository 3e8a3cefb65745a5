"""A report as the frames network reads it, and the meaning of each column that the network gives back."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from chartline.inference.backend import Floats, Ints
from chartline.inference.outputs import FORBIDDEN
from chartline.inference.windows import Window, cut_windows, piece_starts
from chartline.inference.words import CASINGS, LINE_BREAK, SPACINGS, Words, WordSplitter
from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.stages.frames.lexicon import Terms, label_terms
from chartline.stages.frames.positions import PAIR_BUCKETS, SCOPE_BUCKETS
from chartline.stages.frames.schema import Schema

OUTSIDE, BEGIN, INSIDE, LAST, UNIT = range(5)
TAGS = 5
# Among a word's features, those that come from the lexicon.
LEXICON_FEATURES = slice(0, 3)

_VECTOR_WIDTH = 32
_LONGEST_NUMBER = 4


class Columns:
    """All that has parameters is computed word by word in one graph. What follows it is pooling and dot products."""

    def __init__(self, schema: Schema) -> None:
        self.types, self.labels = list(schema.mentions), list(schema.labels)
        self.type_of_label = np.array([self.types.index(schema.labels[label]) for label in self.labels])
        self.is_trigger = np.array([schema.kind(label).trigger is not None for label in self.labels])
        self.compatible = np.array([[schema.compatible(a, b) for b in self.labels] for a in self.labels])
        classes = [[name, *stated.items()] for name, stated in schema.combinations]
        parts: list[Any] = list(dict.fromkeys(part for parts in classes for part in parts))
        # A class's score is the sum of those of its type and of its fields' settings.
        self.class_parts = np.array([[part in own for own in classes] for part in parts], dtype=np.float32)
        pair, scope = _VECTOR_WIDTH + sum(PAIR_BUCKETS), _VECTOR_WIDTH + sum(SCOPE_BUCKETS)
        widths = [len(self.types) * TAGS, len(self.labels), len(parts), pair, pair, scope, scope, *[_VECTOR_WIDTH] * 2]
        slices = [slice(stop - width, stop) for width, stop in zip(widths, accumulate(widths), strict=True)]
        self.tags, self.label_scores, self.part_scores, self.source, self.target = slices[:5]
        self.start_query, self.end_query, self.start_key, self.end_key = slices[5:]
        self.count, self.vector_width = sum(widths), _VECTOR_WIDTH

    @property
    def forbidden_transitions(self) -> Floats:
        """For each mention type: a mention that has begun goes on, and no other does."""
        allowed = np.equal.outer(np.isin(range(TAGS), (BEGIN, INSIDE)), np.isin(range(TAGS), (INSIDE, LAST)))
        return np.tile(np.where(allowed, 0, FORBIDDEN).astype(np.float32), (len(self.types), 1, 1))


@dataclass(frozen=True, slots=True)
class Features:
    words: Words
    sentence_starts: Ints
    # Each word's sentence and line, counted from the start.
    sentences: Ints
    lines: Ints
    windows: list[Window]
    features: Ints

    def inputs(self, length: int | None = None) -> dict[str, Any]:
        """The graph's inputs. `word_pieces` are positions among all windows laid end to end, padded with -1."""
        length = length or max(len(window.rows) for window in self.windows)
        places = np.concatenate([w.own + i * length for i, w in enumerate(self.windows)])
        starts = piece_starts(self.words)
        pieces = starts[:-1, None] + np.arange(np.diff(starts).max())
        return {
            "windows": np.stack([window.padded(length)[:, 0] for window in self.windows]),
            "word_pieces": np.where(pieces < starts[1:, None], places.take(pieces, mode="clip"), -1).astype(np.int32),
            "word_features": self.features.astype(np.int32),
        }


class FeatureReader:
    def __init__(self, schema: Schema, splitter: WordSplitter, encoder: Any) -> None:
        self.terms = label_terms(schema)
        self._cues = Terms(schema.cues.items())
        self._splitter, self._window = splitter, encoder["window"]
        self._special_ids = (encoder["start_id"], encoder["end_id"])
        types = list(schema.mentions)
        self._term_ids = {
            label: (1 + index, 1 + types.index(kind)) for index, (label, kind) in enumerate(schema.labels.items())
        }
        self._cue_ids = {name: 1 + index for index, name in enumerate(schema.cues)}
        cues = [1 + len(schema.cues)] * 4
        self.feature_sizes = (1 + len(schema.labels), 1 + len(types), TAGS, *cues, SPACINGS, CASINGS, 4, 4, 6)

    def read(self, document: Document) -> Features:
        """The document has been segmented, and has at least one word."""
        text = document.note.text
        words = self._splitter.split(text)
        folded = [fold(text[begin:end]) for begin, end in zip(words.begins.tolist(), words.ends.tolist(), strict=True)]
        opens = np.zeros(len(words) + 1, dtype=np.bool_)
        opens[[0, *words.begins.searchsorted([sentence.begin for sentence in document.sentences])]] = True
        opens = opens[:-1]
        lexicon = np.zeros((len(words), 3), dtype=np.int64)
        for first, stop, label in self.terms.find(folded):
            lexicon[first:stop, :2] = self._term_ids[label]
            lexicon[first:stop, 2] = span_tags(stop - first)
            opens[first + 1 : stop] = False
        starts, sentences = np.flatnonzero(opens), opens.cumsum()
        edges = np.zeros(len(words), dtype=np.int64)
        edges[0], edges[-1] = 1, edges[-1] + 2
        numbers = [_number_shape(word) for word in folded]
        features = np.column_stack(
            [
                lexicon,
                *self._cue_features(folded, sentences),
                words.spacings,
                words.casings,
                opens + 2 * np.append(opens[1:], True),
                edges,
                numbers,
            ]
        )
        windows = cut_windows(words, starts, np.zeros_like(sentences), self._window, self._special_ids)
        return Features(words, starts, sentences, (words.spacings >= LINE_BREAK).cumsum(), windows, features)

    def _cue_features(self, folded: list[str], sentences: Ints) -> list[Ints]:
        """The cue that a word is part of, the last and the next cue in its sentence, and the last in the one before."""
        cues, at = np.zeros(len(folded), dtype=np.int64), np.arange(len(folded))
        for first, stop, name in self._cues.find(folded):
            cues[first:stop] = self._cue_ids[name]
        last = np.maximum.accumulate(np.where(cues > 0, at, 0))
        following = np.minimum.accumulate(np.where(cues > 0, at, at[-1])[::-1])[::-1]
        return [
            cues,
            np.where(sentences[last] == sentences, cues[last], 0),
            np.where(sentences[following] == sentences, cues[following], 0),
            np.where(sentences[last] == sentences - 1, cues[last], 0),
        ]


def _number_shape(word: str) -> int:
    """0 for an ordinary word, 1 for a colon, and from 2 up for a number, by its length."""
    if word.isdecimal():
        return 1 + min(len(word), _LONGEST_NUMBER)
    return 1 if word == ":" else 0


def span_tags(length: int) -> list[int]:
    return [UNIT] if length == 1 else [BEGIN, *[INSIDE] * (length - 2), LAST]


def unfinished(word_count: int, sentence_starts: Ints) -> Floats:
    """To add to tag scores, so that no mention is left open at the end of a sentence."""
    scores = np.zeros((word_count, 1, TAGS), dtype=np.float32)
    scores[sentence_starts - 1, :, BEGIN : INSIDE + 1] = FORBIDDEN
    return scores
