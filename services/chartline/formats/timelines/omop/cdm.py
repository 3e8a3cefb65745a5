"""A patient's rows in the model's tables, and the crosswalk that says where each came from."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from chartline.formats.timelines.coding import codes_of
from chartline.formats.timelines.omop.columns import COLUMNS
from chartline.formats.timelines.omop.concepts import FIXED, NO_CONCEPT, SOURCE, STANDARD, concept_id, domain_of, id_of
from chartline.formats.timelines.omop.facts import Fact, When, facts_of, last_day, when_of
from chartline.formats.timelines.omop.note_nlp import mention_rows
from chartline.formats.timelines.omop.rows import Numbering, Row, key_of_note, keys_in, numbered
from chartline.records.chart import Chart
from chartline.records.entry import Timeline
from chartline.records.note import Note
from chartline.records.omop import RowKey, is_from_omop, whole_number
from chartline.vocabulary import Vocabulary

CROSSWALK = (
    *("omop_table", "omop_id", "person_id", "patient_id", "source", "note_id", "entry_id", "tumour_id"),
    *("concept", "laterality", "code_system", "code", "date_precision", "earliest", "latest"),
)
# The model requires a year of birth, and no guess would be safe.
UNKNOWN_YEAR = 0
_NO_TEXT = "[no text]"

# For each domain: its table, the prefix of its concepts' columns, and its columns for the first and last day.
_TABLES = {
    "Condition": ("condition_occurrence", "condition", "condition_start_date", "condition_end_date"),
    "Drug": ("drug_exposure", "drug", "drug_exposure_start_date", "drug_exposure_end_date"),
    "Measurement": ("measurement", "measurement", "measurement_date", ""),
    "Procedure": ("procedure_occurrence", "procedure", "procedure_date", "procedure_end_date"),
    "Observation": ("observation", "observation", "observation_date", ""),
}


def cdm_rows(
    chart: Chart, vocabulary: Vocabulary, system: str, moment: datetime, number: Numbering, keeps_ids: bool = False
) -> Iterator[tuple[str, dict[str, object]]]:
    """Each row with the name of its table, and after each its row of the `crosswalk`.

    With `keeps_ids`, every id that is a whole number is taken to be the warehouse's.
    """
    timeline = chart.timeline
    theirs = [note for note in chart.notes if keeps_ids or is_from_omop(note)]
    # After a merge, the id that the timeline is kept under comes first.
    names = sorted({note.patient_id for note in theirs}, key=lambda name: (name != timeline.patient_id, name))
    own = next((found for name in names if (found := whole_number(name)) is not None), None)
    person = RowKey("person", (timeline.patient_id,), own)
    notes = {key_of_note(note, False): key_of_note(note, keeps_ids or is_from_omop(note)) for note in chart.notes}
    rows = [
        _person(chart, person),
        *(_note(note, notes[key_of_note(note, False)], person) for note in chart.notes),
        *mention_rows(timeline, system, moment, lambda mention: notes[key_of_note(mention, False)]),
        *_events(timeline, vocabulary, person),
        *_episodes(timeline, vocabulary, person),
    ]
    ids = number(keys_in(rows))
    for row in rows:
        yield row.key.table, numbered(row, ids)
        known = {"omop_table": row.key.table, "omop_id": ids[row.key], "person_id": ids[person]}
        yield "crosswalk", {**dict.fromkeys(CROSSWALK), **known, "patient_id": timeline.patient_id, **row.origin}


def _person(chart: Chart, key: RowKey) -> Row:
    born = [int(part) for part in chart.birth_date.split("-")] if chart.birth_date else [UNKNOWN_YEAR]
    cells: dict[str, object] = dict(zip(("year_of_birth", "month_of_birth", "day_of_birth"), born, strict=False))
    cells |= dict.fromkeys(("gender_concept_id", "race_concept_id", "ethnicity_concept_id"), NO_CONCEPT)
    return Row(key, cells | {"person_source_value": chart.timeline.patient_id})


def _note(note: Note, key: RowKey, person: RowKey) -> Row:
    has_time = len(note.created_at) > len("2024-06-15")
    cells = {
        "person_id": person,
        "note_date": note.day.isoformat(),
        "note_datetime": datetime.fromisoformat(note.created_at).strftime("%Y-%m-%d %H:%M:%S") if has_time else None,
        "note_type_concept_id": FIXED["ehr_note"],
        "note_class_concept_id": NO_CONCEPT,
        "note_title": note.note_type,
        "note_text": note.text or _NO_TEXT,
        "encoding_concept_id": FIXED["utf_8"],
        "language_concept_id": id_of("language", note.language) or NO_CONCEPT,
        "note_source_value": note.note_id,
    }
    return Row(key, cells, {"patient_id": note.patient_id, "source": note.source, "note_id": note.note_id})


def _events(timeline: Timeline, vocabulary: Vocabulary, person: RowKey) -> Iterator[Row]:
    seen: Counter[tuple[str, str, str | None]] = Counter()
    for fact in facts_of(timeline, vocabulary):
        table, cells = _event(fact)
        # One entry may give several rows of one concept, such as the steps of a taper.
        seen[table, fact.entry_id, fact.concept] += 1
        key = RowKey(table, (fact.entry_id, fact.concept, seen[table, fact.entry_id, fact.concept]))
        code = next((code for code in fact.codes if code["system"].lower() not in (STANDARD, SOURCE)), {})
        origin = {name: getattr(fact, name) for name in ("entry_id", "tumour_id", "concept", "laterality")}
        origin |= {"code_system": code.get("system"), "code": code.get("code")} | _dating(fact.when)
        yield Row(key, cells | {"person_id": person}, origin)


def _event(fact: Fact) -> tuple[str, dict[str, object]]:
    """The standard concept's domain chooses the table. A domain whose table is not written goes to OBSERVATION."""
    domain = "Observation" if fact.is_history else domain_of(fact.codes) or fact.domain
    table, prefix, first, last = _TABLES.get(domain, _TABLES["Observation"])
    end = fact.end or (fact.when.day if table == "drug_exposure" else None)
    cells = {
        **fact.cells,
        f"{prefix}_concept_id": concept_id(fact.codes),
        f"{prefix}_type_concept_id": FIXED["nlp"],
        f"{prefix}_source_value": fact.concept or fact.label or None,
        f"{prefix}_source_concept_id": concept_id(fact.codes, SOURCE),
        first: fact.when.day,
        last: end and max(end, fact.when.day),
        "modifier_source_value": fact.laterality,
        "qualifier_source_value": fact.laterality,
    }
    if fact.is_history:
        cells |= {"observation_concept_id": FIXED["history_of_event"], "value_as_concept_id": concept_id(fact.codes)}
    if table == "observation" and fact.cells.get("operator_concept_id"):
        # The table has no operator, and "<5" is not 5.
        cells["value_as_number"] = None
    return table, {name: cell for name, cell in cells.items() if name in COLUMNS[table]}


