"""Links events to times and to one another, and dates the events from those links."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chartline.inference.backend import Floats
from chartline.records.document import Document
from chartline.records.mentions import Relation
from chartline.stages.containment.candidates import LINK_CLASSES, link_candidates
from chartline.stages.containment.dating import with_dates
from chartline.stages.containment.graph import Link, consistent
from chartline.stages.containment.rules import link_evidence, parting_evidence
from chartline.stages.containment.vetoes import vetoes
from chartline.stages.head_inputs import MentionTable, Pairs, mention_table, score_pairs, softmax
from chartline.stages.resources import Resources

_VETO = 20.0
_DATING_CLASSES = [at for at, (kind, _) in enumerate(LINK_CLASSES) if kind in ("contains", "begins-on", "ends-on")]


def link_times(documents: Sequence[Document], resources: Resources) -> list[Document]:
    return [_linked(document, resources) if document.events else document for document in documents]


def _linked(document: Document, resources: Resources) -> Document:
    document, links = with_dates(document, consistent(_scored_links(document, resources)), resources)
    begins = {mention.id: mention.begin for mention in document.mentions}
    relations = sorted((link.relation for link in links), key=lambda r: (begins[r.source], begins[r.target]))
    return replace(document, relations=tuple(relations))


def _scored_links(document: Document, resources: Resources) -> list[Link]:
    table = mention_table(document)
    pairs = link_candidates(table)
    if not len(pairs.rows):
        return []
    scores = score_pairs(resources.model, "containment", document, table, pairs)
    if resources.rules:
        _add_evidence(scores, document, table, pairs)
    probabilities = softmax(scores)
    links = []
    for index in np.flatnonzero(1 - probabilities[:, 0] >= resources.model.decoding["link_threshold"]).tolist():
        first, second = (table.mentions[row].id for row in pairs.rows[index])
        kind, forward = LINK_CLASSES[1 + int(probabilities[index, 1:].argmax())]
        relation = Relation(kind, first, second) if forward else Relation(kind, second, first)
        links.append(Link(relation, float(1 - probabilities[index, 0])))
    return links


def _add_evidence(scores: Floats, document: Document, table: MentionTable, pairs: Pairs) -> None:
    rows = {mention.id: row for row, mention in enumerate(table.mentions)}
    scores[:, 0] += parting_evidence(document, table, pairs)
    keys = pairs.rows @ [1, len(rows)]

    def index_of(*ids: str) -> int | None:
        first, second = sorted(rows[name] for name in ids)
        index = int(keys.searchsorted(key := first + len(rows) * second))
        return index if index < len(keys) and keys[index] == key else None

    for time, event, kind, weight in link_evidence(document):
        if (index := index_of(time, event)) is not None:
            # The rule is sure that there is a link, less so of its type.
            scores[index, 0] -= weight
            scores[index, LINK_CLASSES.index((kind, (rows[time] < rows[event]) == (kind == "contains")))] += weight / 4
    for pair in vetoes(document):
        if (index := index_of(*pair)) is not None:
            scores[index, _DATING_CLASSES] -= _VETO
