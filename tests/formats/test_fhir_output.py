import json
from itertools import product

import pytest
from fhir.resources.R4B.bundle import Bundle

from chartline.formats.timelines.fhir import to_bundle
from chartline.records.chart import Chart
from chartline.records.dates import bounds
from chartline.records.entry import Citation, Entry, Timeline
from chartline.vocabulary import load_vocabulary

MENTION = Citation("p 1/é", "", "n|1", 4, 9, "words")
# The library checks shapes and types, but not the codes that R4 requires.
STATUSES = {
    "Procedure": {"preparation", "in-progress", "not-done", "on-hold", "stopped", "completed", "unknown"},
    "Observation": {"registered", "preliminary", "unknown"},
    "MedicationStatement": {"active", "completed", "intended", "stopped", "on-hold", "unknown", "not-taken"},
    "ServiceRequest": {"draft", "active", "on-hold", "revoked", "completed", "unknown"},
    "Immunization": {"completed", "not-done"},
    "Encounter": {"planned", "in-progress", "finished", "unknown"},
}
KINDS = [
    {"category": "problem", "laterality": "left", "value": "IIA"},
    {"category": "test"},
    {"category": "test", "value": "7,2", "unit": "g/dL"},
    {"category": "treatment", "codes": ({"system": "SNOMED CT", "code": "1"},)},
    {"category": "treatment", "concept": "letrozole", "value": "2.5", "unit": "mg"},
    {"category": "occurrence"},
    {"category": "occurrence", "concept": "admission"},
    {"category": "problem", "concept": "penicillin-allergy"},
    {"category": "treatment", "concept": "influenza-vaccine"},
]


def entry(number=0, date="2024-03-12", **fields):
    days = dict(zip(("earliest", "latest"), map(str, bounds(date)), strict=True)) if date else {}
    noted = {"first_noted": "2024-06-15", "last_noted": "2024-06-15", "date_basis": "stated" if date else None}
    return Entry(
        **{"id": str(number), "label": "a\x0bthing", "date": date, "mentions": (MENTION,)} | days | noted | fields
    )


def resources(*entries):
    text = to_bundle(Chart(timeline=Timeline(patient_id=MENTION.patient_id, entries=entries)), load_vocabulary())
    Bundle.model_validate_json(text)
    return [item["resource"] for item in json.loads(text)["entry"]]


def references(value):
    if isinstance(value, dict):
        return {value["reference"]} if "reference" in value else references(list(value.values()))
    return set().union(*map(references, value)) if isinstance(value, list) else set()


def every_kind_of_entry():
    stances = [{}, {"polarity": "neg"}, {"modality": "hedged"}, {"planned": True}, {"experiencer": "other"}]
    stances += [{"review": "confirmed"}, {"ongoing": True}, {"end_date": "2024-W20"}, {"earliest": None}]
    cases = product(KINDS, stances, (None, "2024", "2024-03", "2024-W11", "2024-03-12"))
    return tuple(entry(n, date, **kind | stance) for n, (kind, stance, date) in enumerate(cases))


def test_every_kind_of_entry_is_valid_tied_to_its_note_and_unconfirmed():
    entries = every_kind_of_entry()
    patient, note, *found = resources(*entries)
    assert {r["resourceType"] for r in found} == {*STATUSES, "Condition", "AllergyIntolerance", "Basic"}
    assert len({r["id"] for r in found}) == len(entries)
    for resource in found:
        assert references(resource) == {f"urn:uuid:{patient['id']}", f"urn:uuid:{note['id']}"}
        assert resource.get("status") in STATUSES.get(resource["resourceType"], {None})
        assert resource["meta"]["security"][0]["code"] == "AIAST"
        assert '"confirmed"' not in json.dumps(resource)


def test_an_empty_timeline_is_its_patient():
    assert [resource["resourceType"] for resource in resources()] == ["Patient"]


@pytest.mark.parametrize("stance", [{"experiencer": "other"}, {"modality": "hypothetical"}, {"review": "rejected"}])
def test_what_is_not_the_patients_own_is_no_condition(stance):
    assert resources(entry(category="problem", **stance))[-1]["resourceType"] == "Basic"


def test_a_bare_verb_is_no_observation():
    assert resources(entry(category="occurrence", label="showed"))[-1]["code"] == {
        "text": "Mention (occurrence): showed"
    }


def test_a_denial_stays_one():
    *_, problem, test, drug = resources(*(entry(n, **KINDS[n], polarity="neg") for n in (0, 2, 4)))
    assert problem["verificationStatus"]["coding"][0]["code"] == "refuted"
    assert (test["status"], drug["status"]) == ("not-done", "not-taken")


def test_values_and_dates():
    noted = entry(1, category="problem", date_basis="note", earliest=None)
    *_, result, problem = resources(entry(0, "2024-W11", **KINDS[2]), noted)
    assert result["valueQuantity"] == {"value": 7.2, "unit": "g/dL"}
    assert result["effectivePeriod"] == {"start": "2024-03-11", "end": "2024-03-17"}
    assert problem["onsetString"] == "on or before 2024-03-12"
