"""Rules that back up the network where the words beside an event settle its relation to the note's date."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event
from chartline.stages.durations import runs_up_to_note
from chartline.stages.ner.cue_words import cues_of
from chartline.stages.note_context import sentence_at

_STRONG, _FAIR = 5.0, 2.5
_REACH, _BESIDE = 200, 24


def relation_evidence(event: Event, document: Document) -> Iterator[tuple[str, float]]:
    """Relations, each with the log-odds that are added to the network's own."""
    cues, text, sentence = cues_of(document.language or "en"), document.note.text, sentence_at(document, event.begin)
    before = " ".join(fold(text[max(sentence.begin, event.begin - _REACH) : event.begin]).split())
    after = " ".join(fold(text[event.end : min(sentence.end, event.end + _REACH)]).split())
    if event.category in ("test", "treatment"):
        leads = any(len(before[cue.end() :].split()) <= 1 for cue in cues.plan.finditer(before + " "))
        # "Surgery scheduled for May was cancelled" is told afterwards.
        if (leads or cues.plan_after.match(after)) and not cues.past.search(f"{before} {after}"):
            yield "after", _STRONG
    lasting = event.category in ("problem", "treatment") and event.polarity == "pos"
    if lasting and not cues.past.search(before) and (cues.since.match(after) or _has_lasted(event, document)):
        yield "before-overlap", _STRONG if event.category == "problem" else _FAIR


def _has_lasted(event: Event, document: Document) -> bool:
    first = bisect_left(document.times, event.begin - _BESIDE, key=lambda time: time.end)
    stop = bisect_right(document.times, event.end + _BESIDE // 2, key=lambda time: time.begin)
    sentence = sentence_at(document, event.begin)
    beside = (time for time in document.times[first:stop] if sentence.begin <= time.begin < sentence.end)
    return any(time.time_class == "duration" and runs_up_to_note(time, event, document) for time in beside)
