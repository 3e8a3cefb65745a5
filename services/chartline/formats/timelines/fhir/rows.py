"""The resources for the rows of `medications`, `measurements` and `smoking`."""

from chartline.formats.timelines.coding import codes_of, sig_of
from chartline.formats.timelines.fhir.elements import (
    LOINC,
    SNOMED,
    TERMS,
    Json,
    category,
    choice,
    coded,
    concept,
    moment,
    period,
    quantity,
)
from chartline.records.tables import Measurement, Medication, Smoking
from chartline.vocabulary import Vocabulary

_STATUSES = {
    "active": "active",
    "planned": "intended",
    "changed": "completed",
    "held": "on-hold",
    "stopped": "stopped",
    "not-taking": "not-taken",
    "given": "completed",
}
_ROUTES = {
    "oral": "26643006",
    "sublingual": "37839007",
    "intravenous": "47625008",
    "subcutaneous": "34206005",
    "intramuscular": "78421000",
    "inhaled": "447694001",
    "nasal": "46713006",
    "topical": "6064005",
    "transdermal": "45890007",
    "ophthalmic": "54485002",
    "rectal": "37161004",
}
_INTERPRETATIONS = {
    "positive": "POS",
    "negative": "NEG",
    "equivocal": "IND",
    "normal": "N",
    "abnormal": "A",
    "high": "H",
    "low": "L",
}
_SMOKING = {"never": "266919005", "former": "8517006", "current": "77176002", "non-smoker": "8392000"}
_CATEGORIES = {"laboratory-tests": "laboratory", "biomarker": "laboratory", "imaging": "imaging"}


def medication(row: Medication, notes: list[Json], vocabulary: Vocabulary) -> Json:
    is_once = row.status == "given" and row.end in (None, row.start)
    return {
        "resourceType": "MedicationStatement",
        "status": _STATUSES[row.status],
        "statusReason": [{"text": row.reason}],
        "medicationCodeableConcept": concept(row.concept, codes_of(row.concept, vocabulary), row.label),
        **choice("effective", moment(row.start) if is_once else period(row.start, row.end)),
        "dateAsserted": row.last_noted,
        "derivedFrom": notes,
        "dosage": [
            {
                "text": sig_of(row),
                "timing": {"repeat": _repeat(row.every_hours)},
                "asNeededBoolean": row.as_needed or None,
                "route": coded(SNOMED, _ROUTES.get(row.route or ""), row.route),
                "doseAndRate": [_amount("dose", row.dose, row.dose_upper, row.dose_unit)],
            }
        ],
    }


def _repeat(hours: float | None) -> Json:
    """The table has only the mean time between intakes, so every 8 hours is written as three times a day."""
    if not hours:
        return {}
    for length, unit in ((168, "wk"), (24, "d")):
        if hours % length == 0:
            return {"frequency": 1, "period": int(hours // length), "periodUnit": unit}
    for length, unit in ((24, "d"), (168, "wk")):
        if abs(round(length / hours) * hours - length) < 0.1:
            return {"frequency": round(length / hours), "period": 1, "periodUnit": unit}
    return {"frequency": 1, "period": hours, "periodUnit": "h"}


def _amount(name: str, number: float | None, upper: float | None, unit: str | None, sign: str | None = None) -> Json:
    if number is None:
        return {}
    if upper is not None:
        low, high = sorted((number, upper))
        return {f"{name}Range": {"low": quantity(low, unit), "high": quantity(high, unit)}}
    return {f"{name}Quantity": quantity(number, unit) | {"comparator": sign}}


def measurement(row: Measurement, notes: list[Json], vocabulary: Vocabulary) -> Json:
    kinds = vocabulary.ancestors(row.concept or "")
    finding = coded(f"{TERMS}v3-ObservationInterpretation", _INTERPRETATIONS.get(row.finding or ""), row.finding)
    in_words = {"valueCodeableConcept": finding} if row.finding else {"valueString": row.text}
    return {
        "resourceType": "Observation",
        "status": "preliminary",
        "category": category(next((code for kind, code in _CATEGORIES.items() if kind in kinds), None)),
        "code": concept(row.concept, codes_of(row.concept, vocabulary, row.laterality, row.unit), row.label),
        **choice("effective", moment(row.date)),
        **(_amount("value", row.number, row.upper, row.unit, row.comparator) or in_words),
        "interpretation": [finding],
        "bodySite": {"text": row.laterality},
        "derivedFrom": notes,
    }


def smoking(row: Smoking, notes: list[Json]) -> Json:
    components = [
        ("pack-years", {} if row.pack_years is None else {"valueQuantity": quantity(row.pack_years, "{pack_years}")}),
        ("smoking-cessation", choice("value", moment(row.quit))),
    ]
    return {
        "resourceType": "Observation",
        "status": "preliminary",
        "category": category("social-history"),
        "code": coded(LOINC, "72166-2", "Tobacco smoking status"),
        "effectiveDateTime": row.first_noted,
        "valueCodeableConcept": coded(SNOMED, _SMOKING[row.status], row.status),
        "derivedFrom": notes,
        "component": [{"code": concept(key, (), key), **value} for key, value in components if value],
    }
