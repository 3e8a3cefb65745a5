"""Rules on an event's relation to the note's date, where the words beside it settle that."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from chartline.languages import language_of
from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event, Vote
from chartline.stages.durations import runs_up_to_note
from chartline.stages.note_context import sentence_at
from chartline.stages.rules.overrides import override
from chartline.stages.rules.rule import FAIR, STRONG, Group, Rule, Switch, every_rule, first_of_each
from chartline.stages.timeline.concept_matching import ConceptMatcher

_REACH = 200
# How far before and after an event its duration may stand.
_DURATION_BEFORE, _DURATION_AFTER = 24, 12
# How far after an operation the word "today" may end.
_TODAY_AFTER = 40


class Clause:
    """An event with the folded words of its sentence on each side. Unlike a `Place`, it hides no other event."""

    def __init__(self, event: Event, document: Document) -> None:
        text, sentence = document.note.text, sentence_at(document, event.begin)
        self.event, self.document, self.sentence = event, document, sentence
        self.cues = language_of(document).cues
        self.before = " ".join(fold(text[max(sentence.begin, event.begin - _REACH) : event.begin]).split())
        self.after = " ".join(fold(text[event.end : min(sentence.end, event.end + _REACH)]).split())


def _is_planned(clause: Clause) -> bool:
    """Such as "will obtain an MRI". "Surgery scheduled for May was cancelled" is told afterwards."""
    cues, before, after = clause.cues, clause.before, clause.after
    if clause.event.category not in ("test", "treatment"):
        return False
    follows_a_plan = any(len(before[cue.end() :].split()) <= 1 for cue in cues.plan.finditer(before + " "))
    if not follows_a_plan and not cues.plan_after.match(after):
        return False
    return not cues.past.search(f"{before} {after}")


def _goes_on(clause: Clause, category: str) -> bool:
    """Such as "vertigo since Monday" and "a 5-day history of fever"."""
    if (clause.event.category, clause.event.polarity) != (category, "pos") or clause.cues.past.search(clause.before):
        return False
    return bool(clause.cues.since.match(clause.after)) or _has_a_duration_up_to_now(clause)


def _has_a_duration_up_to_now(clause: Clause) -> bool:
    event, document, sentence = clause.event, clause.document, clause.sentence
    first = bisect_left(document.times, event.begin - _DURATION_BEFORE, key=lambda time: time.end)
    stop = bisect_right(document.times, event.end + _DURATION_AFTER, key=lambda time: time.begin)
    beside = (time for time in document.times[first:stop] if sentence.begin <= time.begin < sentence.end)
    return any(time.time_class == "duration" and runs_up_to_note(time, event, document) for time in beside)


GROUPS: tuple[Group[Clause], ...] = (
    (Rule("doc-time.planned", "doc_time_rel", "after", STRONG, _is_planned),),
    (
        Rule("doc-time.lasting-problem", "doc_time_rel", "before-overlap", STRONG, lambda c: _goes_on(c, "problem")),
        Rule("doc-time.lasting-treatment", "doc_time_rel", "before-overlap", FAIR, lambda c: _goes_on(c, "treatment")),
    ),
)


def doc_time_votes(document: Document, applies: Switch = every_rule) -> Iterator[Vote]:
    return first_of_each(GROUPS, ((event.id, Clause(event, document)) for event in document.events), applies)


def _recalled(document: Document, matcher: ConceptMatcher) -> Iterator[Event]:
    """In "status post mastectomy", the operation is neither today's nor a planned one."""
    text, phrases = document.note.text, language_of(document).phrases.tense
    for event in document.events:
        if event.concept is None or event.date_basis not in (None, "note") or event.doc_time_rel == "before":
            continue
        if not matcher.traits(event.concept).rare and not matcher.is_a(event.concept, "chemotherapy", "radiotherapy"):
            continue
        sentence = sentence_at(document, event.begin)
        before = text[max(sentence.begin, event.begin - _REACH) : event.begin].rstrip(" ,'")
        after = text[event.end : min(sentence.end, event.end + _TODAY_AFTER)]
        if phrases.recalled.search(fold(before)) and not phrases.today.search(fold(after)):
            yield event.revised(doc_time_rel="before", date=None, date_basis=None)


OVERRIDES = (override("doc-time.recalled", "doc_time_rel", _recalled),)
