"""Finds a note's language, sections and sentences. It never changes the text."""

from collections.abc import Sequence
from dataclasses import replace

from chartline.languages import LANGUAGES, all_languages, get_language
from chartline.records.document import Document
from chartline.stages.segmentation.detection import identify_language
from chartline.stages.segmentation.sections import find_sections
from chartline.stages.segmentation.sentences import find_sentences


def segment(documents: Sequence[Document]) -> list[Document]:
    return [_segment(document) for document in documents]


def _segment(document: Document) -> Document:
    note = document.note
    if note.status == "retracted":
        return replace(document, skipped="retracted")
    code = identify_language(note.text, note.language)
    if code not in LANGUAGES:
        names = " nor ".join(language.identity.name for language in all_languages())
        return replace(document, language=code, skipped=f"the note is in neither {names}")
    language = get_language(code)
    sections = find_sections(note.text, language)
    sentences = find_sentences(note.text, language, [section.begin for section in sections])
    return replace(document, language=code, sections=sections, sentences=sentences)
