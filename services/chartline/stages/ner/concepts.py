"""Gives events their section and their concept."""

from dataclasses import replace

from chartline.languages import language_of
from chartline.records.document import Document
from chartline.stages.note_context import section_at, words_around
from chartline.vocabulary import Vocabulary

_CONTEXT_CHARACTERS = 150


def with_sections_and_concepts(document: Document, vocabulary: Vocabulary) -> Document:
    if document.skipped:
        return document
    events = []
    for event in document.events:
        around = words_around(document, event, _CONTEXT_CHARACTERS)
        section = section_at(document, event.begin)
        if section == "allergies":
            # The heading is part of the context, even where it is in another sentence.
            around += f" {section}"
        concept = vocabulary.match(event.text, language_of(document).code, event.category, around)
        key = concept.key if concept else None
        described = (event.section, event.concept) == (section, key)
        events.append(event if described else event.revised(section=section, concept=key))
    return replace(document, events=tuple(events))
