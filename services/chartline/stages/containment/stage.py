"""Links events to times and to one another, and dates the events from those links."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from chartline.inference.backend import Floats
from chartline.records.document import Document
from chartline.records.mentions import Relation, Vote
from chartline.stages.containment.candidates import LINK_CLASSES, link_candidates
from chartline.stages.containment.dating import with_dates
from chartline.stages.containment.graph import Link, consistent
from chartline.stages.head_inputs import MentionTable, Pairs, mention_table, score_pairs, softmax
from chartline.stages.resources import Resources
from chartline.stages.rules.links import OTHER_PARAGRAPH, link_votes, pair_votes
from chartline.stages.rules.rule import with_votes

# A rule is sure that there is a link, and less so of its type, which gets this share of the weight.
_SHARE_OF_TYPE = 0.25
_NO_LINK = 0


def link_times(documents: Sequence[Document], resources: Resources) -> list[Document]:
    return [_linked(document, resources) if document.events else document for document in documents]


def _linked(document: Document, resources: Resources) -> Document:
    table = mention_table(document)
    pairs = link_candidates(table)
    links = []
    if len(pairs.rows):
        scores = score_pairs(resources.model, "containment", document, table, pairs).copy()
        if resources.applies(OTHER_PARAGRAPH.name):
            apart = OTHER_PARAGRAPH.condition(document, table, pairs)
            scores[apart, _NO_LINK] -= OTHER_PARAGRAPH.weight
            document = with_votes(document, pair_votes(OTHER_PARAGRAPH, apart, table, pairs), resources)
        counted = _add_votes(scores, link_votes(document, resources.applies), table, pairs)
        document = with_votes(document, counted, resources)
        links = _likely_links(softmax(scores), table, pairs, resources.model.decoding["link_threshold"])
    document, links = with_dates(document, consistent(links), resources)
    begins = {mention.id: mention.begin for mention in document.mentions}
    relations = sorted((link.relation for link in links), key=lambda r: (begins[r.source], begins[r.target]))
    return replace(document, relations=tuple(relations))


def _add_votes(scores: Floats, votes: Iterable[Vote], table: MentionTable, pairs: Pairs) -> list[Vote]:
    """Add each vote to the scores of its pair. Returns those that were on a candidate, and so counted."""
    rows = {mention.id: row for row, mention in enumerate(table.mentions)}
    # The candidates are sorted by their later mention and then their earlier one, and so by this key.
    keys = pairs.rows @ [1, len(rows)]
    counted = []
    for vote in votes:
        event, date = rows[vote.event], rows[vote.other or ""]
        key = min(event, date) + len(rows) * max(event, date)
        index = int(keys.searchsorted(key))
        if index == len(keys) or keys[index] != key:
            continue
        counted.append(vote)
        scores[index, _NO_LINK] -= vote.weight
        scores[index, LINK_CLASSES.index((vote.value, date < event))] += vote.weight * _SHARE_OF_TYPE
    return counted


def _likely_links(probabilities: Floats, table: MentionTable, pairs: Pairs, threshold: float) -> list[Link]:
    linked = 1 - probabilities[:, _NO_LINK]
    links = []
    for index in np.flatnonzero(linked >= threshold).tolist():
        first, second = (table.mentions[row].id for row in pairs.rows[index])
        kind, forward = LINK_CLASSES[1 + int(probabilities[index, 1:].argmax())]
        relation = Relation(kind, first, second) if forward else Relation(kind, second, first)
        links.append(Link(relation, float(linked[index])))
    return links
