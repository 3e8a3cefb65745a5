"""Reads the XMI of E3C's first layer (Magnini et al. 2020)."""

import re
from collections.abc import Iterator
from pathlib import Path

from defusedxml.ElementTree import parse

from chartline.records.document import Document
from chartline.records.errors import InputError
from chartline.records.mentions import Event, Span
from chartline.records.note import Note
from chartline.training.corpora.example import Example


def training_ids(folder: Path) -> set[str]:
    """The official training documents. All others are for testing."""
    path = folder / "train_test_split.txt"
    try:
        return set(re.findall(r"'([A-Z]{2}[0-9]+)'", path.read_text(encoding="utf-8")))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None


def read_e3c(folder: Path) -> Iterator[Example]:
    for path in sorted(folder.rglob("*.xml")):
        root = parse(path).getroot()
        text, about = root.find("{*}Sofa").get("sofaString"), root.find("{*}METADATA").attrib
        spans = sorted({(int(e.get("begin")), int(e.get("end"))) for e in root.findall("{*}EVENT")})
        events = tuple(
            Event(id=f"e{n}", begin=b, end=e, text=text[b:e], head=Span(b, e), category="problem")
            for n, (b, e) in enumerate(spans, 1)
        )
        language = about["docLanguage"]
        note = Note(patient_id=path.stem, note_id=path.stem, created_at=about["docTime"], text=text, language=language)
        yield Example(Document(note, language, events=events), "e3c", frozenset({"events", "heads"}))
