"""Ties each tagged detail to its event, and to the time that dates it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chartline.inference.backend import Floats
from chartline.inference.outputs import FORBIDDEN, Outputs
from chartline.records.document import Document
from chartline.records.mentions import DETAIL_OWNERS, Detail, Event, Time
from chartline.stages.head_inputs import softmax
from chartline.stages.ner.encoding import Encoded, means
from chartline.stages.ner.pointers import KEY_WIDTH, candidates
from chartline.stages.ner.results import with_results, with_values
from chartline.stages.ner.spans import Tagged

# A detail is dropped, or left undated, unless one mention is this likely.
_SURE = 0.5
# A tumour's stage may be given anywhere in its report. A dose or a result stands near its event.
_MOST_CHARACTERS_APART = 300


def with_details(document: Document, encoded: Encoded, tagged: Sequence[Tagged], outputs: Outputs) -> Document:
    if not outputs.predicts("details"):
        return with_results(document, tagged)
    text = document.note.text
    loose = [Detail(kind=kind, begin=begin, end=end, text=text[begin:end], event="") for begin, end, kind in tagged]
    if not loose or not document.events:
        return document
    owners = _probabilities("event", document, loose, document.events, encoded, outputs)
    dates = _probabilities("time", document, loose, document.times, encoded, outputs)
    details = []
    for detail, by_event, by_time in zip(loose, owners, dates, strict=True):
        owner = _owner(detail, by_event, document.events)
        time = next((document.times[index].id for index, likelihood in by_time.items() if likelihood >= _SURE), None)
        if owner:
            details.append(replace(detail, event=owner.id, time=time))
    return with_values(replace(document, details=tuple(details)))


def _owner(detail: Detail, likelihoods: dict[int, float], events: Sequence[Event]) -> Event | None:
    if not likelihoods:
        return None
    best = max(likelihoods, key=likelihoods.__getitem__)
    if DETAIL_OWNERS[detail.kind] == ("problem",):
        # Several mentions name one tumour, and share the probability.
        return events[best]
    near = abs(detail.begin - events[best].end) <= _MOST_CHARACTERS_APART
    return events[best] if near and likelihoods[best] >= _SURE else None


def _probabilities(
    pointer: str,
    document: Document,
    details: Sequence[Detail],
    mentions: Sequence[Event | Time],
    encoded: Encoded,
    outputs: Outputs,
) -> list[dict[int, float]]:
    """For each detail, the probability of each mention that it may point to, by its index."""
    if not mentions:
        return [{} for _ in details]
    found, layout = candidates(document, details, mentions), encoded.layout
    asked = means(encoded.scores[:, outputs.blocks[pointer]], layout.ranges(details))
    keys = means(encoded.scores[:, outputs.blocks["key"]], layout.ranges(mentions))
    scores: Floats = np.einsum("dk,dck->dc", asked[:, :KEY_WIDTH], keys[found.mentions]) / KEY_WIDTH**0.5
    scores += np.take_along_axis(asked[:, KEY_WIDTH:], found.places, axis=1)
    scores[found.mentions < 0] = FORBIDDEN
    # Every detail has an event, but few have a time of their own.
    nothing = np.full((len(details), 1), 0 if pointer == "time" else FORBIDDEN, dtype=np.float32)
    likelihoods = softmax(np.hstack([scores, nothing]))[:, :-1]
    rows = zip(found.mentions.tolist(), likelihoods.tolist(), strict=True)
    return [{index: p for index, p in zip(*row, strict=True) if index >= 0} for row in rows]
