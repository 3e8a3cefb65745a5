"""Says whether each event is before, at or after the time of its note."""

from collections.abc import Sequence
from dataclasses import replace

from chartline.inference.outputs import FORBIDDEN
from chartline.records.document import Document
from chartline.records.mentions import DOC_TIME_RELS
from chartline.stages.head_inputs import mention_table, score_mentions, softmax
from chartline.stages.resources import Resources
from chartline.stages.rules.doc_time import doc_time_votes
from chartline.stages.rules.rule import with_votes

SURE_OF_THE_DAY = 0.8
_OVERLAP = DOC_TIME_RELS.index("overlap")


def relate_to_note_time(documents: Sequence[Document], resources: Resources) -> list[Document]:
    if "dct" in resources.model.outputs.untrained:
        return list(documents)
    return [_related(document, resources) if document.events else document for document in documents]


def _related(document: Document, resources: Resources) -> Document:
    table = mention_table(document)
    rows = {mention.id: row for row, mention in enumerate(table.mentions)}
    scores = score_mentions(resources.model, "dct", document, table)[:, : len(DOC_TIME_RELS)].copy()
    votes = list(doc_time_votes(document, resources.applies))
    for vote in votes:
        scores[rows[vote.event], DOC_TIME_RELS.index(vote.value)] += vote.weight
    # The note's day dates only what surely happened on it. What may be older is left undated.
    doubtful = (scores.argmax(axis=1) == _OVERLAP) & (softmax(scores)[:, _OVERLAP] < SURE_OF_THE_DAY)
    scores[doubtful, _OVERLAP:] = FORBIDDEN
    best = scores.argmax(axis=1).tolist()
    events = tuple(event.revised(doc_time_rel=DOC_TIME_RELS[best[rows[event.id]]]) for event in document.events)
    return with_votes(replace(document, events=events), votes, resources)
