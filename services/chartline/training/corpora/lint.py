"""Finds labels that are legal one by one but wrong together."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from chartline.records.dates import agrees_with_relation, calendar_date
from chartline.records.document import Document
from chartline.records.mentions import Detail, Event, Mention, Person
from chartline.training.corpora.example import Example

LONGEST_EVENT_WORDS = 12

_PERIOD = r"P(?:[0-9.X]+[YMWD])*(?:T(?:[0-9.X]+[HMS])+)?"
_DAY = r"[0-9X]{4}(?:-[0-9X]{2}(?:-[0-9X]{2})?|-W[0-9]{2}(?:-WE)?|-(?:SP|SU|FA|WI|Q[1-4]|H[12]))?"
_VALUES = {
    "date": re.compile(rf"{_DAY}|(?:PAST|PRESENT|FUTURE)_REF"),
    "time": re.compile(rf"(?:{_DAY})?T(?:[0-9]{{2}}(?::[0-9]{{2}}){{0,2}}|MO|AF|EV|NI)"),
    "duration": re.compile(_PERIOD),
    "set": re.compile(_PERIOD),
    "quantifier": re.compile(r"[0-9X]+X"),
    "prepostexp": re.compile(_DAY),
}


def faults(example: Example) -> Iterator[str]:
    document = example.document
    yield from _value_faults(document)
    yield from _span_faults(document)
    yield from _link_faults(document)
    yield from _chain_faults(document)


def _value_faults(document: Document) -> Iterator[str]:
    for time in document.times:
        value = time.value
        if value and not _VALUES[time.time_class].fullmatch(value):
            yield f"{time.text!r}: {value} is no value for a {time.time_class}"
        elif value and re.match(r"[0-9]{4}", value) and calendar_date(value) is None:
            yield f"{time.text!r}: {value} is not in the calendar"
    own = {calendar_date(time.value) for time in document.times if time.role in ("specimen", "operation", "visit")}
    for event in document.events:
        if event.doc_time_rel == "overlap" and event.date in own:
            continue
        # What is still going on may have a planned end.
        stated = event.date if event.date_basis != "end" or event.doc_time_rel == "before" else None
        if stated and not agrees_with_relation(stated, event.doc_time_rel or "", document.note.day):
            yield f"{event.text!r} is dated {event.date}, so it cannot be {event.doc_time_rel}"


def _span_faults(document: Document) -> Iterator[str]:
    layers: tuple[Sequence[Mention | Detail], ...] = (document.events, document.times, document.details)
    for layer in layers:
        for first, second in pairwise(layer):
            if second.begin < first.end:
                yield f"{first.text!r} overlaps {second.text!r}"
    for event in document.events:
        if len(event.text.split()) > LONGEST_EVENT_WORDS:
            yield f"{event.text!r} is too long for an event"


def _link_faults(document: Document) -> Iterator[str]:
    words = {mention.id: mention.text for mention in document.mentions}
    for relation in document.relations:
        if relation.source == relation.target or "p" in (relation.source[0], relation.target[0]):
            yield f"{words[relation.source]!r} is linked to itself or to a person"
    for kind in ("contains", "before"):
        graph = defaultdict(set)
        for relation in document.relations:
            if relation.type == kind:
                graph[relation.target].add(relation.source)
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            yield f"a cycle of {kind} links: {[words[mention_id] for mention_id in error.args[1]]}"


def _chain_faults(document: Document) -> Iterator[str]:
    by_id: dict[str, Mention] = {mention.id: mention for mention in document.mentions}
    for chain in document.chains:
        members = [by_id[mention_id] for mention_id in chain]
        events = [member for member in members if isinstance(member, Event)]
        if events and any(isinstance(member, Person) and not member.pronoun for member in members):
            yield f"the chain of {events[0].text!r} mixes events and people"
        if {"left", "right"} <= {event.laterality for event in events}:
            yield f"the chain of {events[0].text!r} has both sides"
