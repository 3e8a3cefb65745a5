"""A timeline as a FHIR R4 Bundle. Each resource is labelled as asserted by software, and none as confirmed."""

import json
import re
import uuid
from collections.abc import Callable
from typing import Any

from chartline.records.dates import bounds
from chartline.records.entry import Citation, Entry, Timeline

Json = dict[str, Any]
# A concept's own key and those above it.
Ancestors = Callable[[str], frozenset[str]]

_TERMS = "http://terminology.hl7.org/CodeSystem/"
_DERIVATION = "http://hl7.org/fhir/StructureDefinition/derivation-reference"
_OURS = "urn:chartline:"
_SYSTEMS = {
    "snomed": "http://snomed.info/sct",
    "snomedct": "http://snomed.info/sct",
    "loinc": "http://loinc.org",
    "rxnorm": "http://www.nlm.nih.gov/research/umls/rxnorm",
    "icd10": "http://hl7.org/fhir/sid/icd-10",
    "icd10cm": "http://hl7.org/fhir/sid/icd-10-cm",
    "atc": "http://www.whocc.no/atc",
}
_DOSE_UNIT = re.compile(r"(mg|mcg|µg|g|iu|ui|units?|unités?)\b", re.I)
# "1,200" is left as text, since it is 1.2 in French.
_QUANTITY = re.compile(r"(<=|>=|<|>)? ?(-?[0-9]{1,12}(?:\.[0-9]{1,9}|,[0-9]{1,2})?)")


def to_fhir(timeline: Timeline, ancestors: Ancestors) -> str:
    patient = _patient(timeline)
    notes = {_note_id(mention): mention for entry in timeline.entries for mention in entry.mentions}
    subject = {"reference": _url(patient["id"]), "identifier": {"value": timeline.patient_id}}
    resources = [
        patient,
        *(_document(mention, subject) for mention in notes.values()),
        *(_resource(entry, timeline.patient_id, subject, ancestors(entry.concept or "")) for entry in timeline.entries),
    ]
    entries = [{"fullUrl": _url(resource["id"]), "resource": resource} for resource in resources]
    return json.dumps(_pruned({"resourceType": "Bundle", "type": "collection", "entry": entries}), indent=1) + "\n"


def _patient(timeline: Timeline) -> Json:
    identifiers = [
        {"use": "usual", "value": timeline.patient_id},
        *({"use": "old", "value": a} for a in timeline.aliases),
    ]
    return {"resourceType": "Patient", "id": _id("patient", timeline.patient_id), "identifier": identifiers}


def _document(mention: Citation, subject: Json) -> Json:
    return {
        "resourceType": "DocumentReference",
        "id": _note_id(mention),
        "identifier": [{"value": mention.note_id, "assigner": {"display": mention.source}}],
        "status": "current",
        "subject": subject,
        "content": [{"attachment": {"contentType": "text/plain", "title": f"Note {mention.note_id}"}}],
    }


def _resource(entry: Entry, patient_id: str, subject: Json, kinds: frozenset[str]) -> Json:
    build = _builder(entry, kinds)
    notes = [{"reference": _url(name)} for name in dict.fromkeys(map(_note_id, entry.mentions))]
    specific = build(entry, notes)
    return {
        "resourceType": specific["resourceType"],
        "id": _id("entry", patient_id, entry.id),
        "meta": {"security": [{"system": f"{_TERMS}v3-ObservationValue", "code": "AIAST"}]},
        "extension": list(map(_derivation, entry.mentions)),
        "identifier": [{"system": f"{_OURS}entry", "value": entry.id}],
        "subject": subject,
        **specific,
    }


def _builder(entry: Entry, kinds: frozenset[str]) -> Callable[[Entry, list[Json]], Json]:
    # Importers would show a Condition as the patient's own, whatever flag it bore.
    if entry.experiencer != "patient" or entry.modality not in ("actual", "hedged") or entry.review == "rejected":
        return _basic
    denied = entry.polarity == "neg"
    if entry.category == "problem":
        return _basic if entry.planned else _condition
    has_dose = not entry.concept and _DOSE_UNIT.match(entry.unit or "")
    if entry.category == "treatment" and ("medication" in kinds or has_dose):
        return _medication
    if entry.category == "occurrence":
        return _occurrence_builder(entry, kinds)
    if entry.planned:
        return _request
    return _observation if entry.category == "test" and entry.value and not denied else _procedure