def _episodes(timeline: Timeline, vocabulary: Vocabulary, person: RowKey) -> Iterator[Row]:
    shared = {"person_id": person, "episode_type_concept_id": FIXED["nlp"]}
    tumours = {tumour.id: RowKey("episode", (tumour.id,)) for tumour in timeline.tumours}
    for tumour in timeline.tumours:
        concept, when = tumour.site or tumour.histology, when_of(tumour.diagnosed, tumour.first_noted)
        codes = codes_of(concept, vocabulary, tumour.laterality)
        cells = shared | {
            "episode_concept_id": FIXED["disease_episode"],
            "episode_start_date": when.day,
            "episode_object_concept_id": concept_id(codes),
            "episode_source_value": concept or tumour.label or None,
            "episode_source_concept_id": concept_id(codes, SOURCE),
        }
        origin = {"entry_id": tumour.entry_id, "tumour_id": tumour.id, "laterality": tumour.laterality}
        yield Row(tumours[tumour.id], cells, {**origin, "concept": concept, **_dating(when)})
    for line in timeline.therapy_lines:
        end = last_day(line.end)
        when = when_of(line.start, min(line.first_noted, end or line.first_noted))
        cells = shared | {
            "episode_concept_id": FIXED["treatment_regimen"],
            "episode_start_date": when.day,
            "episode_end_date": end and max(end, when.day),
            "episode_parent_id": tumours.get(line.tumour_id),
            "episode_number": line.line,
            "episode_object_concept_id": NO_CONCEPT,
            "episode_source_value": line.regimen,
        }
        origin = {"entry_id": line.entry_id, "tumour_id": line.tumour_id, "concept": line.regimen}
        yield Row(RowKey("episode", (line.tumour_id, line.line)), cells, {**origin, **_dating(when)})


def _dating(when: When) -> dict[str, str | None]:
    return {"date_precision": when.precision, "earliest": when.earliest, "latest": when.latest}
