"""Turns a labelled note into the network's inputs and the labels that each loss needs."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from chartline.inference.backend import Ints
from chartline.inference.outputs import Outputs
from chartline.inference.words import WordSplitter
from chartline.records.document import Document
from chartline.records.mentions import DETAIL_OWNERS, DOC_TIME_RELS, STAY_KINDS, Detail, Event, Mention, Span, Time
from chartline.stages.containment.candidates import LINK_CLASSES, link_candidates
from chartline.stages.coreference.candidates import antecedent_candidates, with_cluster_mates
from chartline.stages.head_inputs import MentionTable, Pairs, kind_of, mention_table
from chartline.stages.ner.gold import as_if_found
from chartline.stages.ner.layout import Layout, lay_out
from chartline.stages.ner.pointers import Candidates, candidates
from chartline.training.corpora.example import Example
from chartline.vocabulary import Vocabulary

Mask = NDArray[np.bool_]
IGNORED = -100

_NEEDED_LABELS = {"pronouns": "people"}


@dataclass(frozen=True, slots=True)
class Pointed:
    # The words of each mention that may be pointed to.
    ranges: Ints
    candidates: Candidates
    # Details by candidates, with a last column for no mention. A row may have no right answer.
    right: Mask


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
    # The note's kind, and each mention's role, or IGNORED.
    kind: int
    roles: Ints
    # The words of each detail, and where each points, by pointer.
    detail_ranges: Ints
    pointers: dict[str, Pointed]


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

    # Outside the report of a stay, nothing tells a window whether it is in one.
    taught = example.layers if document.kind in STAY_KINDS else example.layers - {"phase"}
    kinds, roles = (outputs.classes.get(name, []) if name in taught else [] for name in ("kind", "roles"))
    return Targets(
        layers=example.layers,
        layout=layout,
        table=table,
        ranges=layout.ranges(table.mentions),
        allowed_tags=_allowed_tags(replace(example, document=document), layout, outputs),
        attributes={name: indices(name, values) for name, values in outputs.attributes.items() if name in taught},
        heads=np.array([_head_word(event, layout) if event else IGNORED for event in events]),
        doc_time_rels=indices("doc_time_rel", [*DOC_TIME_RELS]),
        containers=np.array([mention.id in containers for mention in table.mentions], dtype=bool),
        links=links,
        allowed_links=_allowed_links(document, table, links),
        antecedents=antecedents,
        coreferent=chains[antecedents.rows[:, 0]] == chains[antecedents.rows[:, 1]],
        kind=kinds.index(document.kind) if document.kind in kinds else IGNORED,
        roles=np.array([roles.index(m.role) if roles and isinstance(m, Time) else IGNORED for m in table.mentions]),
        detail_ranges=layout.ranges(document.details),
        pointers=_pointers(document, layout, chain_of, "details" in taught) if "key" in outputs.blocks else {},
    )


def _head_word(event: Event, layout: Layout) -> int:
    first, stop = layout.words.covering(event.head.begin, event.head.end)
    return first if first < stop else IGNORED


def _pointers(document: Document, layout: Layout, chain_of: Mapping[str, int], dated: bool) -> dict[str, Pointed]:
    def pointed(mentions: Sequence[Event | Time], is_right: Callable[[Detail, str | None], bool]) -> Pointed:
        found = candidates(document, document.details, mentions)
        right = [
            [*(index >= 0 and is_right(detail, mentions[index].id) for index in row), is_right(detail, None)]
            for detail, row in zip(document.details, found.mentions.tolist(), strict=True)
        ]
        return Pointed(layout.ranges(mentions), found, np.array(right, dtype=bool))

    def is_owner(detail: Detail, event: str | None) -> bool:
        """Any mention of a tumour will do."""
        same_chain = chain_of.get(event or "", -1) == chain_of.get(detail.event)
        return event == detail.event or (same_chain and DETAIL_OWNERS[detail.kind] == ("problem",))

    pointers = {"event": pointed(document.events, is_owner)} if document.details else {}
    if document.details and document.times and dated:
        pointers["time"] = pointed(document.times, lambda detail, time: detail.time == time)
    return pointers


def _spans(example: Example, layer: str, labels: Sequence[str]) -> Iterator[tuple[Mention | Detail, str]]:
    if layer == "results":
        yield from ((detail, detail.kind if detail.kind in labels else "result") for detail in example.document.details)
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
        only_values = layer == "results" and "details" not in example.layers
        for label in set(labels) - {"result", "dose"} if only_values else example.unmarked.intersection(labels):
            tags[:, 1 + 2 * labels.index(label) : 3 + 2 * labels.index(label)] = True
        for unsure in _unsure(example, layer):
            tags[slice(*layout.words.covering(unsure.begin, unsure.end))] = True
        taken = np.zeros(len(tags), dtype=bool)
        for span, label in _spans(example, layer, labels):
            first, stop = layout.words.covering(span.begin, span.end)
            if label in labels and first < stop and not taken[first:stop].any():
                begin = 1 + 2 * labels.index(label)
                taken[first:stop], tags[first:stop] = True, False
                tags[first:stop, begin], tags[first:stop, begin + 1] = opens_sentence[first:stop], True
                # A corpus without heads marks spans its own way, so ours may begin earlier.
                tags[first, begin], tags[first, begin + 1] = True, layer == "events" and "heads" not in example.layers
                if only_values and label != "result":
                    # It may be an amount, a TNM or a grade, which such a note does not tell apart.
                    tags[first:stop, 3:] = True
    return allowed


def _unsure(example: Example, layer: str) -> Sequence[Span | Detail]:
    if layer == "times":
        # The guidelines leave a drug's frequency and duration without a time label.
        return [detail for detail in example.document.details if detail.kind in ("frequency", "duration")]
    return example.unsure if layer == "events" else ()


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
