"""The feature-based system of Tourille (2018, ch. 3): linear SVMs for the document-time relation and containment.

Word endings stand in for its part-of-speech tags and verb tenses, since Chartline has no tagger.
"""

import random
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sklearn.feature_extraction import FeatureHasher
from sklearn.svm import LinearSVC

from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event, Person, Relation
from chartline.stages.head_inputs import kind_of
from chartline.stages.note_context import section_at, sentence_index
from chartline.stages.segmentation.stage import segment
from chartline.training.corpora.example import Example
from chartline.training.evaluation.baselines import Baseline
from chartline.training.evaluation.closure import closure

Features = list[str]

_WINDOW, _SENTENCES_APART, _MENTIONS_APART, _WORDS_BETWEEN = 4, 3, 16, 12
# Nearly all pairs across sentences have no link, so only a share of those is learnt from.
_KEPT_NEGATIVES = 0.3
_TOKEN = re.compile(r"\w+|[^\w\s]|\n")
_HASHER = FeatureHasher(2**19, input_type="string", alternate_sign=False)


class _Classifier:
    def __init__(self, rows: Sequence[tuple[Features, str]]) -> None:
        labels = [label for _, label in rows]
        self._only = labels[0] if labels else ""
        self._svm: Any = None
        if len(set(labels)) > 1:
            self._svm = LinearSVC(C=0.05, random_state=0).fit(_HASHER.transform(row for row, _ in rows), labels)
            self._svm.sparsify()

    def predict(self, rows: Sequence[Features]) -> list[str]:
        if self._svm is None or not rows:
            return [self._only] * len(rows)
        return [str(label) for label in self._svm.predict(_HASHER.transform(rows))]


