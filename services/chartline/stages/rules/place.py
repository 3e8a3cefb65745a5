"""An event with the words around it: what the rules on negation, modality, experiencer and side look at."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from chartline.languages import language_of
from chartline.languages.parts.cues import Cues
from chartline.languages.parts.phrases import Phrases
from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event
from chartline.stages.note_context import sentence_index
from chartline.stages.rules.forms import answered_events, lead_ins
from chartline.stages.segmentation.answers import Answer

# Stands for another event in the text before this one.
OTHER_EVENT = "§"

_REACH = 300
_SEPARATORS = re.compile(r"[\s,/()'§:-]+")


@dataclass
class Place:
    """Its texts have no case or accents, and single spaces."""

    event: Event
    cues: Cues
    phrases: Phrases
    # The words of the event, and of its sentence before it, after it and as a whole.
    own: str
    before: str
    after: str
    sentence: str
    # The text just before the sentence, where a heading or a subject may stand. It keeps its line breaks.
    lead: str
    # The lead-ins of the lists that hold the event, and the head of its table, however far back they are.
    lead_in: str
    # What a form answers about the event, and the words that it answers.
    answer: Answer | None
    asked: str
    # The sentence before, as far as `lead` holds it.
    previous: str
    # The answers of `has`, which the events of one sentence share.
    answers: dict[tuple[int, str], bool]

    @property
    def is_problem(self) -> bool:
        return self.event.category == "problem"

    @cached_property
    def since_negation(self) -> str | None:
        """The words between the last true negation and the event, or None if there is none."""
        return after_last(self.cues.negation, self.cues.false_negation.sub(";", self.before))

    @cached_property
    def since_relative(self) -> str | None:
        """The words between the last relative and the event, or None if there is none."""
        return after_last(self.cues.relative, self.before)

    @cached_property
    def own_side(self) -> str | None:
        """The side that the event's own words name. Two sides are both."""
        cues = {"left": self.cues.left, "right": self.cues.right, "bilateral": self.cues.bilateral}
        named = [side for side, cue in cues.items() if cue.search(self.own)]
        if len(named) > 1:
            return "bilateral"
        return named[0] if named else None

    def has(self, cue: re.Pattern[str], text: str) -> bool:
        # Hashing a pattern would read all its code.
        key = (id(cue), text)
        if key not in self.answers:
            self.answers[key] = cue.search(text) is not None
        return self.answers[key]

    def follows(self, cue: re.Pattern[str], before: str | None = None) -> bool:
        """Whether the event comes right after the cue, with only filler between. `before` replaces its own."""
        between = after_last(cue, self.before if before is None else before)
        if between is None or OTHER_EVENT in between or "," in between:
            return False
        return self.is_filler(between)

    def is_filler(self, words: str) -> bool:
        """Whether these words may all stand between a cue and its event."""
        for pattern in (self.cues.filler, self.cues.alternative, self.phrases.lists.conjunction, _SEPARATORS):
            words = pattern.sub("", words)
        return not words


def places(document: Document) -> Iterator[Place]:
    """The place of each event, in order."""
    text = fold(document.note.text)
    leads, answered = lead_ins(document), answered_events(document)
    for index, events in groupby(document.events, lambda event: sentence_index(document, event.begin)):
        language, sentence = language_of(document), document.sentences[index]
        lead = text[max(0, sentence.begin - _REACH) : sentence.begin]
        previous = lead[document.sentences[index - 1].begin - sentence.begin :] if index else ""
        before, position = "", sentence.begin
        answers: dict[tuple[int, str], bool] = {}
        for event in events:
            before = (before + text[position : event.begin])[-_REACH:]
            start, stop = max(sentence.begin, event.begin - _REACH), min(sentence.end, event.end + _REACH)
            parts = (text[event.begin : event.end], before, text[event.end : stop], text[start:stop])
            own, left, right, whole = (" ".join(part.split()) for part in parts)
            answer = answered.get(event.id)
            yield Place(
                event=event,
                cues=language.cues,
                phrases=language.phrases,
                own=own,
                before=left,
                after=right,
                sentence=whole,
                lead=lead,
                lead_in=" ".join(" ".join(text[span.begin : span.end] for span in leads.get(event.id, ())).split()),
                answer=answer,
                asked=text[answer.subject.begin : answer.subject.end] if answer else "",
                previous=previous,
                answers=answers,
            )
            before, position = before + OTHER_EVENT, event.end


def after_last(cue: re.Pattern[str], text: str) -> str | None:
    """The text after the cue's last match, or None if it has none."""
    matches = list(cue.finditer(text))
    return text[matches[-1].end() :] if matches else None
