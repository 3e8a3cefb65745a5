"""Turns a labelled note into the network's inputs and the labels that each loss needs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from chartline.inference.backend import Ints
from chartline.inference.outputs import Outputs
from chartline.inference.words import WordSplitter
from chartline.records.document import Document
from chartline.records.mentions import DOC_TIME_RELS, Event, Mention, Span
from chartline.stages.containment.candidates import LINK_CLASSES, link_candidates
from chartline.stages.coreference.candidates import antecedent_candidates, with_cluster_mates
from chartline.stages.head_inputs import MentionTable, Pairs, kind_of, mention_table
from chartline.stages.ner.gold import as_if_found
from chartline.stages.ner.layout import Layout, lay_out
from chartline.training.corpora.example import Example
from chartline.vocabulary import Vocabulary

Mask = NDArray[np.bool_]
IGNORED = -100

_NEEDED_LABELS = {"pronouns": "people"}


@dataclass(frozen=True, slots=True)
class Targets:
    layers: frozenset[str]
    layout: Layout
    table: MentionTable
    # The words of each mention of the table.
    ranges: Ints
    # Words by tag layers by tags.
    allowed_tags: Mask
    # For each mention, or IGNORED: each attribute's value, the head word, the document-time relation.
    attributes: dict[str, Ints]
    heads: Ints
    doc_time_rels: Ints
    containers: Mask
    links: Pairs
    allowed_links: Mask
    antecedents: Pairs
    coreferent: Mask


def targets_of(example: Example, splitter: WordSplitter, outputs: Outputs, vocabulary: Vocabulary) -> Targets:
    document = as_if_found(example.document, vocabulary)
    layout, table = lay_out(document, splitter), mention_table(document)
    events = [mention if isinstance(mention, Event) else None for mention in table.mentions]
    chain_of = {mention_id: index for index, chain in enumerate(document.chains) for mention_id in chain}
    chains = np.array([chain_of.get(m.id, -1 - row) for row, m in enumerate(table.mentions)], dtype=np.int64)
    links, antecedents = link_candidates(table), antecedent_candidates(table, vocabulary, outputs.coreference)
    if "cluster-summary" in outputs.coreference:
        antecedents = with_cluster_mates(antecedents, chains.tolist())
    containers = {relation.source for relation in document.relations if relation.type == "contains"}

    def indices(name: str, values: list[str | None]) -> Ints:
        known = {value: index for index, value in enumerate(values)}
        return np.array([known.get(getattr(e, name), IGNORED) if e else IGNORED for e in events], dtype=np.int64)

    return Targets(
        layers=example.layers,
        layout=layout,
        table=table,
        ranges=layout.ranges(table.mentions),
        allowed_tags=_allowed_tags(replace(example, document=document), layout, outputs),
        attributes={
            name: indices(name, values) for name, values in outputs.attributes.items() if name in example.layers
        },
        heads=np.array([layout.words.covering(e.head.begin, e.head.end)[0] if e else IGNORED for e in events]),
        doc_time_rels=indices("doc_time_rel", [*DOC_TIME_RELS]),
        containers=np.array([mention.id in containers for mention in table.mentions], dtype=bool),
        links=links,
        allowed_links=_allowed_links(document, table, links),
        antecedents=antecedents,
        coreferent=chains[antecedents.rows[:, 0]] == chains[antecedents.rows[:, 1]],
    )


def _spans(example: Example, layer: str) -> Iterator[tuple[Mention | Span, str]]:
    if layer == "results":
        yield from ((span, "result") for span in example.results.values())
    else:
        yield from ((m, m.category if isinstance(m, Event) else kind_of(m)) for m in example.document.mentions)


def _allowed_tags(example: Example, layout: Layout, outputs: Outputs) -> Mask:
    allowed = np.zeros((len(layout.words), len(outputs.layers), outputs.tag_count), dtype=bool)
    opens_sentence = np.isin(np.arange(len(layout.words)), layout.sentence_starts)
    for index, (layer, labels) in enumerate(outputs.layers.items()):
        tags = allowed[:, index]
        if _NEEDED_LABELS.get(layer, layer) not in example.layers:
            tags[:] = True
            continue
        tags[:, 0] = True
        for label in example.unmarked.intersection(labels):
            tags[:, 1 + 2 * labels.index(label) : 3 + 2 * labels.index(label)] = True
        for unsure in example.unsure if layer == "events" else ():
            tags[slice(*layout.words.covering(unsure.begin, unsure.end))] = True
        taken = np.zeros(len(tags), dtype=bool)
        for span, label in _spans(example, layer):
            first, stop = layout.words.covering(span.begin, span.end)
            if label in labels and not taken[first:stop].any():
                begin = 1 + 2 * labels.index(label)
                taken[first:stop], tags[first:stop] = True, False
                tags[first:stop, begin], tags[first:stop, begin + 1] = opens_sentence[first:stop], True
                # A corpus without heads marks spans its own way, so ours may begin earlier.
                tags[first, begin], tags[first, begin + 1] = True, layer == "events" and "heads" not in example.layers
    return allowed


def _allowed_links(document: Document, table: MentionTable, pairs: Pairs) -> Mask:
    """The labelled class of each pair. A link that only follows from others may be predicted or not."""
    rows = {mention.id: row for row, mention in enumerate(table.mentions)}
    position = {(first, second): index for index, (first, second) in enumerate(pairs.rows.tolist())}
    allowed = np.zeros((len(position), len(LINK_CLASSES)), dtype=bool)

    def allow(kind: str, source: int, target: int) -> None:
        if (index := position.get((min(source, target), max(source, target)))) is not None:
            allowed[index, LINK_CLASSES.index((kind, source < target or kind == "overlap"))] = True

    inside = defaultdict(set)
    for relation in document.relations:
        allow(relation.type, rows[relation.source], rows[relation.target])
        if relation.type == "contains":
            inside[rows[relation.source]].add(rows[relation.target])
    allowed[:, 0] = ~allowed.any(axis=1)
    for container, members in list(inside.items()):
        reached, frontier = set(members), set(members)
        while frontier := {deeper for member in frontier for deeper in inside[member]} - reached:
            reached |= frontier
        for member in reached - members:
            allow("contains", container, member)
    return allowed
