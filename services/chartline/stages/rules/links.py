"""Rules for links, where layout alone ties events to a date: dated lines, dated lists, "CT on DATE"."""

import re
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event, Time, Vote
from chartline.stages.head_inputs import MentionTable, Pairs
from chartline.stages.rules.dated_note import DatedNote, Pair, PairFinder
from chartline.stages.rules.rule import Rule, Switch, every_rule, switched_on

# Says of every candidate pair at once whether it holds.
PairTest = Callable[[Document, MentionTable, Pairs], NDArray[np.bool_]]

_LONGEST_ITEM, _SHORTEST_RUN = 80, 3
_BLANK_LINE = re.compile(r"\n\s*\n")


def _on_dates(note: DatedNote) -> Iterator[Pair]:
    """Each date with the event before it, where only a word such as "on" stands between them."""
    for index, dates in note.calendar_dates.items():
        for date in dates:
            event = next((event for event in reversed(note.events[index]) if event.end <= date.begin), None)
            if event is None or date.begin - event.end >= _LONGEST_ITEM:
                continue
            between = re.sub(r"\s+", " ", fold(note.text[event.end : date.begin]))
            if "," not in between and note.phrases.dates.on.fullmatch(between):
                yield date.id, event.id


def _dated_lines(note: DatedNote) -> Iterator[Pair]:
    """The first event of a sentence that opens with its date, as in "04.03.2019: mastectomy"."""
    for index, date in note.lone_dates():
        opening = fold(note.text[note.document.sentences[index].begin : date.begin])
        if note.events[index] and note.phrases.dates.opening.fullmatch(opening):
            yield date.id, note.events[index][0].id


def _runs_of_results(note: DatedNote) -> Iterator[Pair]:
    """An unbroken run of tests after a date, as in "On 3 May, Hb 9, WBC 4. Sodium 138." It ends with its line."""
    for index, date in note.lone_dates():
        run = _tests_after(note, index, date)
        if sum(event.value is not None for event in run) >= _SHORTEST_RUN:
            yield from ((date.id, event.id) for event in run)


def _tests_after(note: DatedNote, first: int, date: Time) -> list[Event]:
    run: list[Event] = []
    position = date.end
    for index in range(first, len(note.document.sentences)):
        later = [event for event in note.events[index] if event.begin >= position and event.category != "occurrence"]
        has_another_date = index != first and index in note.calendar_dates
        if has_another_date or not later or "\n" in note.text[position : later[0].begin]:
            break
        if any(event.category != "test" for event in later):
            break
        run += later
        position = later[-1].end
    return run


def _dated_lists(note: DatedNote) -> Iterator[Pair]:
    """The events of the short lines under a heading that holds a date."""
    for index, date in note.lone_dates():
        heading = note.document.sentences[index]
        is_alone = (heading.begin, heading.end) == (date.begin, date.end) and index > 0
        if is_alone or note.text[heading.end - 1] == ":":
            yield from ((date.id, event.id) for item in _items_under(note, index) for event in note.events[item])


def _items_under(note: DatedNote, heading: int) -> Iterator[int]:
    """The indexes of the short lines that follow, up to a blank line, another heading or another date."""
    text, sentences = note.text, note.document.sentences
    section_starts = {section.begin for section in note.document.sections}
    for index in range(heading + 1, len(sentences)):
        line, gap = sentences[index], text[sentences[index - 1].end : sentences[index].begin]
        is_heading = index in note.calendar_dates or line.begin in section_starts or text[line.end - 1] == ":"
        is_next_line = "\n" in gap and not _BLANK_LINE.search(gap)
        if is_heading or not is_next_line or line.end - line.begin > _LONGEST_ITEM:
            return
        yield index


def _in_other_paragraphs(document: Document, table: MentionTable, pairs: Pairs) -> NDArray[np.bool_]:
    breaks = [match.start() for match in _BLANK_LINE.finditer(document.note.text)]
    paragraphs = np.searchsorted(breaks, [mention.begin for mention in table.mentions]) + table.sections
    first, second = pairs.rows.T
    return np.asarray(paragraphs[first] != paragraphs[second])


LINKS: tuple[Rule[PairFinder], ...] = (
    Rule("links.on-date", "link", "contains", 2.0, _on_dates),
    Rule("links.dated-line", "link", "contains", 4.0, _dated_lines),
    Rule("links.run-of-results", "link", "contains", 2.0, _runs_of_results),
    Rule("links.dated-list", "link", "contains", 2.0, _dated_lists),
)
# A link seldom reaches into another paragraph or section.
OTHER_PARAGRAPH: Rule[PairTest] = Rule("links.other-paragraph", "link", "any", -4.0, _in_other_paragraphs)


def link_votes(document: Document, applies: Switch = every_rule) -> Iterator[Vote]:
    """The votes of `LINKS`. Each names the date as its `other`."""
    note = DatedNote(document)
    for rule in switched_on(LINKS, applies):
        yield from (rule.vote(event, date) for date, event in rule.condition(note))


def pair_votes(rule: Rule[PairTest], holds: NDArray[np.bool_], table: MentionTable, pairs: Pairs) -> Iterator[Vote]:
    """The votes of a rule that has tested every pair at once."""
    for first, second in pairs.rows[holds, :2].tolist():
        yield rule.vote(table.mentions[second].id, table.mentions[first].id)