class _Described:
    """The events and times of a segmented note, and their features. No label of theirs is read but the kind."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.mentions = [mention for mention in document.mentions if not isinstance(mention, Person)]
        tokens = list(_TOKEN.finditer(re.sub(r"[0-9]", "0", fold(document.note.text))))
        begins, self.words = [token.start() for token in tokens], [token.group() for token in tokens]
        self.ranges = [(bisect_left(begins, m.begin), bisect_left(begins, m.end)) for m in self.mentions]
        self.sentences = [sentence_index(document, mention.begin) for mention in self.mentions]
        self.sections = [section_at(document, mention.begin) for mention in self.mentions]
        self.kinds = [kind_of(mention) for mention in self.mentions]
        self.own = [list(self._own(row)) for row in range(len(self.mentions))]
        self.features = [[*own, *self._context(row, begins)] for row, own in enumerate(self.own)]

    def _own(self, row: int) -> Iterator[str]:
        first, stop = self.ranges[row]
        yield f"kind {self.kinds[row]}"
        yield from (f"word {word}" for word in self.words[first:stop])
        yield from (f"ending {word[-3:]}" for word in self.words[first:stop])
        yield from (f"left{n} {self.words[max(0, first - n) : first]}" for n in (1, 2))
        yield f"right1 {self.words[stop : stop + 1]}"

    def _context(self, row: int, begins: list[int]) -> Iterator[str]:
        (first, stop), sentence = self.ranges[row], self.document.sentences[self.sentences[row]]
        yield f"section {self.sections[row]}"
        yield f"position {10 * first // max(1, len(self.words))}"
        yield f"first in sentence {row == 0 or self.sentences[row - 1] != self.sentences[row]}"
        yield from (f"left {word}" for word in self.words[max(0, first - _WINDOW) : first])
        yield from (f"right {word}" for word in self.words[stop : stop + _WINDOW])
        around = self.words[bisect_left(begins, sentence.begin) : bisect_left(begins, sentence.end)]
        yield from {f"sentence {word}" for word in around} | {f"sentence ending {word[-2:]}" for word in around}
        yield from {f"beside {k}" for k, s in zip(self.kinds, self.sentences, strict=True) if s == self.sentences[row]}

    def pairs(self) -> Iterator[tuple[int, int]]:
        for first in range(len(self.mentions)):
            for second in range(first + 1, min(len(self.mentions), first + _MENTIONS_APART + 1)):
                near = self.sentences[second] - self.sentences[first] < _SENTENCES_APART
                if near and self.sections[first] == self.sections[second]:
                    yield first, second

    def pair_features(self, first: int, second: int, containers: Sequence[str]) -> Features:
        between = self.words[self.ranges[first][1] : self.ranges[second][0]]
        kinds, roles = f"{self.kinds[first]} {self.kinds[second]}", f"{containers[first]} {containers[second]}"
        inner = f"{'container' in containers[first + 1 : second]}"
        times_between = sum(not isinstance(m, Event) for m in self.mentions[first + 1 : second])
        structure = (
            f"mentions apart {min(second - first, 6)}",
            f"words apart {len(between).bit_length()}",
            f"sentences apart {self.sentences[second] - self.sentences[first]}",
            f"times between {min(times_between, 2)}",
            f"container between {inner}",
        )
        edges = (
            between
            if len(between) <= _WORDS_BETWEEN
            else between[: _WORDS_BETWEEN // 2] + between[-_WORDS_BETWEEN // 2 :]
        )
        return [
            *(f"{given} {fact}" for given in (kinds, roles) for fact in ("", *structure)),
            *(f"first {feature}" for feature in self.own[first]),
            *(f"second {feature}" for feature in self.own[second]),
            *{f"between {word}" for word in edges},
            f"path {between if len(between) <= _WINDOW else ''}",
        ]


class _System:
    """The classifiers of one language."""

    def __init__(self, training: Sequence[Example]) -> None:
        notes = [(example.layers, _Described(segment([example.document])[0])) for example in training]
        events = (
            (row, m) for layers, n in notes if "dct" in layers for row, m in zip(n.features, n.mentions, strict=True)
        )
        self._relation = _Classifier(
            [(row, m.doc_time_rel) for row, m in events if isinstance(m, Event) and m.doc_time_rel]
        )
        linked = [note for layers, note in notes if "containment" in layers]
        self._container = _container_classifier(linked)
        # The pair classifiers must learn how far to trust it, so they see its answers on notes that it has not seen.
        halves = [_container_classifier(linked[1 - half :: 2]) for half in (0, 1)]
        rows: dict[bool, list[tuple[Features, str]]] = {True: [], False: []}
        chance = random.Random(0)
        for index, note in enumerate(linked):
            containers, links = halves[index % 2].predict(note.features), _contains(note.document)
            implied = closure(links) - links
            for first, second in note.pairs():
                pair, within = (
                    (note.mentions[first].id, note.mentions[second].id),
                    note.sentences[first] == note.sentences[second],
                )
                label = "none"
                if pair in links:
                    label = "contains"
                elif pair[::-1] in links:
                    label = "is-contained"
                if label != "none" or (
                    implied.isdisjoint((pair, pair[::-1])) and (within or chance.random() < _KEPT_NEGATIVES)
                ):
                    rows[within].append((note.pair_features(first, second, containers), label))
        self._pairs = {within: _Classifier(own) for within, own in rows.items()}

    def annotate(self, document: Document) -> Document:
        note = _Described(document)
        answers = dict(zip((m.id for m in note.mentions), self._relation.predict(note.features), strict=True))
        containers, relations = self._container.predict(note.features), []
        for within, classifier in self._pairs.items():
            pairs = [(a, b) for a, b in note.pairs() if (note.sentences[a] == note.sentences[b]) == within]
            labels = classifier.predict([note.pair_features(a, b, containers) for a, b in pairs])
            for pair, label in zip(pairs, labels, strict=True):
                if label in ("contains", "is-contained"):
                    ids = [note.mentions[row].id for row in pair]
                    relations.append(Relation("contains", *(ids if label == "contains" else ids[::-1])))
        events = tuple(replace(event, doc_time_rel=answers[event.id] or None) for event in document.events)
        return replace(document, events=events, relations=tuple(relations))


def _contains(document: Document) -> set[tuple[str, str]]:
    return {(relation.source, relation.target) for relation in document.relations if relation.type == "contains"}


def _container_classifier(notes: Sequence[_Described]) -> _Classifier:
    rows: list[tuple[Features, str]] = []
    for note in notes:
        containers = {source for source, _ in _contains(note.document)}
        rows += zip(note.features, ("container" if m.id in containers else "other" for m in note.mentions), strict=True)
    return _Classifier(rows)


def trained_svms(training: Sequence[Example]) -> Baseline:
    """One system for each language, which learns when first called: from all the notes if none is in its language."""
    systems: dict[str | None, _System] = {}

    def annotate(document: Document) -> Document:
        if (language := document.language) not in systems:
            systems[language] = _System([e for e in training if e.document.language == language] or training)
        return systems[language].annotate(document)

    return annotate
