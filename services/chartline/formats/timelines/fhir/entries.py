"""The resource for an entry. None is marked as confirmed."""

import re
from collections.abc import Callable

from chartline.formats.timelines.fhir.elements import TERMS, Choice, Json, choice, coded, concept, moment, period
from chartline.records.entry import Entry

_DOSE_UNIT = re.compile(r"(mg|mcg|µg|g|iu|ui|units?|unités?)\b", re.I)
# "1,200" is left as text, since it is 1.2 in French.
_QUANTITY = re.compile(r"(<=|>=|<|>)? ?(-?[0-9]{1,12}(?:\.[0-9]{1,9}|,[0-9]{1,2})?)")


def entry_resource(entry: Entry, notes: list[Json], kinds: frozenset[str]) -> Json:
    """`kinds` are the entry's concept and those above it."""
    return _builder(entry, kinds)(entry, notes)


def _builder(entry: Entry, kinds: frozenset[str]) -> Callable[[Entry, list[Json]], Json]:
    # Importers would show a Condition as the patient's own, whatever flag it bore.
    if entry.experiencer != "patient" or entry.modality not in ("actual", "hedged") or entry.review == "rejected":
        return mention_resource
    denied = entry.polarity == "neg"
    if entry.category == "problem" and entry.planned:
        return mention_resource
    if entry.category == "problem":
        return _allergy if "allergy" in kinds else _condition
    if entry.category == "treatment" and "vaccine" in kinds and entry.modality == "actual" and not entry.planned:
        return _immunization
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
        return mention_resource
    if "encounter" in kinds:
        return _encounter
    # With no concept it is mostly a verb, such as "showed", and no finding.
    return _observation if entry.concept and not entry.planned else mention_resource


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
        "clinicalStatus": coded(f"{TERMS}condition-clinical", clinical),
        "verificationStatus": coded(f"{TERMS}condition-ver-status", _verification_status(entry)),
        "category": [coded(f"{TERMS}condition-category", "problem-list-item")],
        "code": _concept(entry),
        "bodySite": [{"text": entry.laterality}],
        **choice("onset", None if denied else onset or _bound(entry)),
        **choice("abatement", moment(entry.end_date) if clinical == "inactive" else None),
        "recordedDate": entry.first_noted,
        "stage": [{"summary": {"text": _result(entry)}}],
        "evidence": [{"detail": notes}],
    }


def _allergy(entry: Entry, _notes: list[Json]) -> Json:
    denied = entry.polarity == "neg"
    is_over = denied or entry.ongoing is False
    return {
        "resourceType": "AllergyIntolerance",
        "clinicalStatus": coded(f"{TERMS}allergyintolerance-clinical", "inactive" if is_over else "active"),
        "verificationStatus": coded(f"{TERMS}allergyintolerance-verification", "refuted" if denied else "unconfirmed"),
        "code": _concept(entry),
        **choice("onset", _moment(entry) if entry.date_basis == "stated" and not denied else None),
        "recordedDate": entry.first_noted,
        "note": [{"text": "Suspected" if entry.modality == "hedged" else None}],
    }


def _immunization(entry: Entry, _notes: list[Json]) -> Json:
    when = _moment(entry)
    # The element is required, and cannot be a period.
    if when and when[0] == "Period":
        when = "String", f"between {entry.earliest} and {entry.latest}"
    return {
        "resourceType": "Immunization",
        "status": "not-done" if entry.polarity == "neg" else "completed",
        "vaccineCode": _concept(entry),
        **choice("occurrence", when or _bound(entry) or ("String", "unknown")),
        "recorded": entry.first_noted,
        "primarySource": False,
    }


def _procedure(entry: Entry, notes: list[Json]) -> Json:
    return {
        "resourceType": "Procedure",
        "status": _procedure_status(entry),
        "code": _concept(entry),
        **choice("performed", _course(entry) or _moment(entry) or _bound(entry)),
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
        **choice("effective", _moment(entry)),
        **value,
        "bodySite": {"text": entry.laterality},
        "derivedFrom": notes,
    }


def _medication(entry: Entry, notes: list[Json]) -> Json:
    return {
        "resourceType": "MedicationStatement",
        "status": _medication_status(entry),
        "medicationCodeableConcept": _concept(entry),
        **choice("effective", _course(entry) or _moment(entry)),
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
        **choice("occurrence", _moment(entry)),
        "supportingInfo": notes,
        "bodySite": [{"text": entry.laterality}],
    }


def _encounter(entry: Entry, _notes: list[Json]) -> Json:
    start = entry.date if _moment(entry) == ("DateTime", entry.date) else None
    return {
        "resourceType": "Encounter",
        "status": "planned" if entry.planned else "unknown",
        "class": {"system": f"{TERMS}v3-NullFlavor", "code": "UNK"},
        "type": [_concept(entry)],
        "period": course[1] if (course := _course(entry)) else {"start": start},
    }


def mention_resource(entry: Entry, _notes: list[Json]) -> Json:
    qualities = {
        "rejected by a reviewer": entry.review == "rejected",
        "about another person": entry.experiencer != "patient",
        "negated": entry.polarity == "neg",
        entry.modality: entry.modality != "actual",
        "planned": entry.planned,
    }
    described = ", ".join(quality for quality, holds in qualities.items() if holds)
    return {"resourceType": "Basic", "code": {"text": f"Mention ({described or entry.category}): {entry.label}"}}


def _moment(entry: Entry) -> Choice:
    """When it happened or began, if more is known than a bound."""
    return moment(entry.date) if entry.earliest and entry.latest else None


def _bound(entry: Entry) -> Choice:
    return ("String", f"on or before {entry.latest}") if entry.latest else None


def _course(entry: Entry) -> Choice:
    if not (entry.end_date or (entry.ongoing and _moment(entry))):
        return None
    return period(entry.date if _moment(entry) else None, entry.end_date)


def _concept(entry: Entry) -> Json:
    return concept(entry.concept, entry.codes, entry.label)


def _result(entry: Entry) -> str:
    return f"{entry.value} {entry.unit or ''}".strip() if entry.value else ""
