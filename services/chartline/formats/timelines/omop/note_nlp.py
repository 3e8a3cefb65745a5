"""NOTE_NLP: a row for each mention of an entry."""

from collections.abc import Callable, Iterator
from datetime import datetime

from chartline.formats.timelines.omop import columns
from chartline.formats.timelines.omop.concepts import NO_CONCEPT, SOURCE, concept_id
from chartline.formats.timelines.omop.rows import Numbering, Row, key_of_note, keys_in, numbered
from chartline.records.entry import Citation, Entry, Timeline
from chartline.records.mentions import ENTRY_ATTRIBUTES
from chartline.records.omop import RowKey

COLUMNS: dict[str, type] = {name: int if name.endswith("_id") else str for name in columns.COLUMNS["note_nlp"]}


def note_nlp_alone(timeline: Timeline, system: str, moment: datetime, number: Numbering) -> list[dict[str, object]]:
    """With no NOTE table beside it, a note's id is kept whenever it could be a warehouse's."""
    rows = list(mention_rows(timeline, system, moment, lambda mention: key_of_note(mention, not mention.source)))
    ids = number(keys_in(rows))
    return [numbered(row, ids) for row in rows]


def mention_rows(
    timeline: Timeline, system: str, moment: datetime, note_of: Callable[[Citation], RowKey]
) -> Iterator[Row]:
    for entry, mention in ((e, m) for e in timeline.entries for m in e.mentions):
        place = (mention.patient_id, mention.source, mention.note_id, mention.begin, mention.end)
        cells = {
            "note_id": note_of(mention),
            "section_concept_id": NO_CONCEPT,
            "offset": str(mention.begin),
            # The model requires some words, and a de-identified mention has none.
            "lexical_variant": mention.text or entry.label or entry.category,
            "note_nlp_concept_id": concept_id(entry.codes),
            "note_nlp_source_concept_id": concept_id(entry.codes, SOURCE),
            "nlp_system": system,
            "nlp_date": moment.date().isoformat(),
            "nlp_datetime": moment.strftime("%Y-%m-%d %H:%M:%S"),
            "term_exists": "Y" if has_happened(entry) else "N",
            "term_temporal": entry.date,
            "term_modifiers": _modifiers(entry, mention),
        }
        origin = {"source": mention.source, "note_id": mention.note_id, "entry_id": entry.id, "concept": entry.concept}
        yield Row(RowKey("note_nlp", place), cells, origin | {"patient_id": mention.patient_id})


def has_happened(entry: Entry) -> bool:
    return entry.concerns_patient and entry.modality == "actual" and not entry.planned


def _modifiers(entry: Entry, mention: Citation) -> str:
    names = ("concept", "category", *ENTRY_ATTRIBUTES, "value", "unit", "date_basis")
    modifiers = {name: getattr(entry, name) for name in (*names, "end_date", "review")}
    modifiers |= {"planned": "true" if entry.planned else None, "entry_id": entry.id}
    modifiers |= {"patient_id": mention.patient_id, "source": mention.source, "note_id": mention.note_id}
    return ";".join(f"{name}={value.replace(';', ',')}" for name, value in modifiers.items() if value)
