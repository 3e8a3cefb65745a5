"""Finds where decisions fall in a note: in the one that they were made on, its replacement, and later copies."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from chartline.records.decision import Decision, Passage, hash_of, letters_of
from chartline.records.document import Document
from chartline.stages.note_context import section_at, sentence_at
from chartline.stages.timeline.claim import Claim

# With fewer letters, a sentence is written anew all the time, and its section gives it its sense: "Diabetes."
_SHORTEST_COPY = 20
# A claim's hash is its sentence's, plus its rank there.
_HIGHEST_RANK = 100


class Placed(NamedTuple):
    decision: Decision
    begin: int
    end: int
    # Whether only the sentence is the same: it is in another note, and among other words.
    alone: bool = False
    # Whether the decision was made on another note, which this one does not replace.
    copy: bool = False

    def overlaps(self, begin: int, end: int) -> bool:
        return begin < self.end and self.begin < end


def passage_at(document: Document, begin: int, end: int) -> Passage | None:
    """What a decision on this span keeps, to know its sentence again."""
    if not document.sentences:
        return None
    first, last = min(begin, sentence_at(document, begin).begin), max(end, sentence_at(document, end - 1).end)
    text = document.note.text
    before, after = len(letters_of(text[first:begin])), len(letters_of(text[end:last]))
    digest = hash_of(letters_of(text[first:last]))
    return Passage(digest, before, after, section_at(document, begin), document.note.day.isoformat())


def placed_in(document: Document, decisions: Sequence[Decision], claims: Sequence[Claim] = ()) -> list[Placed]:
    """In the order of the decisions. A note whose text is purged has only its `claims` to know a sentence by."""
    note, sentences = document.note, _Sentences(document, claims)
    placed: list[Placed] = []
    for decision in decisions:
        if decision.note_id is None:
            continue
        if decision.source == note.source and decision.patient_id == note.patient_id:
            is_own, is_replacement = decision.note_id == note.note_id, decision.note_id == note.replaces
        else:
            is_own = is_replacement = False
        if is_own or is_replacement:
            copies = list(sentences.places_of(decision))
            span = decision.place_in(note.text, copies)
            placed += [Placed(decision, *span)] if span else []
        elif decision.passage and decision.passage.day <= note.day.isoformat():
            placed += _copies(document, decision, decision.passage, sentences)
    return placed


def _copies(document: Document, decision: Decision, passage: Passage, sentences: "_Sentences") -> Iterator[Placed]:
    own, text = passage.before + len(decision.quote or "") + passage.after, document.note.text
    leading, trailing = letters_of(decision.leading), letters_of(decision.trailing)
    for begin, end in sentences.places_of(decision):
        reach = 4 * max(len(decision.leading), len(decision.trailing))
        same_before = letters_of(text[max(0, begin - reach) : begin]).endswith(leading)
        same_after = letters_of(text[end : end + reach]).startswith(trailing)
        among_the_same = (same_before and len(leading) > passage.before) or (
            same_after and len(trailing) > passage.after
        )
        if among_the_same or own >= _SHORTEST_COPY or section_at(document, begin) == passage.section:
            yield Placed(decision, begin, end, alone=not among_the_same, copy=True)


class _Sentences:
    """A note's letters, which are the same whatever its case, spacing and line breaks."""

    def __init__(self, document: Document, claims: Sequence[Claim]) -> None:
        self._document, self._claims = document, claims
        self._letters: str | None = None
        self._offsets: list[int] = []

    def places_of(self, decision: Decision) -> Iterator[tuple[int, int]]:
        """The decision's words in each sentence that is the same as its own."""
        passage, quote, text = decision.passage, letters_of(decision.quote or ""), self._document.note.text
        if passage is None or not quote:
            return
        hashed = [claim for claim in self._claims if 0 < claim.sentence - passage.digest <= _HIGHEST_RANK]
        found = [(claim.begin, claim.end) for claim in hashed if letters_of(claim.text) == quote]
        in_text = list(self._in_text(passage, quote, text)) if self._document.sentences else []
        yield from in_text or (found if len(found) == 1 else ())

    def _in_text(self, passage: Passage, quote: str, text: str) -> Iterator[tuple[int, int]]:
        if self._letters is None:
            self._letters = letters_of(text)
        at = passage.before - 1
        while (at := self._letters.find(quote, at + 1)) >= 0:
            start, stop = at - passage.before, at + len(quote) + passage.after
            if stop > len(self._letters) or hash_of(self._letters[start:stop]) != passage.digest:
                continue
            self._offsets = self._offsets or [index for index, letter in enumerate(text) if not letter.isspace()]
            first, begin, end, last = (self._offsets[i] for i in (start, at, at + len(quote) - 1, stop - 1))
            # "No fever." holds "Fever.", and is another sentence.
            opens, closes = sentence_at(self._document, begin).begin, sentence_at(self._document, end).end
            if not any(map(str.isalnum, text[opens:first] + text[last + 1 : closes])):
                yield begin, end + 1