def _occurrence_builder(entry: Entry, kinds: frozenset[str]) -> Callable[[Entry, list[Json]], Json]:
    if entry.polarity == "neg" or entry.modality != "actual":
        return _basic
    if "encounter" in kinds:
        return _encounter
    # With no concept it is mostly a verb, such as "showed", and no finding.
    return _observation if entry.concept and not entry.planned else _basic


def _verification_status(entry: Entry) -> str:
    if entry.polarity == "neg":
        return "refuted"
    return "provisional" if entry.modality == "hedged" else "unconfirmed"


def _clinical_status(entry: Entry) -> str | None:
    if entry.polarity == "neg":
        return None
    if entry.ongoing:
        return "active"
    return "inactive" if entry.ongoing is False or entry.end_date else None


def _procedure_status(entry: Entry) -> str:
    if entry.polarity == "neg":
        return "not-done"
    if entry.modality == "hedged":
        return "unknown"
    return "in-progress" if entry.ongoing else "completed"


def _medication_status(entry: Entry) -> str:
    if entry.polarity == "neg":
        return "not-taken"
    if entry.planned:
        return "intended"
    if entry.modality != "actual" or entry.ongoing is None:
        return "unknown"
    return "active" if entry.ongoing else "completed"


def _condition(entry: Entry, notes: list[Json]) -> Json:
    denied, clinical = entry.polarity == "neg", _clinical_status(entry)
    # The day of a note that mentions a problem is not the day when it began.
    onset = _moment(entry) if entry.date_basis == "stated" else None
    return {
        "resourceType": "Condition",
        "clinicalStatus": _coded("condition-clinical", clinical),
        "verificationStatus": _coded("condition-ver-status", _verification_status(entry)),
        "code": _concept(entry),
        "bodySite": [{"text": entry.laterality}],
        **_choice("onset", None if denied else onset or _bound(entry)),
        **_choice("abatement", _value(entry.end_date) if clinical == "inactive" else None),
        "recordedDate": entry.first_noted,
        "stage": [{"summary": {"text": _result(entry)}}],
        "evidence": [{"detail": notes}],
    }


def _procedure(entry: Entry, notes: list[Json]) -> Json:
    return {
        "resourceType": "Procedure",
        "status": _procedure_status(entry),
        "code": _concept(entry),
        **_choice("performed", _course(entry) or _moment(entry) or _bound(entry)),
        "bodySite": [{"text": entry.laterality}],
        "report": notes,
        "note": [{"text": _result(entry)}],
    }


def _observation(entry: Entry, notes: list[Json]) -> Json:
    value: Json = {"valueString": _result(entry)}
    if entry.unit and (number := _QUANTITY.fullmatch(entry.value or "")):
        amount = float(number[2].replace(",", ".")) if re.search("[.,]", number[2]) else int(number[2])
        value = {"valueQuantity": {"value": amount, "comparator": number[1], "unit": entry.unit}}
    return {
        "resourceType": "Observation",
        "status": "preliminary",
        "code": _concept(entry),
        **_choice("effective", _moment(entry)),
        **value,
        "bodySite": {"text": entry.laterality},
        "derivedFrom": notes,
    }


def _medication(entry: Entry, notes: list[Json]) -> Json:
    return {
        "resourceType": "MedicationStatement",
        "status": _medication_status(entry),
        "medicationCodeableConcept": _concept(entry),
        **_choice("effective", _course(entry) or _moment(entry)),
        "dateAsserted": entry.last_noted,
        "derivedFrom": notes,
        "dosage": [{"text": _result(entry)}],
    }


def _request(entry: Entry, notes: list[Json]) -> Json:
    return {
        "resourceType": "ServiceRequest",
        "status": "unknown",
        "intent": "plan",
        "doNotPerform": entry.polarity == "neg" or None,
        "code": _concept(entry),
        **_choice("occurrence", _moment(entry)),
        "supportingInfo": notes,
        "bodySite": [{"text": entry.laterality}],
    }


