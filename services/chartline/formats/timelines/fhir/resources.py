"""All the resources of one patient, which refer to one another as `Type/id`."""

from collections import Counter
from collections.abc import Iterator

from chartline.formats.timelines.coding import told_by_rows
from chartline.formats.timelines.fhir import oncology, rows
from chartline.formats.timelines.fhir.elements import Json, asserted, note_id, notes_of, pruned, reference, resource_id
from chartline.formats.timelines.fhir.entries import entry_resource, mention_resource
from chartline.formats.timelines.fhir.oncology import Part
from chartline.records.chart import Chart
from chartline.records.entry import Citation, Entry, Timeline
from chartline.records.note import Note
from chartline.records.tables import Measurement, Medication, Smoking
from chartline.vocabulary import Vocabulary


def resources_of(chart: Chart, vocabulary: Vocabulary) -> Iterator[Json]:
    timeline = chart.timeline
    patient, entries = _patient(chart), {entry.id: entry for entry in timeline.entries}
    subject = reference("Patient", patient["id"]) | {"identifier": {"value": timeline.patient_id}}
    notes: dict[str, Citation | Note] = {note_id(m): m for entry in timeline.entries for m in entry.mentions}
    notes |= {note_id(note): note for note in chart.notes}
    yield pruned(patient)
    yield from (pruned(_document(note, subject)) for note in notes.values())
    # A filter may have left a row without its entry.
    mentions = {name: entry.mentions for name, entry in entries.items()}
    for name, entry_id, specific in _parts(timeline, entries, vocabulary):
        yield pruned(asserted(specific, name, entry_id, mentions.get(entry_id, ()), subject))


def _patient(chart: Chart) -> Json:
    timeline = chart.timeline
    return {
        "resourceType": "Patient",
        "id": resource_id("patient", timeline.patient_id),
        "identifier": [
            {"use": "usual", "value": timeline.patient_id},
            *({"use": "old", "value": alias} for alias in timeline.aliases),
        ],
        "birthDate": chart.birth_date,
    }


def _document(note: Citation | Note, subject: Json) -> Json:
    attachment: Json = {"contentType": "text/plain", "title": f"Note {note.note_id}"}
    if isinstance(note, Note):
        attachment["creation"] = note.day.isoformat()
    return {
        "resourceType": "DocumentReference",
        "id": note_id(note),
        "identifier": [{"value": note.note_id, "assigner": {"display": note.source}}],
        "status": "current",
        "type": {"text": note.note_type if isinstance(note, Note) else None},
        "subject": subject,
        "content": [{"attachment": attachment}],
    }


def _parts(timeline: Timeline, entries: dict[str, Entry], vocabulary: Vocabulary) -> Iterator[Part]:
    """A table's rows stand in for their entries. An entry that only repeats a row is a bare mention."""
    told, from_rows = told_by_rows(timeline, vocabulary), list(_row_parts(timeline, entries, vocabulary))
    stood_for = told & {part.entry_id for part in from_rows}
    stood_for |= {row.entry_id for row in timeline.tumours}
    for entry in timeline.entries:
        notes, kinds = notes_of(entry.mentions), vocabulary.ancestors(entry.concept or "")
        is_vaccine = "vaccine" in kinds
        if entry.id in stood_for and not is_vaccine:
            continue
        is_repeat = entry.id in told and not is_vaccine
        specific = mention_resource(entry, notes) if is_repeat else entry_resource(entry, notes, kinds)
        spread_from = [tumour for tumour in timeline.tumours if entry.concept in tumour.metastases]
        if specific["resourceType"] == "Condition" and entry.polarity == "pos" and len(spread_from) == 1:
            specific["extension"] = [oncology.related_to(spread_from[0])]
        yield Part(resource_id("entry", timeline.patient_id, entry.id), entry.id, specific)
    yield from from_rows
    for tumour in timeline.tumours:
        yield from oncology.tumour_parts(tumour, _condition(entries.get(tumour.entry_id)), vocabulary)
    tumours = {tumour.id: tumour for tumour in timeline.tumours}
    yield from (oncology.line_part(line, tumours.get(line.tumour_id)) for line in timeline.therapy_lines)


def _condition(entry: Entry | None) -> Json:
    specific = entry_resource(entry, notes_of(entry.mentions), frozenset()) if entry else {}
    return specific if specific.get("resourceType") == "Condition" else {"resourceType": "Condition"}


def _row_parts(timeline: Timeline, entries: dict[str, Entry], vocabulary: Vocabulary) -> Iterator[Part]:
    tumours = {tumour.id: tumour for tumour in timeline.tumours}
    seen: Counter[tuple[str, str | None]] = Counter()
    listed: list[Medication | Measurement | Smoking] = [*timeline.medications, *timeline.measurements]
    for row in (*listed, *timeline.smoking):
        entry, concept = entries.get(row.entry_id), getattr(row, "concept", "smoking")
        notes = notes_of(entry.mentions) if entry else []
        if isinstance(row, Medication):
            if entry and "vaccine" in vocabulary.ancestors(entry.concept or ""):
                continue
            specific = rows.medication(row, notes, vocabulary)
        elif isinstance(row, Measurement):
            tumour = tumours.get(row.tumour_id or "")
            specific = rows.measurement(row, notes, vocabulary) | {"focus": tumour and [oncology.condition_of(tumour)]}
        else:
            specific = rows.smoking(row, notes)
        seen[row.entry_id, concept] += 1
        name = resource_id("row", timeline.patient_id, row.entry_id, concept, seen[row.entry_id, concept])
        yield Part(name, row.entry_id, specific)
