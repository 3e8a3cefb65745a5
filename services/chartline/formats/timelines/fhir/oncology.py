"""Tumours and their staging in the shapes of mCODE 2, and lines of therapy."""

from collections.abc import Iterator
from typing import NamedTuple

from chartline.formats.timelines.coding import codes_of
from chartline.formats.timelines.fhir.elements import (
    LOINC,
    OURS,
    SNOMED,
    Json,
    choice,
    coded,
    concept,
    moment,
    period,
    quantity,
    reference,
    resource_id,
)
from chartline.records.tables import Staging, TherapyLine, Tumour
from chartline.vocabulary import Vocabulary

_MCODE = "http://hl7.org/fhir/us/mcode/StructureDefinition/mcode-"
_SIDES = {"left": "7771000", "right": "24028007", "bilateral": "51440002"}
# LOINC's codes for a clinical staging, a pathological one, and any other.
_STAGING = {
    "stage": ("21908-9", "21902-2", "21914-7"),
    "t": ("21905-5", "21899-0", "21911-3"),
    "n": ("21906-3", "21900-6", "21912-1"),
    "m": ("21907-1", "21901-4", "21913-9"),
}
_BASES = {"c": 0, "p": 1, "yp": 1}


class Part(NamedTuple):
    """A resource that still lacks what all share."""

    id: str
    entry_id: str
    specific: Json


def condition_of(tumour: Tumour) -> Json:
    return reference("Condition", resource_id("tumour", tumour.id))


def tumour_parts(tumour: Tumour, of_entry: Json, vocabulary: Vocabulary) -> Iterator[Part]:
    """`of_entry` is the Condition of the tumour's entry, whose statuses it keeps."""
    findings = [part for place, each in enumerate(tumour.stagings) for part in _staging(tumour, place, each)]
    groups = [part for part in findings if "hasMember" in part.specific]
    key = tumour.site or tumour.histology
    histology = _extension("histology-morphology-behavior", tumour.histology and _named(tumour.histology, vocabulary))
    side = _extension("laterality-qualifier", tumour.laterality and coded(SNOMED, _SIDES[tumour.laterality]))
    primary = {name: value for name, value in of_entry.items() if not (name.startswith("onset") and tumour.diagnosed)}
    primary |= {
        "extension": histology,
        "code": concept(key, codes_of(key, vocabulary, tumour.laterality), tumour.label),
        "bodySite": [{"extension": side, "text": tumour.laterality}],
        **choice("onset", moment(tumour.diagnosed)),
        "stage": [
            {"summary": {"text": tumour.stage}, "assessment": [reference("Observation", part.id) for part in groups]}
        ],
    }
    yield Part(resource_id("tumour", tumour.id), tumour.entry_id, primary)
    yield from findings
    yield from _pathology(tumour)


def _extension(name: str, value: object) -> list[Json]:
    return [{"url": _MCODE + name, "valueCodeableConcept": value}] if value else []


def _named(key: str, vocabulary: Vocabulary) -> Json:
    found = vocabulary.get(key)
    return concept(key, codes_of(key, vocabulary), found.labels.get("en", key) if found else key)


def _finding(tumour: Tumour, code: Json, date: str | None, value: Json) -> Json:
    return {
        "resourceType": "Observation",
        "status": "preliminary",
        "code": code,
        "focus": [condition_of(tumour)],
        **choice("effective", moment(date)),
        **value,
    }


def _staging(tumour: Tumour, place: int, staging: Staging) -> list[Part]:
    """The stage group, whose members are T, N and M. It has no value if the note gives only those."""

    def part(name: str, value: Json) -> Part:
        code = coded(LOINC, _STAGING[name][_BASES.get(staging.basis or "", 2)])
        specific = _finding(tumour, code, staging.date, value)
        return Part(resource_id("staging", tumour.id, place, name), staging.entry_id, specific)

    def stated(text: str | None) -> Json:
        return {"valueCodeableConcept": coded(f"{OURS}stage", text and "".join(text.split()), text)}

    categories = {name: getattr(staging, name) for name in ("t", "n", "m")}
    members = [part(name, stated(f"{staging.basis or ''}{value}")) for name, value in categories.items() if value]
    listed = {"hasMember": [reference("Observation", member.id) for member in members]}
    return [part("stage", stated(staging.stage) | listed), *members]


def _pathology(tumour: Tumour) -> Iterator[Part]:
    found = {}
    if tumour.size_mm is not None:
        longest = {"code": coded(LOINC, "33728-7"), "valueQuantity": quantity(tumour.size_mm, "mm")}
        found["size"] = _finding(tumour, coded(LOINC, "21889-1", "Tumour size"), None, {"component": [longest]})
    for name in ("grade", "nodes_positive", "nodes_examined"):
        if (number := getattr(tumour, name)) is not None:
            key = f"tumour-{name.replace('_', '-')}"
            found[name] = _finding(tumour, concept(key, (), key.replace("-", " ")), None, {"valueInteger": number})
    if tumour.progressed:
        code = concept("tumour-progression", (), "first recurrence or progression")
        found["progressed"] = _finding(tumour, code, tumour.progressed, {"valueBoolean": True})
    return (Part(resource_id("pathology", tumour.id, name), tumour.entry_id, each) for name, each in found.items())


def related_to(tumour: Tumour) -> Json:
    """What makes a metastasis's Condition a secondary cancer."""
    return {"url": "http://hl7.org/fhir/StructureDefinition/condition-related", "valueReference": condition_of(tumour)}


def line_part(line: TherapyLine, tumour: Tumour | None) -> Part:
    """Its drugs have their own MedicationStatements, so the line is a Procedure."""
    remarks = (line.setting, f"{line.cycles} cycles" if line.cycles else None)
    specific = {
        "resourceType": "Procedure",
        "status": "completed" if line.end else "unknown",
        "statusReason": {"text": line.reason},
        "category": concept("line-of-therapy", (), f"line {line.line} of systemic therapy"),
        "code": coded(f"{OURS}regimen", "-".join(line.regimen.split()), line.regimen),
        **choice("performed", period(line.start, line.end)),
        "reasonReference": [condition_of(tumour)] if tumour else [],
        "note": [{"text": ", ".join(filter(None, remarks))}],
    }
    return Part(resource_id("line", line.tumour_id, line.line), line.entry_id, specific)