def _encounter(entry: Entry, _notes: list[Json]) -> Json:
    start = entry.date if _moment(entry) == ("DateTime", entry.date) else None
    return {
        "resourceType": "Encounter",
        "status": "planned" if entry.planned else "unknown",
        "class": {"system": f"{_TERMS}v3-NullFlavor", "code": "UNK"},
        "type": [_concept(entry)],
        "period": course[1] if (course := _course(entry)) else {"start": start},
    }


def _basic(entry: Entry, _notes: list[Json]) -> Json:
    qualities = {
        "rejected by a reviewer": entry.review == "rejected",
        "about another person": entry.experiencer != "patient",
        "negated": entry.polarity == "neg",
        entry.modality: entry.modality != "actual",
        "planned": entry.planned,
    }
    described = ", ".join(quality for quality, holds in qualities.items() if holds)
    return {"resourceType": "Basic", "code": {"text": f"Mention ({described or entry.category}): {entry.label}"}}


# The type of a choice element, and its value.
_Choice = tuple[str, Any] | None


def _choice(name: str, choice: _Choice) -> Json:
    return {name + choice[0]: choice[1]} if choice else {}


def _value(value: str | None) -> _Choice:
    """FHIR has years, months and days, but no weeks."""
    if value and "W" in value:
        return "Period", dict(zip(("start", "end"), map(str, bounds(value)), strict=True))
    return ("DateTime", value) if value else None


def _moment(entry: Entry) -> _Choice:
    """When it happened or began, if more is known than a bound."""
    return _value(entry.date) if entry.earliest and entry.latest else None


def _bound(entry: Entry) -> _Choice:
    return ("String", f"on or before {entry.latest}") if entry.latest else None


def _course(entry: Entry) -> _Choice:
    if not (entry.end_date or (entry.ongoing and _moment(entry))):
        return None
    start, end = entry.date if _moment(entry) else None, entry.end_date
    # FHIR cannot tell that a start precedes an end of another precision within it.
    if start and end and (bounds(start)[1] >= bounds(end)[0]):
        return "Period", {"start": str(bounds(start)[0]), "end": str(max(bounds(start)[0], bounds(end)[1]))}
    return "Period", {
        "start": str(bounds(start)[0]) if start and "W" in start else start,
        "end": str(bounds(end)[1]) if end and "W" in end else end,
    }


def _concept(entry: Entry) -> Json:
    codings = [{"system": _system(code["system"]), "code": " ".join(code["code"].split())} for code in entry.codes]
    own = [{"system": f"{_OURS}concept", "code": entry.concept}] if entry.concept else []
    return {"coding": codings + own, "text": entry.label}


def _system(name: str) -> str:
    plain = re.sub(r"\W|_", "", name.lower(), flags=re.ASCII)
    return name if re.fullmatch(r"(https?|urn):\S+", name) else _SYSTEMS.get(plain, f"{_OURS}system:{plain}")


def _coded(system: str, code: str | None) -> Json:
    return {"coding": [{"system": _TERMS + system, "code": code}]} if code else {}


def _result(entry: Entry) -> str:
    return f"{entry.value} {entry.unit or ''}".strip() if entry.value else ""


def _derivation(mention: Citation) -> Json:
    return {
        "url": _DERIVATION,
        "extension": [
            {"url": "reference", "valueReference": {"reference": _url(_note_id(mention))}},
            {"url": "offset", "valueInteger": mention.begin},
            {"url": "length", "valueInteger": mention.end - mention.begin},
        ],
    }


def _note_id(mention: Citation) -> str:
    return _id("note", mention.patient_id, mention.source, mention.note_id)


def _id(*parts: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, _OURS + json.dumps(parts)))


def _url(resource_id: str) -> str:
    return f"urn:uuid:{resource_id}"


def _pruned(value: Any) -> Any:
    """FHIR allows no null, no empty string, list or object, and no control character."""
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := _pruned(item)) is not None} or None
    if isinstance(value, list):
        return [kept for item in value if (kept := _pruned(item)) is not None] or None
    if isinstance(value, str):
        return re.sub(r"[\s\x00-\x1f]+", " ", value).strip() or None
    return value
