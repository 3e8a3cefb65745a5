"""Finds a note's language, sections and sentences. It never changes the text."""

from collections.abc import Sequence
from dataclasses import replace

from chartline.languages import LANGUAGES, all_languages, get_language
from chartline.records.document import Document
from chartline.stages.segmentation.detection import identify_language
from chartline.stages.segmentation.structure import find_structure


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
    structure = find_structure(note.text, get_language(code))
    return replace(document, language=code, sections=structure.sections, sentences=structure.sentences)
