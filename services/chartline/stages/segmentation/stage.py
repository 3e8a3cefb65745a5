"""Finds a note's language, sections and sentences. It never changes the text."""

from collections.abc import Sequence
from dataclasses import replace

from chartline.languages import LANGUAGES
from chartline.records.document import Document
from chartline.stages.segmentation.language import language_of
from chartline.stages.segmentation.sections import find_sections
from chartline.stages.segmentation.sentences import find_sentences


def segment(documents: Sequence[Document]) -> list[Document]:
    return [_segment(document) for document in documents]


def _segment(document: Document) -> Document:
    note = document.note
    if note.status == "retracted":
        return replace(document, skipped="retracted")
    language = language_of(note.text, note.language)
    if language not in LANGUAGES:
        return replace(document, language=language, skipped="the note is in neither English nor French")
    sections = find_sections(note.text)
    sentences = find_sentences(note.text, [section.begin for section in sections])
    return replace(document, language=language, sections=sections, sentences=sentences)
