"""Rules on an event's category."""

import re
from collections.abc import Iterator

from chartline.languages import language_of
from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event
from chartline.stages.note_context import section_at, sentence_at
from chartline.stages.rules.overrides import override
from chartline.vocabulary import Vocabulary

_REACH = 300
_ASIDE = re.compile(r"\([^()]*\)")
_LETTER = re.compile(r"[^\W\d]")


def _allergens(document: Document, _: Vocabulary) -> Iterator[Event]:
    """A drug that the patient is allergic to is a problem, never a treatment given."""
    for event in document.events:
        start = _start_of_allergens(event, document) if event.category == "treatment" else None
        if start is not None and _is_listed_from(start, event, document):
            yield event.revised(category="problem")


def _start_of_allergens(event: Event, document: Document) -> int | None:
    """The offset after the words "allergic to" or the allergy heading that come before the event, if any do."""
    cues, text = language_of(document).cues, document.note.text
    start = max(sentence_at(document, event.begin).begin, event.begin - _REACH)
    if found := list(cues.allergy.finditer(fold(text[start : event.begin]))):
        return start + found[-1].end()
    if section_at(document, event.begin) != "allergies":
        return None
    heading = max(section.begin for section in document.sections if section.begin <= event.begin)
    listed = fold(text[heading : event.begin])
    # After "none", what follows is something else.
    if len(listed) > _REACH or cues.negative_word.search(listed) or cues.self_denying.search(listed):
        return None
    return max(start, text.find(":", heading, event.begin))


def _is_listed_from(start: int, event: Event, document: Document) -> bool:
    """Whether only other events, asides in brackets and joining words stand between the offset and the event."""
    between = list(fold(document.note.text[start : event.begin]))
    for other in document.events:
        for offset in range(max(start, other.begin), min(event.begin, other.end)):
            between[offset - start] = " "
    rest = _ASIDE.sub("", "".join(between))
    joining = language_of(document).phrases.lists.between_allergens
    return "(" not in rest and not _LETTER.search(joining.sub("", rest))


# It runs in `ner`, since an event's concept and attributes depend on its category.
ALLERGEN = override("category.allergen", "category", _allergens)
