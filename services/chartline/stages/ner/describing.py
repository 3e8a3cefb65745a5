"""Gives events their section and their concept."""

from dataclasses import replace

from chartline.records.document import Document
from chartline.stages.note_context import section_at, sentence_at
from chartline.vocabulary import Vocabulary

_CONTEXT_CHARACTERS = 150


def with_sections_and_concepts(document: Document, vocabulary: Vocabulary) -> Document:
    events, text = [], document.note.text
    for event in document.events:
        sentence = sentence_at(document, event.begin)
        around = text[
            max(sentence.begin, event.begin - _CONTEXT_CHARACTERS) : min(sentence.end, event.end + _CONTEXT_CHARACTERS)
        ]
        section = section_at(document, event.begin)
        around += " allergies" if section == "allergies" else ""
        concept = vocabulary.match(event.text, document.language or "en", event.category, around)
        key = concept.key if concept else None
        described = (event.section, event.concept) == (section, key)
        events.append(event if described else event.revised(section=section, concept=key))
    return replace(document, events=tuple(events))
