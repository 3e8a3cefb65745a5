"""A drug that the patient is allergic to is a problem, never a treatment given, whatever the tagger says."""

import re
from dataclasses import replace

from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event
from chartline.stages.ner.cue_words import cues_of
from chartline.stages.note_context import section_at, sentence_at

_REACH = 300
_ASIDE = re.compile(r"\([^()]*\)")
_JOINING = re.compile(r"[\W\d]+|\b(?:and|or|to|et|ou|a|au|aux|la|le|l)\b")


def with_allergens(document: Document) -> Document:
    events = (
        event.revised(category="problem") if event.category == "treatment" and _is_allergen(event, document) else event
        for event in document.events
    )
    return replace(document, events=tuple(events))


def _is_allergen(event: Event, document: Document) -> bool:
    """Whether only other events stand between it and the words "allergic to", or an allergy heading."""
    cues, text = cues_of(document.language or "en"), document.note.text
    start = max(sentence_at(document, event.begin).begin, event.begin - _REACH)
    if found := list(cues.allergy.finditer(fold(text[start : event.begin]))):
        start += found[-1].end()
    elif section_at(document, event.begin) == "allergies":
        heading = max(section.begin for section in document.sections if section.begin <= event.begin)
        listed = fold(text[heading : event.begin])
        # After "none", what follows is something else.
        if len(listed) > _REACH or cues.negative_word.search(listed) or cues.self_denying.search(listed):
            return False
        start = max(start, text.find(":", heading, event.begin))
    else:
        return False
    between = list(fold(text[start : event.begin]))
    for other in document.events:
        for offset in range(max(start, other.begin), min(event.begin, other.end)):
            between[offset - start] = " "
    rest = _ASIDE.sub("", "".join(between))
    return "(" not in rest and not _JOINING.sub("", rest)
