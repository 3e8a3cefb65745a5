"""Ties events to the layout around them: the lead-ins above them, and the answers that are about them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

from chartline.languages import Language, language_of
from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event, Span
from chartline.stages.segmentation.answers import Answer
from chartline.stages.segmentation.lists import ItemList
from chartline.stages.segmentation.structure import structure_of


def lead_ins(document: Document) -> dict[str, list[Span]]:
    """By event id: the lead-in of each list that holds the event, the outermost first, and its table's head."""
    structure, begins = structure_of(document), [event.begin for event in document.events]
    scopes = [(found.lead_in, _sure_end(found, document.note.text)) for found in structure.lists if found.lead_in]
    scopes += [(Span(table.head.begin, table.head.end), table.end) for table in structure.tables if table.head]
    found = defaultdict(list)
    for head, end in scopes:
        for event in document.events[bisect_left(begins, head.end) : bisect_left(begins, end)]:
            found[event.id].append(head)
    return found


def _sure_end(found: ItemList, text: str) -> int:
    """Where items stand on consecutive lines, those after a blank line may be a new list."""
    spaced = [text.count("\n", first.end, second.begin) > 1 for first, second in pairwise(found.items)]
    last = spaced.index(True) if True in spaced and not spaced[0] else -1
    return found.items[last].end


def answered_events(document: Document) -> dict[str, Answer]:
    """By event id, the answer that is about it. In "Bleeding after surgery? No", none is about the surgery."""
    structure, answered = structure_of(document), dict[str, Answer]()
    if structure.answers:
        for answer, events in groupby(document.events, lambda event: structure.answer_at(event.begin, event.end)):
            if answer:
                answered |= {event.id: answer for event in _asked_about(list(events), answer, document)}
    return answered


def _asked_about(events: Sequence[Event], answer: Answer, document: Document) -> Sequence[Event]:
    """The subject's first event and those listed with it, unless its other words ask something else of them."""
    text, language, subject = document.note.text, language_of(document), answer.subject
    if answer.kind == "sign":
        return events[:1] if events[0].begin <= subject.begin else []
    named = [event for event in events if event.category != "occurrence"] or list(events)
    count = 1
    while count < len(named) and _joins_items(fold(text[named[count - 1].end : named[count].begin]), language):
        count += 1
    before = fold(text[subject.begin : named[0].begin])
    after = fold(text[named[count - 1].end : subject.end]).strip(" \t:?.|-_")
    words = language.segmentation
    # "Diabetes controlled: no" is not about the diabetes, whereas "☐ diabetes type 2" is.
    other_question = (
        after and not words.after_subject.match(after) and (answer.kind != "box" or text[subject.end - 1] == "?")
    )
    return [] if words.taken_for_granted.search(before) or other_question else named[:count]


def _joins_items(between: str, language: Language) -> bool:
    words = language.cues.alternative.sub("", between).replace("/", ",")
    return bool(language.phrases.lists.between_items.fullmatch(words))
