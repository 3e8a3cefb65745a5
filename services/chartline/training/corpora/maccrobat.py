"""Reads MACCROBAT's case reports (Caufield 2019, CC BY 4.0), of which we use the typed events."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from chartline.records.document import Document
from chartline.records.mentions import Event, Span
from chartline.records.note import Note
from chartline.training.corpora.example import Example

_CATEGORIES = {
    **dict.fromkeys(("Sign_symptom", "Disease_disorder"), "problem"),
    **dict.fromkeys(("Therapeutic_procedure", "Medication"), "treatment"),
    **{"Diagnostic_procedure": "test", "Clinical_event": "occurrence"},
}
# Never part of our events. Any other span may be: we keep modifiers inside, and History spans hide disorders.
_OUTSIDE_EVENTS = frozenset(
    {"Age", "Sex", "Date", "Time", "Duration", "Frequency", "Dosage", "Distance", "Area", "Volume", "Subject"}
)
_SPAN_LINE = re.compile(r"^T[0-9]+\t(\w+) ([0-9]+)(?: [0-9 ;]+)? ([0-9]+)\t", re.MULTILINE)
_JOINING_WORDS = re.compile(r"[ -]*(?:(?:of|in|on|to)(?: the| both)?)? ?")
# The reports have no date, and nothing that is learnt from them depends on this one.
_ANY_DAY = "2020-01-01"


def read_maccrobat(folder: Path) -> Iterator[Example]:
    for path in sorted(folder.glob("*.ann")):
        text = path.with_suffix(".txt").read_bytes().decode()
        lines = _SPAN_LINE.findall(path.read_text(encoding="utf-8"))
        spans = sorted((int(begin), int(end), kind) for kind, begin, end in lines if kind not in _OUTSIDE_EVENTS)
        events: list[Event] = []
        for begin, end, kind in spans:
            if kind in _CATEGORIES and (not events or events[-1].end <= begin):
                words, head, name = text[begin:end], Span(begin, end), f"e{len(events) + 1}"
                events.append(Event(id=name, begin=begin, end=end, text=words, head=head, category=_CATEGORIES[kind]))
        unsure = [Span(begin, end) for begin, end, kind in spans if kind not in _CATEGORIES]
        unsure += [
            Span(a[1], b[0]) for a, b in pairwise(spans) if a[1] < b[0] and _JOINING_WORDS.fullmatch(text, a[1], b[0])
        ]
        note = Note(patient_id=path.stem, note_id=path.stem, created_at=_ANY_DAY, text=text, language="en")
        document = Document(note=note, language="en", events=tuple(events))
        yield Example(
            document, "maccrobat", frozenset({"events"}), unsure=tuple(unsure), unmarked=frozenset({"occurrence"})
        )
