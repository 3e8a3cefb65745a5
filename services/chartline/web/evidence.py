"""An entry's mentions in their sentences, and a note with all that was found in it."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chartline.records.annotated import annotations_to_json
from chartline.records.document import Document
from chartline.records.entry import Citation
from chartline.records.mentions import Span
from chartline.store import PurgedDocument, note_key

# On each side of a mention.
_MOST_CONTEXT = 240


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    """All offsets are the note's."""

    patient_id: str
    source: str
    note_id: str
    day: str
    note_type: str | None
    language: str | None
    begin: int
    end: int
    sentence: str
    sentence_begin: int
    # The date that this mention alone gives, and the words that it was read from.
    date: str | None
    date_basis: str | None
    date_span: Span | None


def evidence_for(mentions: Iterable[Citation], documents: Mapping[tuple[str, str, str], Document]) -> list[Evidence]:
    """A mention whose note has changed since the entry was read is left out."""
    found = ((mention, documents.get(note_key(mention))) for mention in mentions)
    return [_evidence(m, d) for m, d in found if d is not None and d.note.text[m.begin : m.end] == m.text]


def _evidence(mention: Citation, document: Document) -> Evidence:
    note = document.note
    event = next((e for e in document.events if (e.begin, e.end) == (mention.begin, mention.end)), None)
    time = next((time for time in document.times if event and time.id == event.date_source), None)
    begin = max(_sentence_at(document, mention.begin).begin, mention.begin - _MOST_CONTEXT)
    end = min(max(_sentence_at(document, mention.end - 1).end, mention.end), mention.end + _MOST_CONTEXT)
    if time and mention.begin - _MOST_CONTEXT <= time.begin and time.end <= mention.end + _MOST_CONTEXT:
        # The date often stands in the sentence before.
        begin, end = min(begin, time.begin), max(end, time.end)
    return Evidence(
        patient_id=note.patient_id,
        source=note.source,
        note_id=note.note_id,
        day=note.day.isoformat(),
        note_type=note.note_type,
        language=document.language,
        begin=mention.begin,
        end=mention.end,
        sentence=note.text[begin:end],
        sentence_begin=begin,
        date=event.date if event else None,
        date_basis=event.date_basis if event else None,
        date_span=Span(time.begin, time.end) if time else None,
    )


def _sentence_at(document: Document, offset: int) -> Span:
    index = bisect_right(document.sentences, offset, key=lambda sentence: sentence.begin)
    return document.sentences[index - 1] if index else Span(0, len(document.note.text))


def note_to_json(document: Document, cited: Sequence[tuple[Citation, str]] = ()) -> dict[str, Any]:
    """What `annotate` prints, with the note's text and the entry that each mention belongs to."""
    note = document.note
    return annotations_to_json(document) | {
        **{name: getattr(note, name) for name in ("created_at", "version", "note_type", "text")},
        "confidentiality": note.confidentiality or "normal",
        "day": note.day.isoformat(),
        "purged": isinstance(document, PurgedDocument),
        "entries": [{"begin": m.begin, "end": m.end, "entry_id": entry_id} for m, entry_id in cited],
    }
