"""Rules on an event's relation to the note's date, where the words beside it settle that."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from chartline.languages import language_of
from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event, Vote
from chartline.stages.durations import runs_up_to_note
from chartline.stages.note_context import sentence_at
from chartline.stages.rules.rule import STRONG, Group, Rule, Switch, every_rule, first_of_each

_REACH = 200
# How far before and after an event its duration may stand.
_DURATION_BEFORE, _DURATION_AFTER = 24, 12


class Clause:
    """An event with the folded words of its sentence on each side. Unlike a `Place`, it hides no other event."""

    def __init__(self, event: Event, document: Document) -> None:
        self.event, self.document, self.sentence = event, document, sentence_at(document, event.begin)
        self.cues = language_of(document).cues

    @property
    def before(self) -> str:
        return self._words(max(self.sentence.begin, self.event.begin - _REACH), self.event.begin)

    @property
    def after(self) -> str:
        return self._words(self.event.end, min(self.sentence.end, self.event.end + _REACH))

    def _words(self, begin: int, end: int) -> str:
        return " ".join(fold(self.document.note.text[begin:end]).split())


def _goes_on(clause: Clause) -> bool:
    """Such as "vertigo since Monday" and "a 5-day history of fever"."""
    if (clause.event.category, clause.event.polarity) != ("problem", "pos"):
        return False
    is_lasting = bool(clause.cues.since.match(clause.after)) or _has_a_duration_up_to_now(clause)
    return is_lasting and not clause.cues.past.search(clause.before)


def _has_a_duration_up_to_now(clause: Clause) -> bool:
    event, document, sentence = clause.event, clause.document, clause.sentence
    first = bisect_left(document.times, event.begin - _DURATION_BEFORE, key=lambda time: time.end)
    stop = bisect_right(document.times, event.end + _DURATION_AFTER, key=lambda time: time.begin)
    beside = (time for time in document.times[first:stop] if sentence.begin <= time.begin < sentence.end)
    return any(time.time_class == "duration" and runs_up_to_note(time, event, document) for time in beside)


GROUPS: tuple[Group[Clause], ...] = (
    (Rule("doc-time.lasting-problem", "doc_time_rel", "before-overlap", STRONG, _goes_on),),
)


def doc_time_votes(document: Document, applies: Switch = every_rule) -> Iterator[Vote]:
    return first_of_each(GROUPS, ((event.id, Clause(event, document)) for event in document.events), applies)
