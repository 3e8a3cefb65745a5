"""Says whether each event is before, at or after the time of its note."""

from collections.abc import Sequence
from dataclasses import replace

from chartline.records.document import Document
from chartline.records.mentions import DOC_TIME_RELS
from chartline.stages.dct.rules import relation_evidence
from chartline.stages.head_inputs import mention_table, score_mentions
from chartline.stages.resources import Resources


def relate_to_note_time(documents: Sequence[Document], resources: Resources) -> list[Document]:
    if "dct" in resources.model.outputs.untrained:
        return list(documents)
    return [_related(document, resources) if document.events else document for document in documents]


def _related(document: Document, resources: Resources) -> Document:
    table = mention_table(document)
    rows = {mention.id: row for row, mention in enumerate(table.mentions)}
    scores = score_mentions(resources.model, "dct", document, table)
    scores = scores[[rows[event.id] for event in document.events], : len(DOC_TIME_RELS)]
    for row, event in enumerate(document.events if resources.rules else ()):
        for relation, weight in relation_evidence(event, document):
            scores[row, DOC_TIME_RELS.index(relation)] += weight
    chosen = zip(document.events, scores.argmax(axis=1).tolist(), strict=True)
    return replace(document, events=tuple(event.revised(doc_time_rel=DOC_TIME_RELS[best]) for event, best in chosen))
