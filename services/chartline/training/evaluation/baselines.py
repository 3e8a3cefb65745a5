"""Simple baselines. Each answers anew one question about the mentions of a document."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from chartline.languages import LANGUAGES
from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import EVENT_ATTRIBUTES, Event, Relation, Span
from chartline.stages.note_context import sentence_index
from chartline.stages.rules.attributes import attribute_votes
from chartline.training.corpora.example import Example
from chartline.vocabulary import Vocabulary

Baseline = Callable[[Document], Document]

_WORD = re.compile(r"[^\W_]+")
_LONGEST_NAME_WORDS = 8


def majority_class(training: Iterable[Example]) -> Baseline:
    """Gives every event the commonest document-time relation of these notes."""
    counts = Counter(event.doc_time_rel for e in training for event in e.document.events if event.doc_time_rel)
    commonest = max(sorted(counts), key=counts.__getitem__, default=None)
    return lambda document: replace(document, events=tuple(replace(e, doc_time_rel=commonest) for e in document.events))


def closest_time(document: Document) -> Document:
    """Each event is contained by the closest time expression in its sentence."""
    times = defaultdict(list)
    for time in document.times:
        times[sentence_index(document, time.begin)].append(time)
    relations = []
    for event in document.events:
        near = [
            (max(t.begin - event.end, event.begin - t.end), t.id) for t in times[sentence_index(document, event.begin)]
        ]
        if near:
            relations.append(Relation("contains", min(near)[1], event.id))
    return replace(document, relations=tuple(relations))


def same_head(document: Document) -> Document:
    """Events with one head word make a chain, and so do people with one last word."""
    chains = defaultdict(list)
    for event in document.events:
        chains["event", fold(document.note.text[event.head.begin : event.head.end])].append(event.id)
    for person in document.people:
        chains["person", fold(person.text.split()[-1])].append(person.id)
    return replace(document, chains=tuple(tuple(chain) for chain in chains.values() if len(chain) > 1))


def cue_rules(document: Document) -> Document:
    """Each attribute has the value that the cues favour most, or else its default."""
    weights: dict[tuple[str, str, str | None], float] = defaultdict(float)
    for vote in attribute_votes(document):
        weights[vote.event, vote.attribute, vote.value] += vote.weight
    events = []
    for event in document.events:
        chosen: dict[str, Any] = {}
        for name, values in EVENT_ATTRIBUTES.items():
            scores = [weights[event.id, name, value] for value in values]
            chosen[name] = values[scores.index(max(scores))]
        events.append(replace(event, **chosen))
    return replace(document, events=tuple(events))


def vocabulary_lookup(vocabulary: Vocabulary) -> Baseline:
    """The events are the vocabulary's names, the longest first, whatever their case and accents."""
    categories = {
        (language, *_WORD.findall(fold(name))): concept.category
        for concept in vocabulary.concepts
        for language in LANGUAGES
        for name in vocabulary.names(concept.key, language)
    }

    def look_up(document: Document) -> Document:
        text = document.note.text
        words = list(_WORD.finditer(fold(text)))
        events: list[Event] = []
        first = 0
        while first < len(words):
            following = [word.group() for word in words[first : first + _LONGEST_NAME_WORDS]]
            names = ((document.language, *following[:length]) for length in range(len(following), 0, -1))
            name = next((name for name in names if name in categories), None)
            stop = first + (len(name) - 1 if name else 1)
            if name:
                begin, end = words[first].start(), words[stop - 1].end()
                span: dict[str, Any] = {"begin": begin, "end": end, "text": text[begin:end], "head": Span(begin, end)}
                events.append(Event(id=f"e{len(events) + 1}", category=categories[name], **span))
            first = stop
        return replace(document, events=tuple(events), relations=(), chains=())

    return look_up
