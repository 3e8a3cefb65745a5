"""Turns the tagger's scores into spans of text."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from chartline.inference.backend import Floats
from chartline.inference.model import Model
from chartline.records.document import Document
from chartline.records.mentions import Event, Span, Time
from chartline.stages.head_inputs import softmax
from chartline.stages.ner.encoding import Encoded
from chartline.stages.ner.viterbi import best_tags, tagged_spans
from chartline.stages.resources import Resources

Tagged = tuple[int, int, str]


def tagged_layers(encoded: Encoded, model: Model) -> dict[str, list[Tagged]]:
    """The (begin, end, label) of each span, by tag layer."""
    layout, words = encoded.layout, encoded.layout.words
    scores = _tag_scores(encoded, model).copy()
    scores[:, list(model.outputs.layers).index("events"), 0] -= model.decoding.get("event_bias", 0.0)
    tags = best_tags(scores, model.transitions, layout.sentence_starts, layout.sentence_lengths)
    return {
        layer: [
            (int(words.begins[first]), int(words.ends[stop - 1]), labels[label])
            for first, stop, label in tagged_spans(tags[:, index])
        ]
        for index, (layer, labels) in enumerate(model.outputs.layers.items())
    }


def as_tagged(times: Sequence[Time], tagged: Sequence[Tagged], text: str) -> tuple[Time, ...]:
    """The tagger's spans with the grammar's values, for a corpus that cuts time expressions its own way."""
    cut = []
    for number, (begin, end, time_class) in enumerate(tagged, 1):
        place: dict[str, Any] = {"id": f"t{number}", "begin": begin, "end": end, "text": text[begin:end]}
        first = bisect_right(times, begin, key=lambda time: time.end)
        read = first < len(times) and times[first].begin < end
        cut.append(replace(times[first], **place) if read else Time(time_class=time_class, **place))
    return tuple(cut)


def event_spans(
    document: Document, encoded: Encoded, tagged: Sequence[Tagged], resources: Resources
) -> tuple[Event, ...]:
    """Events with their span, head and category. `confidence` is, for now, the tagger's alone."""
    outputs, words, text = resources.model.outputs, encoded.layout.words, document.note.text
    categories = outputs.layers["events"]
    tag_probabilities = softmax(_tag_scores(encoded, resources.model)[:, list(outputs.layers).index("events")])
    events: list[Event] = []
    begins, ends, head_scores = words.begins.tolist(), words.ends.tolist(), encoded.scores[:, outputs.head].tolist()
    for begin, end, category in tagged:
        inside = range(bisect_right(ends, begin), bisect_left(begins, end))
        candidates = [word for word in inside if text[begins[word]].isalpha()]
        if not candidates:
            continue
        head = max(candidates, key=head_scores.__getitem__)
        tag = 1 + 2 * categories.index(category)
        events.append(
            Event(
                id=f"e{len(events) + 1}",
                begin=begin,
                end=end,
                text=text[begin:end],
                head=Span(begins[head], ends[head]),
                category=category,
                confidence=float(tag_probabilities[head, tag] + tag_probabilities[head, tag + 1]),
            )
        )
    return tuple(events)


def _tag_scores(encoded: Encoded, model: Model) -> Floats:
    return encoded.scores[:, model.outputs.tags].reshape(-1, len(model.outputs.layers), model.outputs.tag_count)
