"""Reads what an event's date means, from the links and words around it: an onset, a session, a finding, an end."""

from collections import defaultdict
from typing import NamedTuple

from chartline.records.document import Document
from chartline.records.mentions import Event, Time
from chartline.stages.note_context import sentence_at
from chartline.stages.timeline.claim import CALLED_OFF, DIRECT, FINDING, ONSET, PRIOR, PROPOSED, SESSION, days
from chartline.stages.timeline.concept_matching import LISTS, ConceptMatcher
from chartline.stages.timeline.words import has_cue, is_list

# "Three weeks ago" gives a day, but the writer meant one near it.
_SLACKS = (("about_a_year", 120), ("about_a_month", 15), ("about_a_week", 4))
# How far a verb such as "started" may stand from its event when no link joins them.
_REACH = 30


class Timing(NamedTuple):
    date: str | None
    basis: str | None
    role: str | None
    relative: bool
    slack: int
    end_date: str | None
    stopped: bool


class Timings:
    def __init__(self, document: Document, matcher: ConceptMatcher) -> None:
        self._document, self._matcher, self._today = document, matcher, document.note.day.toordinal()
        mentions: list[Event | Time] = [*document.events, *document.times]
        self._mentions = {mention.id: mention for mention in mentions}
        self._places = {event.id: index for index, event in enumerate(document.events)}
        # By event and kind of link: what it begins on, ends on, is contained by, or comes after.
        self._linked: dict[tuple[str, str], list[Event | Time]] = defaultdict(list)
        for relation in document.relations:
            backward = relation.type in ("contains", "before")
            own, other = (relation.target, relation.source) if backward else (relation.source, relation.target)
            if other in self._mentions:
                self._linked[own, relation.type].append(self._mentions[other])

    def sentence_of(self, event: Event) -> str:
        sentence = sentence_at(self._document, event.begin)
        return self._document.note.text[max(sentence.begin, event.begin - 200) : min(sentence.end, event.end + 200)]

    def begins_before(self, event: Event) -> tuple[int, ...]:
        earlier = (*self._linked[event.id, "before"], *self._linked[event.id, "contains"])
        return tuple(sorted({mention.begin for mention in earlier if isinstance(mention, Event)}))

    def of(self, event: Event) -> Timing:
        date, basis, end_date = event.date, event.date_basis, event.end_date
        started, stopped = self._verb(event, "begins-on", "start"), self._verb(event, "ends-on", "stop")
        source = self._source(event)
        if started and not stopped and end_date is not None and date == end_date:
            # "Started on" was linked as an end.
            basis, end_date = "stated", None
        elif started and basis != "stated" and started.date_basis == "stated":
            date, basis, source = started.date, "stated", self._source(started)
        elif stopped and not started and end_date is None and stopped.date_basis == "stated":
            end_date = stopped.date
            if basis != "stated" or date == end_date:
                date, basis, source = end_date, "end", self._source(stopped)
        elif started and date is None and self._is_prescribed(event):
            date, basis = self._document.note.day.isoformat(), "note"
        over = days(end_date)[0] <= self._today if end_date else stopped is not None
        relative = basis == "note" or (source is not None and self._counts_from_note(source))
        vague = source and relative and date and (source.time_class == "duration" or "W" not in date)
        slack = next((slack for cue, slack in _SLACKS if has_cue(cue, source.text)), 0) if source and vague else 0
        role = self._role(event, date, basis, source, started is not None, over)
        return Timing(date, basis, role, relative, slack, end_date, over)

    def _is_prescribed(self, event: Event) -> bool:
        """ "Start metformin" is a plan for today. "Start chemotherapy" waits for an appointment."""
        drug = self._matcher.is_a(event.concept or "", "medication") and not self._waits(event)
        return drug and event.doc_time_rel == "after" and not has_cue("later", self.sentence_of(event))

    def _waits(self, event: Event) -> bool:
        return self._matcher.is_a(event.concept or "", *LISTS["by_appointment"])

    def _counts_from_note(self, time: Time) -> bool:
        if time.anchor == "context":
            # "Two days later" moves with the note if the time before it does.
            earlier = [t for t in self._document.times if t.begin < time.begin and t.anchor != "context" and t.value]
            dates = [other for other in earlier if other.time_class in ("date", "time")]
            return not dates or dates[-1].anchor == "note"
        return time.anchor == "note" or time.time_class == "duration"

    def _source(self, event: Event) -> Time | None:
        """The time that dated the event."""
        kinds = ("ends-on",) if event.date_basis == "end" else ("begins-on", "contains", "overlap")
        linked = [mention for kind in kinds for mention in self._linked[event.id, kind]]
        found = [self._mentions.get(event.date_source or ""), *linked]
        found += [outer for container in linked for outer in self._linked[container.id, "contains"]]
        return next((time for time in found if isinstance(time, Time)), None) if event.date_basis != "note" else None

    def _verb(self, event: Event, link: str, cue: str) -> Event | None:
        """The word, such as "started" or "stopped", that is linked to the event or stands right beside it."""
        if event.category not in ("problem", "treatment"):
            return None
        for mention in self._linked[event.id, link]:
            if isinstance(mention, Event) and _is_verb(mention, cue):
                return mention
        if cue == "stop" and event.doc_time_rel in ("before-overlap", "after"):
            return None
        events, index = self._document.events, self._places[event.id]
        text, first = self._document.note.text, index
        while first > 0 and is_list(text[events[first - 1].end : events[first].begin]) and index - first < 5:
            if events[first - 1].category != event.category:
                break
            first -= 1
        sentence = sentence_at(self._document, event.begin)
        before, after = events[first - 1] if first else None, events[index + 1] if index + 1 < len(events) else None
        if before and before.begin >= sentence.begin and events[first].begin - before.end <= _REACH:
            if _is_verb(before, cue):
                return before
            if before.type == "aspectual":
                return None
        if after is None or after.end > sentence.end or not _is_verb(after, cue):
            return None
        between = text[event.end : after.begin]
        return after if len(between) <= _REACH and not has_cue("list", between) else None

    def _role(
        self, event: Event, date: str | None, basis: str | None, source: Time | None, started: bool, over: bool
    ) -> str | None:
        if event.polarity == "neg" and event.category != "problem" and has_cue("called_off", self.sentence_of(event)):
            return CALLED_OFF
        if started and (basis in ("stated", "note") or event.doc_time_rel == "after"):
            return ONSET
        if date is None and event.doc_time_rel == "after" and self._waits(event):
            return None if has_cue("continue", self.sentence_of(event)) else PROPOSED
        if date is None:
            leading = self._document.note.text[max(0, event.begin - 12) : event.end]
            return PRIOR if event.section in ("past-history", "comparison") or has_cue("prior", leading) else None
        begins = any(isinstance(mention, Time) for mention in self._linked[event.id, "begins-on"])
        if basis == "stated" and (begins or (source and source.time_class == "duration")):
            return ONSET
        if basis != "end" and not over and self._is_session(event, date, basis):
            return SESSION
        if basis != "stated":
            # The report of an operation gives its day as surely as a stated date does.
            done_now = event.section == "procedure" or has_cue("session", self.sentence_of(event))
            return DIRECT if basis == "note" and self._matcher.traits(event.concept).rare and done_now else None
        contained = any(isinstance(mention, Time) for mention in self._linked[event.id, "contains"])
        return FINDING if self._linked[event.id, "contains"] and not contained else DIRECT

    def _is_session(self, event: Event, date: str, basis: str | None) -> bool:
        if event.category != "treatment" or event.doc_time_rel not in ("before", "overlap"):
            return False
        first, last = days(date)
        given = basis == "stated" or has_cue("session", self.sentence_of(event))
        return first == last and given and not self._matcher.traits(event.concept).rare


def _is_verb(event: Event, cue: str) -> bool:
    real = event.category == "occurrence" and event.polarity == "pos" and event.modality == "actual"
    return real and has_cue(cue, event.text)
