"""Rows of the NOTE_NLP table of the OMOP Common Data Model 5.4: one for each mention of an entry."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import count

from chartline.records.entry import Citation, Entry, Timeline
from chartline.records.mentions import ENTRY_ATTRIBUTES

COLUMNS: dict[str, type] = {
    "note_nlp_id": int,
    "note_id": str,
    "section_concept_id": int,
    "snippet": str,
    "offset": str,
    "lexical_variant": str,
    "note_nlp_concept_id": int,
    "note_nlp_source_concept_id": int,
    "nlp_system": str,
    "nlp_date": str,
    "nlp_datetime": str,
    "term_exists": str,
    "term_temporal": str,
    "term_modifiers": str,
}
# The widths of the model's columns.
_VARIANT_CHARACTERS, _MODIFIER_CHARACTERS = 250, 2000
_NO_MATCHING_CONCEPT = 0


def note_nlp_rows(timelines: Iterable[Timeline], system: str, moment: datetime) -> Iterator[dict[str, object]]:
    numbers = count(1)
    for timeline in timelines:
        for entry, mention in ((e, m) for e in timeline.entries for m in e.mentions):
            happened = entry.concerns_patient and entry.modality == "actual" and not entry.planned
            yield dict.fromkeys(COLUMNS) | {
                "note_nlp_id": next(numbers),
                "note_id": mention.note_id,
                "section_concept_id": _NO_MATCHING_CONCEPT,
                "offset": str(mention.begin),
                "lexical_variant": mention.text[:_VARIANT_CHARACTERS],
                "note_nlp_concept_id": _concept_id(entry),
                "note_nlp_source_concept_id": _NO_MATCHING_CONCEPT,
                "nlp_system": system,
                "nlp_date": moment.date().isoformat(),
                "nlp_datetime": moment.strftime("%Y-%m-%d %H:%M:%S"),
                "term_exists": "Y" if happened else "N",
                "term_temporal": entry.date,
                "term_modifiers": _modifiers(entry, mention),
            }


def _concept_id(entry: Entry) -> int:
    codes = (code["code"] for code in entry.codes if code["system"].lower() == "omop")
    return next((int(code) for code in codes if code.isdecimal() and len(code) < 19), _NO_MATCHING_CONCEPT)


def _modifiers(entry: Entry, mention: Citation) -> str:
    names = ("concept", "category", *ENTRY_ATTRIBUTES, "value", "unit", "date_basis")
    modifiers = {name: getattr(entry, name) for name in (*names, "end_date", "review")}
    modifiers |= {"planned": "true" if entry.planned else None, "entry_id": entry.id}
    modifiers |= {"patient_id": mention.patient_id, "source": mention.source}
    pairs = (f"{name}={value.replace(';', ',')}" for name, value in modifiers.items() if value)
    return ";".join(pairs)[:_MODIFIER_CHARACTERS]
