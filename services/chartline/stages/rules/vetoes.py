"""Rules against links, for dates that stand near an event and are plainly not its own."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from chartline.records.folding import fold
from chartline.records.mentions import Event, Time
from chartline.stages.rules.dated_note import DatedNote, Pair, PairFinder
from chartline.stages.rules.rule import CERTAIN, Rule

# The value of a rule that speaks on every kind of link that gives a date.
ANY_DATING_LINK = "dating"

_VETO = -2 * CERTAIN
_REACH = 90
# Beyond this many events, a sentence is a table or a whole note without stops.
_MOST_EVENTS = 40


class _CuedDate(NamedTuple):
    date: Time
    # The offset of the cue before it, and the events of its sentence.
    cue: int
    events: list[Event]

    def phrase(self) -> list[Event]:
        """The events from the cue up to the date, and one right after it, as in "the 2019 scan"."""
        return [event for event in self.events if self.cue <= event.begin <= self.date.end + 1]


def _dated_sentences(note: DatedNote) -> Iterator[tuple[int, list[Time], list[Event]]]:
    for index, dates in note.dates.items():
        if len(note.events[index]) <= _MOST_EVENTS:
            yield index, dates, note.events[index]


def _dates_after(wanted: str, note: DatedNote) -> Iterator[_CuedDate]:
    """The dates that follow this kind of cue. One that follows several kinds belongs to the first."""
    words = note.phrases.dates
    cues = {"paperwork": words.paperwork, "comparison": words.comparison, "earlier_than": words.earlier_than}
    for index, dates, events in _dated_sentences(note):
        for date in dates:
            start = max(note.document.sentences[index].begin, date.begin - _REACH)
            before = fold(note.text[start : date.begin]).replace("\n", " ").replace("\r", " ")
            found = cues[wanted].search(before)
            if found and wanted == next(kind for kind, cue in cues.items() if cue.search(before)):
                yield _CuedDate(date, start + found.start(), events)


def _paperwork(note: DatedNote) -> Iterator[Pair]:
    """The date of a signature, a dictation or a birth dates nothing near it."""
    events = note.document.events
    for date, _, _ in _dates_after("paperwork", note):
        after = bisect_left(events, date.begin, key=lambda event: event.begin)
        yield from ((date.id, event.id) for event in events[max(0, after - _MOST_EVENTS) : after + _MOST_EVENTS])


def _comparisons(note: DatedNote) -> Iterator[Pair]:
    """In "compared with the MRI of 2021, a cyst has appeared", neither the date nor the MRI dates the cyst."""
    for cued in _dates_after("comparison", note):
        study = cued.phrase()
        end = max([cued.date.end, *(event.end for event in study)])
        goes_on_about_study = note.phrases.dates.of_that_study.match(fold(note.text[end : end + _REACH]))
        if not goes_on_about_study and all(event.category != "problem" for event in study):
            others = [event.id for event in cued.events if event not in study]
            yield from product([cued.date.id, *(event.id for event in study)], others)


def _earlier_events(note: DatedNote) -> Iterator[Pair]:
    """In "a fall prior to the bypass in 2018", the date is not the fall's."""
    for cued in _dates_after("earlier_than", note):
        if cued.phrase():
            yield from ((cued.date.id, event.id) for event in cued.events if event.end <= cued.cue)


def paired_in_order(note: DatedNote) -> Iterator[Pair]:
    """The date and the event of each pair in "A and B in 2001 and 1987, respectively"."""
    for index, dates, events in _dated_sentences(note):
        yield from _respectively(note, index, dates, events)


def _paired_out_of_order(note: DatedNote) -> Iterator[Pair]:
    for index, dates, events in _dated_sentences(note):
        for (date, _), (own_date, event) in product(_respectively(note, index, dates, events), repeat=2):
            if date != own_date:
                yield date, event


def _respectively(note: DatedNote, index: int, dates: Sequence[Time], events: Sequence[Event]) -> list[Pair]:
    sentence = note.document.sentences[index]
    if len(dates) < 2 or not note.phrases.dates.respectively.search(fold(note.text[sentence.begin : sentence.end])):
        return []
    named = [event for event in events if event.category != "occurrence" and event.end <= dates[0].begin]
    listed = named[-len(dates) :]
    gaps = (fold(note.text[first.end : second.begin]) for first, second in pairwise(listed))
    if len(listed) < len(dates) or not all(map(note.phrases.lists.between_items.fullmatch, gaps)):
        return []
    return [(date.id, event.id) for date, event in zip(dates, listed, strict=True)]


VETOES: tuple[Rule[PairFinder], ...] = (
    Rule("vetoes.out-of-order", "link", ANY_DATING_LINK, _VETO, _paired_out_of_order),
    Rule("vetoes.paperwork", "link", ANY_DATING_LINK, _VETO, _paperwork),
    Rule("vetoes.comparison", "link", ANY_DATING_LINK, _VETO, _comparisons),
    Rule("vetoes.earlier-event", "link", ANY_DATING_LINK, _VETO, _earlier_events),
)
