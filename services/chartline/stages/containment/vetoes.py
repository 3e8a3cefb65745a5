"""Rules against links, for dates that stand near an event and are plainly not its own."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event, Span, Time
from chartline.stages.note_context import sentence_index

# The ids of two mentions, in either order.
Pair = tuple[str, str]

_REACH = 90
# Beyond this many events, a sentence is a table or a whole note without stops.
_MOST_EVENTS = 40

# Each of these is searched in the folded words before a date.
_PAPERWORK = re.compile(
    r"\b(?:dictated|transcribed|typed|printed|e-?signed|electronically signed|dob|d\.o\.b\.?|date of birth"
    r"|(?:dicte|tape|saisi|imprime|edite|signe electroniquement)e?|ddn|date de naissance)"
    r"(?: (?:by|par) [^\d:;,]{1,30})?[ :,]*(?:(?:on|le) ?)?$"
)
_COMPARISON = re.compile(
    r"\b(?:compared (?:with|to)|(?:in|by) comparison (?:with|to)|relative to|par rapport (?:a|aux?)"
    r"|comparativement (?:a|aux?)|(?:en comparaison|comparee?s?) (?:a|aux?|avec|du|de))\b[^,;:()]*\(?$"
)
_EARLIER_THAN = re.compile(r"\b(?:before|prior to|avant) (?:the|his|her|their|an?|l[ae]|l'|s[ao]n?|ses|une?)\b[^,;:]*$")
# After a comparison's date, goes on about the earlier study.
_OF_THAT_STUDY = re.compile(r"[ ,)]*(?:which|that|when|where|showing|qui|ou|montrant|retrouvant)\b")
_RESPECTIVELY = re.compile(r"\brespective(?:ly|ment)\b")
_LIST_JOIN = re.compile(r"\s*,?\s*(?:(?:and|et)\s+)?(?:(?:an?|une?|l[ae])\s+|l')?")


def vetoes(document: Document) -> Iterator[Pair]:
    for sentence, dates, events in _dated_sentences(document):
        paired = _respectively(document, sentence, dates, events)
        yield from ((date, event) for (date, _), (own, event) in product(paired, repeat=2) if date != own)
        for date in dates:
            yield from _not_its_own(document, sentence, date, events)


def paired_in_order(document: Document) -> Iterator[Pair]:
    """The date and the event of each pair in "A and B in 2001 and 1987, respectively"."""
    for sentence, dates, events in _dated_sentences(document):
        yield from _respectively(document, sentence, dates, events)


def _dated_sentences(document: Document) -> Iterator[tuple[Span, list[Time], list[Event]]]:
    dates, events = defaultdict(list), defaultdict(list)
    for time in document.times:
        if time.time_class in ("date", "time"):
            dates[sentence_index(document, time.begin)].append(time)
    for event in document.events if dates else ():
        events[sentence_index(document, event.begin)].append(event)
    for index, own in dates.items():
        if len(events[index]) <= _MOST_EVENTS:
            yield document.sentences[index], own, events[index]


def _not_its_own(document: Document, sentence: Span, date: Time, events: Sequence[Event]) -> Iterator[Pair]:
    text, start = document.note.text, max(sentence.begin, date.begin - _REACH)
    before = fold(text[start : date.begin]).replace("\n", " ").replace("\r", " ")
    if _PAPERWORK.search(before):
        after = bisect_left(document.events, date.begin, key=lambda event: event.begin)
        near = document.events[max(0, after - _MOST_EVENTS) : after + _MOST_EVENTS]
        yield from ((date.id, event.id) for event in near)
    elif cue := _COMPARISON.search(before):
        study = _phrase(events, start + cue.start(), date)
        end = max([date.end, *(event.end for event in study)])
        if all(e.category != "problem" for e in study) and not _OF_THAT_STUDY.match(fold(text[end : end + _REACH])):
            yield from product([date.id, *(e.id for e in study)], [e.id for e in events if e not in study])
    elif (cue := _EARLIER_THAN.search(before)) and _phrase(events, start + cue.start(), date):
        yield from ((date.id, event.id) for event in events if event.end <= start + cue.start())


def _phrase(events: Sequence[Event], begin: int, date: Time) -> list[Event]:
    """The events from a cue up to its date, and one right after it, as in "the 2019 scan"."""
    return [event for event in events if begin <= event.begin <= date.end + 1]


def _respectively(document: Document, sentence: Span, dates: Sequence[Time], events: Sequence[Event]) -> list[Pair]:
    text = document.note.text
    if len(dates) < 2 or not _RESPECTIVELY.search(fold(text[sentence.begin : sentence.end])):
        return []
    named = [event for event in events if event.category != "occurrence" and event.end <= dates[0].begin]
    listed = named[-len(dates) :]
    if len(listed) < len(dates) or not all(
        _LIST_JOIN.fullmatch(fold(text[a.end : b.begin])) for a, b in pairwise(listed)
    ):
        return []
    return [(date.id, event.id) for date, event in zip(dates, listed, strict=True)]
