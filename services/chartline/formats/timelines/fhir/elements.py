"""The parts that resources are made of."""

import json
import re
import uuid
from collections.abc import Sequence
from typing import Any

from chartline.formats.timelines.coding import Codes
from chartline.records.dates import bounds
from chartline.records.entry import Citation
from chartline.records.note import Note

Json = dict[str, Any]
# The type of a choice element, and its value.
Choice = tuple[str, Any] | None

TERMS = "http://terminology.hl7.org/CodeSystem/"
OURS = "urn:chartline:"
LOINC, SNOMED, UCUM = "http://loinc.org", "http://snomed.info/sct", "http://unitsofmeasure.org"
_DERIVATION = "http://hl7.org/fhir/StructureDefinition/derivation-reference"
_SYSTEMS = {
    "snomed": SNOMED,
    "snomedct": SNOMED,
    "loinc": LOINC,
    "rxnorm": "http://www.nlm.nih.gov/research/umls/rxnorm",
    "icd10": "http://hl7.org/fhir/sid/icd-10",
    "icd10cm": "http://hl7.org/fhir/sid/icd-10-cm",
    "atc": "http://www.whocc.no/atc",
}


def resource_id(*parts: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, OURS + json.dumps(parts)))


def note_id(note: Citation | Note) -> str:
    return resource_id("note", note.patient_id, note.source, note.note_id)


def reference(kind: str, name: str) -> Json:
    return {"reference": f"{kind}/{name}"}


def notes_of(mentions: Sequence[Citation]) -> list[Json]:
    return [reference("DocumentReference", name) for name in dict.fromkeys(map(note_id, mentions))]


def asserted(specific: Json, name: str, entry_id: str, mentions: Sequence[Citation], subject: Json) -> Json:
    """A whole resource: labelled as asserted by software, and tied to its patient and its mentions."""
    kind = specific["resourceType"]
    return {
        "resourceType": kind,
        "id": name,
        "meta": {"security": [{"system": f"{TERMS}v3-ObservationValue", "code": "AIAST"}]},
        "identifier": [{"system": f"{OURS}entry", "value": entry_id}],
        "patient" if kind in ("AllergyIntolerance", "Immunization") else "subject": subject,
        **specific,
        "extension": [*map(_derivation, mentions), *specific.get("extension", ())],
    }


def _derivation(mention: Citation) -> Json:
    return {
        "url": _DERIVATION,
        "extension": [
            {"url": "reference", "valueReference": reference("DocumentReference", note_id(mention))},
            {"url": "offset", "valueInteger": mention.begin},
            {"url": "length", "valueInteger": mention.end - mention.begin},
        ],
    }


def concept(key: str | None, codes: Codes, text: str) -> Json:
    """OMOP's ids are left out: they are a warehouse's keys, and no code system."""
    kept = (code for code in codes if code["system"].lower() not in ("omop", "omop-source"))
    codings = [{"system": _system(code["system"]), "code": " ".join(code["code"].split())} for code in kept]
    own = [{"system": f"{OURS}concept", "code": key}] if key else []
    # Most resources require a code, and a de-identified entry may have no words.
    return {"coding": codings + own, "text": text.strip() or key or "unknown"}


def _system(name: str) -> str:
    plain = re.sub(r"\W|_", "", name.lower(), flags=re.ASCII)
    return name if re.fullmatch(r"(https?|urn):\S+", name) else _SYSTEMS.get(plain, f"{OURS}system:{plain}")


def coded(system: str, code: str | None, text: str | None = None) -> Json:
    return {"coding": [{"system": system, "code": code}] if code else None, "text": text}


def category(code: str | None) -> list[Json]:
    return [coded(f"{TERMS}observation-category", code)]


def quantity(number: float, unit: str | None) -> Json:
    value = int(number) if float(number).is_integer() else number
    return {"value": value, "unit": unit, "system": unit and UCUM, "code": unit}


def choice(name: str, given: Choice) -> Json:
    return {name + given[0]: given[1]} if given else {}


def moment(value: str | None) -> Choice:
    """FHIR has years, months and days, but no weeks."""
    if value and "W" in value:
        return "Period", dict(zip(("start", "end"), map(str, bounds(value)), strict=True))
    return ("DateTime", value) if value else None


def period(start: str | None, end: str | None) -> Choice:
    if not (start or end):
        return None
    # FHIR cannot tell that a start precedes an end of another precision within it.
    if start and end and start != end and bounds(start)[1] >= bounds(end)[0]:
        return "Period", {"start": str(bounds(start)[0]), "end": str(max(bounds(start)[0], bounds(end)[1]))}
    return "Period", {
        "start": str(bounds(start)[0]) if start and "W" in start else start,
        "end": str(bounds(end)[1]) if end and "W" in end else end,
    }


def pruned(value: Any) -> Any:
    """FHIR allows no null, no empty string, list or object, and no control character."""
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := pruned(item)) is not None} or None
    if isinstance(value, list):
        return [kept for item in value if (kept := pruned(item)) is not None] or None
    if isinstance(value, str):
        return re.sub(r"[\s\x00-\x1f]+", " ", value).strip() or None
    return value
