"""Rules that back up the network where layout alone ties events to a date: dated lines, dated lists, "CT on DATE"."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from chartline.inference.backend import Floats
from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event, Time
from chartline.stages.containment.vetoes import paired_in_order
from chartline.stages.head_inputs import MentionTable, Pairs
from chartline.stages.note_context import sentence_index

# A time, an event, the type of their link, and the log-odds that are added to the network's score for it.
Evidence = tuple[str, str, str, float]

_STRONG, _FAIR = 4.0, 2.0
_LONGEST_ITEM, _SHORTEST_RUN = 80, 3

_BULLET = re.compile(r"\W*(?:(?:on|in|le|en)\s+)?")
_CONNECTIVES = {
    "contains": re.compile(r" ?[(:,-]? ?(?:(?:on|in|dated|le|en|du|date du|en date du) )?"),
    "begins-on": re.compile(r" (?:since|depuis|depuis le|starting|a partir du) "),
    "ends-on": re.compile(r" (?:until|till|jusqu'au|jusqu'en|jusqu'a) "),
}
_BLANK_LINE = re.compile(r"\n\s*\n")


def link_evidence(document: Document) -> Iterator[Evidence]:
    yield from ((date, event, "contains", 2 * _STRONG) for date, event in paired_in_order(document))
    dates, events = defaultdict(list), defaultdict(list)
    for time in document.times:
        if time.time_class in ("date", "time") and not (time.value or "").endswith("_REF"):
            dates[sentence_index(document, time.begin)].append(time)
    for event in document.events:
        events[sentence_index(document, event.begin)].append(event)
    for index, times in list(dates.items()):
        for time in times:
            yield from _adjacent(document, time, events[index])
        if len(times) == 1:
            yield from _dated_line(document, index, times[0], events[index])
            yield from ((times[0].id, e.id, "contains", _FAIR) for e in _results_after(document, index, dates, events))
            for item in _items_under(document, index, dates):
                yield from ((times[0].id, event.id, "contains", _FAIR) for event in events[item])


def parting_evidence(document: Document, table: MentionTable, pairs: Pairs) -> Floats:
    """Log-odds against each link: one seldom reaches into another paragraph or section."""
    breaks = [match.start() for match in _BLANK_LINE.finditer(document.note.text)]
    paragraphs = np.searchsorted(breaks, [mention.begin for mention in table.mentions]) + table.sections
    first, second = pairs.rows.T
    against: Floats = _STRONG * (paragraphs[first] != paragraphs[second])
    return against


def _adjacent(document: Document, time: Time, events: Sequence[Event]) -> Iterator[Evidence]:
    event = next((event for event in reversed(events) if event.end <= time.begin), None)
    if event and time.begin - event.end < _LONGEST_ITEM:
        between = re.sub(r"\s+", " ", fold(document.note.text[event.end : time.begin]))
        kinds = (kind for kind, connective in _CONNECTIVES.items() if connective.fullmatch(between))
        yield from ((time.id, event.id, kind, _FAIR if "," not in between else 0.0) for kind in kinds)


def _dated_line(document: Document, index: int, time: Time, events: Sequence[Event]) -> Iterator[Evidence]:
    """A sentence that opens with its date, as in "04.03.2019 : mastectomie"."""
    sentence = document.sentences[index]
    if events and _BULLET.fullmatch(fold(document.note.text[sentence.begin : time.begin])):
        yield time.id, events[0].id, "contains", _STRONG


def _results_after(
    document: Document, index: int, dates: dict[int, list[Time]], events: dict[int, list[Event]]
) -> Iterator[Event]:
    """An unbroken run of tests after a date, as in "On 3 May, Hb 9, WBC 4. Sodium 138." It ends with its line."""
    run, position = list[Event](), dates[index][0].end
    while index == sentence_index(document, position - 1) or (index not in dates and events[index]):
        later = [event for event in events[index] if event.begin >= position and event.category != "occurrence"]
        if (
            not later
            or "\n" in document.note.text[position : later[0].begin]
            or any(e.category != "test" for e in later)
        ):
            break
        run, position, index = run + later, later[-1].end, index + 1
    yield from run if sum(event.value is not None for event in run) >= _SHORTEST_RUN else ()


def _items_under(document: Document, index: int, dates: dict[int, list[Time]]) -> Iterator[int]:
    """The short lines under a heading that holds a date, up to a blank line, another heading or another date."""
    text, sentences = document.note.text, document.sentences
    heading, time = sentences[index], dates[index][0]
    alone = (heading.begin, heading.end) == (time.begin, time.end) and index > 0
    if not (text[heading.end - 1] == ":" or alone):
        return
    starts = {section.begin for section in document.sections}
    for item in range(index + 1, len(sentences)):
        line, gap = sentences[item], text[sentences[item - 1].end : sentences[item].begin]
        ended = item in dates or line.begin in starts or text[line.end - 1] == ":" or _BLANK_LINE.search(gap)
        if ended or "\n" not in gap or line.end - line.begin > _LONGEST_ITEM:
            return
        yield item
