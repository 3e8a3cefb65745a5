"""Turns a judged note into partial labels on the windows that hold its judgements. The rest of it is not read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from chartline.inference.backend import Ints
from chartline.inference.outputs import Outputs
from chartline.inference.windows import Window, piece_starts
from chartline.records.document import Document
from chartline.records.mentions import DOC_TIME_RELS, Event, Span
from chartline.stages.coreference.candidates import antecedent_candidates, with_cluster_mates
from chartline.stages.head_inputs import MentionTable, Pairs, mention_table
from chartline.stages.ner.gold import as_if_found
from chartline.stages.ner.layout import Layout, lay_out
from chartline.store import JudgedNote
from chartline.training.decisions.judgements import Judgement, judgements_of
from chartline.training.pretrained import Trainable
from chartline.training.targets import Mask
from chartline.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True)
class Lesson:
    """Words are counted through its windows. In each array of allowed values, a row that allows all is masked."""

    windows: list[Window]
    # How many of the windows' own pieces each word has.
    piece_counts: Ints
    # Words by the events' tags.
    tags: Mask
    table: MentionTable
    # The words of each mention of the table.
    ranges: Ints
    # Mentions by the values of each attribute, and by the relations to the note's time.
    attributes: dict[str, Mask]
    doc_time_rels: Mask
    antecedents: Pairs
    # For each pair: 1 if it is one event, -1 if it is two, and 0 if nobody has said.
    coreferent: Ints
    # Whether each word was rejected, and which of its outputs are taught.
    rejected: Mask
    taught: Mask


def lesson_of(note: JudgedNote, model: Trainable, vocabulary: Vocabulary) -> Lesson | None:
    """None if its judgements hold no word that the encoder reads."""
    judgements, outputs = judgements_of(note), model.network.outputs
    document = as_if_found(_with_added(note.document, judgements), vocabulary)
    layout = lay_out(document, model.splitter)
    windows, pieces = _windows(layout, model, None if note.whole is not None else judgements)
    if not windows:
        return None
    read, piece_counts = np.unique(pieces, return_counts=True)
    table, ranges = _mentions_among(read, document, layout)
    by_span = {(j.begin, j.end): j for j in judgements}
    said = [by_span.get((m.begin, m.end)) if isinstance(m, Event) else None for m in table.mentions]
    antecedents = _antecedents(table, vocabulary, outputs)
    lesson = Lesson(
        windows=windows,
        piece_counts=piece_counts,
        tags=np.ones((len(read), 1 + 2 * len(outputs.layers["events"])), dtype=bool),
        table=table,
        ranges=ranges,
        attributes={
            name: np.ones((len(said), len(values)), dtype=bool)
            for name, values in outputs.attributes.items()
            if outputs.predicts(name)
        },
        doc_time_rels=np.ones((len(said), len(DOC_TIME_RELS)), dtype=bool),
        antecedents=antecedents,
        coreferent=np.array([_link(said[a], said[b]) for a, b in antecedents.rows[:, :2].tolist()], dtype=np.int64),
        rejected=np.zeros(len(read), dtype=bool),
        taught=np.zeros((len(read), outputs.vector.stop), dtype=bool),
    )
    if note.whole is not None:
        lesson.tags[:, 1:], lesson.taught[:, outputs.tag_columns["events"]] = False, True
    # Rejections come first, since an event may have been added on some of their words.
    for row, judgement in sorted(enumerate(said), key=lambda pair: bool(pair[1] and pair[1].category)):
        if judgement:
            _label(lesson, row, judgement, outputs)
    return lesson


def _with_added(document: Document, judgements: Sequence[Judgement]) -> Document:
    found, text = {(event.begin, event.end) for event in document.events}, document.note.text
    added = (
        Event(
            id=f"added{j.begin}-{j.end}",
            begin=j.begin,
            end=j.end,
            text=text[j.begin : j.end],
            head=Span(j.begin, j.end),
            category=j.category or "occurrence",
        )
        for j in judgements
        if (j.begin, j.end) not in found
    )
    return replace(document, events=tuple(sorted((*document.events, *added), key=lambda event: event.begin)))


def _windows(layout: Layout, model: Trainable, judgements: Sequence[Judgement] | None) -> tuple[list[Window], Ints]:
    """Those that hold a judgement, or all if there is no list; and the note's word for each of their own pieces."""
    windows = layout.windows(model.encoder["window"], (model.encoder["start_id"], model.encoder["end_id"]))
    wanted = np.full(len(layout.words), judgements is None)
    for judgement in judgements or ():
        wanted[slice(*layout.words.covering(judgement.begin, judgement.end))] = True
    pieces = np.repeat(np.arange(len(wanted)), np.diff(piece_starts(layout.words)))
    owned = np.split(pieces, np.cumsum([len(window.own) for window in windows]))
    kept = [index for index in range(len(windows)) if wanted[owned[index]].any()]
    return [windows[index] for index in kept], np.concatenate([pieces[:0], *(owned[index] for index in kept)])


def _mentions_among(read: Ints, document: Document, layout: Layout) -> tuple[MentionTable, Ints]:
    """The mentions that have words among these, with their ranges of them."""
    ranges = read.searchsorted(layout.ranges(document.mentions))
    kept = {m.id for m, (first, stop) in zip(document.mentions, ranges.tolist(), strict=True) if first < stop}
    excerpt = replace(
        document,
        events=tuple(event for event in document.events if event.id in kept),
        times=tuple(time for time in document.times if time.id in kept),
        people=tuple(person for person in document.people if person.id in kept),
    )
    return mention_table(excerpt), ranges[ranges[:, 0] < ranges[:, 1]]


def _antecedents(table: MentionTable, vocabulary: Vocabulary, outputs: Outputs) -> Pairs:
    pairs = antecedent_candidates(table, vocabulary, outputs.coreference)
    return with_cluster_mates(pairs, range(len(table.mentions))) if "cluster-summary" in outputs.coreference else pairs


def _link(first: Judgement | None, second: Judgement | None) -> int:
    ties, aparts = ({getattr(j, name, 0) for j in (first, second)} for name in ("tie", "apart"))
    if len(ties) == 1 and 0 not in ties:
        return 1
    return -1 if len(aparts) == 2 else 0


def _label(lesson: Lesson, row: int, judgement: Judgement, outputs: Outputs) -> None:
    words, categories = slice(*lesson.ranges[row]), outputs.layers["events"]
    lesson.rejected[words] = judgement.category is None
    lesson.taught[words, outputs.tag_columns["events"]] = True
    attributes = judgement.attributes
    if judgement.category is None:
        lesson.tags[words] = np.arange(lesson.tags.shape[1]) == 0
        # Words that still pass for an event are then no row.
        attributes = {"worth": {"none"}}
    elif judgement.category in categories:
        begin = 1 + 2 * categories.index(judgement.category)
        lesson.tags[words] = np.arange(lesson.tags.shape[1]) == begin + 1
        lesson.tags[words.start] = np.arange(lesson.tags.shape[1]) == begin
    for name, right in attributes.items():
        if name in lesson.attributes and not right.isdisjoint(outputs.attributes[name]):
            lesson.attributes[name][row] = [known in right for known in outputs.attributes[name]]
            lesson.taught[words, outputs.attribute_columns[name]] = True
    if judgement.planned is not None:
        lesson.doc_time_rels[row] = [(relation == "after") == judgement.planned for relation in DOC_TIME_RELS]
