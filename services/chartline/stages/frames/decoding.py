"""From the network's scores for each word to mentions, and from those to classified frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from chartline.inference.backend import Floats
from chartline.stages.frames.cliques import all_cliques
from chartline.stages.frames.features import BEGIN, LAST, OUTSIDE, TAGS, UNIT, Columns, Features, unfinished
from chartline.stages.frames.lexicon import Terms
from chartline.stages.frames.positions import Placed
from chartline.stages.frames.relations import Links
from chartline.stages.frames.schema import Schema, Stated, Value
from chartline.stages.ner.viterbi import best_tags

# A value that no mention states is given only if it is this likely.
_SURE_ENOUGH = 0.6


@dataclass(frozen=True, slots=True)
class Labelled:
    """A mention, by its characters."""

    begin: int
    end: int
    label: str


@dataclass(frozen=True, slots=True)
class Clique:
    type: str
    # Indices of mentions, the trigger first.
    members: tuple[int, ...]
    stated: Stated
    # Only labelled reports have it.
    object: str = ""


def place(mentions: Sequence[Labelled], reading: Features, columns: Columns) -> Placed:
    ranges = np.array([reading.words.covering(m.begin, m.end) for m in mentions], dtype=np.int64).reshape(-1, 2)
    labels = np.array([columns.labels.index(mention.label) for mention in mentions], dtype=np.int64)
    kinds = labels, columns.type_of_label[labels], columns.is_trigger[labels].astype(np.int64)
    return Placed(ranges[:, 0], ranges[:, 1], *kinds, reading.sentences, reading.lines)


def find_mentions(
    outputs: Floats, reading: Features, text: str, columns: Columns, transitions: Floats, terms: Terms
) -> list[Labelled]:
    """In reading order. Where two types claim a word, the mention with the higher score keeps it."""
    starts = reading.sentence_starts
    scores = outputs[:, columns.tags].reshape(len(outputs), -1, TAGS) + unfinished(len(outputs), starts)
    tags = best_tags(scores, transitions, starts, np.diff(starts, append=len(outputs)))
    gains = np.take_along_axis(scores, tags[..., None], 2)[..., 0] - scores[..., OUTSIDE]
    spans = []
    for kind in range(len(columns.types)):
        firsts, lasts = (np.flatnonzero(np.isin(tags[:, kind], (tag, UNIT))).tolist() for tag in (BEGIN, LAST))
        spans += [(-gains[a : b + 1, kind].sum(), a, b + 1, kind) for a, b in zip(firsts, lasts, strict=True)]
    taken, mentions = np.zeros(len(outputs), dtype=np.bool_), []
    for _, first, stop, kind in sorted(spans):
        if taken[first:stop].any():
            continue
        taken[first:stop] = True
        begin, end = int(reading.words.begins[first]), int(reading.words.ends[stop - 1])
        legal = np.flatnonzero(columns.type_of_label == kind)
        label = terms.name_of(text[begin:end])
        if label is None or columns.labels.index(label) not in legal:
            label = columns.labels[legal[outputs[first:stop, columns.label_scores].max(axis=0)[legal].argmax()]]
        mentions.append(Labelled(begin, end, label))
    return sorted(mentions, key=lambda mention: mention.begin)


def find_cliques(links: Links, placed: Placed) -> list[tuple[int, ...]]:
    """Raises TooIntricateError. A link to a trigger needs R > 0; one between attributes, only the links' floor."""
    neighbours = [
        {other for other, score in scores.items() if score > 0 or not (placed.triggers[own] or placed.triggers[other])}
        for own, scores in enumerate(links.scores)
    ]
    return all_cliques(np.flatnonzero(placed.triggers).tolist(), neighbours)


def stated_by(labels: Sequence[str], schema: Schema) -> dict[str, tuple[Value, ...]]:
    return {key: values for label in labels for key, values in schema.stated[label].items()}


def agreeing_classes(labels: Sequence[str], schema: Schema) -> NDArray[np.bool_]:
    """Which of the schema's combinations a frame with these mentions, the trigger first, can be."""
    frame_type, stated = schema.kind(labels[0]).trigger, stated_by(labels, schema)
    return np.array(
        [
            name == frame_type
            and all(stated.get(key, values) == values for key, values in setting.items())
            and schema.is_legal(name, {**stated, **setting})
            for name, setting in schema.combinations
        ]
    )


def classify(
    members: tuple[int, ...], outputs: Floats, placed: Placed, columns: Columns, schema: Schema
) -> Clique | None:
    """Fills the fields that no mention states. None if no legal frame holds all the mentions."""
    labels = [columns.labels[label] for label in placed.labels[list(members)]]
    legal = np.flatnonzero(agreeing_classes(labels, schema))
    if not len(legal):
        return None
    words = np.concatenate([np.arange(placed.firsts[member], placed.stops[member]) for member in members])
    scores = (outputs[words, columns.part_scores].max(axis=0) @ columns.class_parts)[legal]
    likelihoods = np.exp(scores - np.logaddexp.reduce(scores))
    frame_type, best = schema.combinations[legal[scores.argmax()]]
    stated = stated_by(labels, schema)
    for key, values in best.items():
        likelihood = likelihoods[[schema.combinations[index][1][key] == values for index in legal]].sum()
        stated[key] = values if likelihood >= _SURE_ENOUGH or schema.fields[key].default is not None else ()
    return Clique(frame_type, members, stated)


def inherit(cliques: Sequence[Clique], schema: Schema) -> list[Clique]:
    """Fills unknown fields from the report's own frames of another type: a score takes the sides examined."""
    offered: dict[str, tuple[Value, ...]] = {}
    for name, frame_type in schema.frames.items():
        if rule := frame_type.inherit:
            sources = (c for c in cliques if c.type == rule.source and has_defaults(c.stated, schema))
            values = {value for source in sources for value in source.stated.get(rule.field, ())}
            if rule.several or len(values) == 1:
                offered[name] = tuple(value for value in schema.fields[rule.field].values if value in values)
    filled = []
    for clique in cliques:
        rule, stated = schema.frames[clique.type].inherit, clique.stated
        if rule and not stated.get(rule.field) and has_defaults(stated, schema):
            stated = {**stated, rule.field: offered.get(clique.type, ())}
        filled.append(Clique(clique.type, clique.members, stated, clique.object))
    return filled


def has_defaults(stated: Stated, schema: Schema) -> bool:
    return all(schema.fields[key].default in (None, *values) for key, values in stated.items())


def single_values(stated: Stated) -> Iterator[dict[str, Value]]:
    """One set of fields for each frame that `stated` stands for."""
    known = {key: values for key, values in stated.items() if values}
    return (dict(zip(known, values, strict=True)) for values in product(*known.values()))
