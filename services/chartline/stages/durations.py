"""Tells a duration that runs up to the note ("cough for 3 weeks") from one that does not ("continue for 5 days")."""

from chartline.records.dates import bounds, calendar_date
from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event, Time
from chartline.stages.ner.cue_words import cues_of
from chartline.stages.note_context import sentence_at

_REACH = 100


def runs_up_to_note(duration: Time, event: Event, document: Document) -> bool:
    cues, sentence, text = cues_of(document.language or "en"), sentence_at(document, duration.begin), document.note.text
    start = max(sentence.begin, duration.begin - _REACH)
    before, own, after = (
        " ".join(fold(part).split())
        for part in (text[start : duration.begin], duration.text, text[duration.end : duration.end + _REACH])
    )
    cued = any(cue.end() >= len(before) for cue in cues.up_to_now.finditer(f"{before} {own}"))
    if not (cued or cues.up_to_now_after.match(after)) or cues.course.search(f"{before.rpartition(',')[2]} {own}"):
        return False
    if event.polarity == "neg" or (event.category == "treatment" and not cues.in_use.search(f"{before} {own}")):
        return False
    # "On 3 March he came with a cough for a week" counts back from another day.
    earlier = (calendar_date(time.value) for time in document.times if sentence.begin <= time.begin < duration.begin)
    return not any(value and (document.note.day - bounds(value)[1]).days > 0 for value in earlier)
