"""Bulk files, the resources for the tables, and HAPI's verdict on them."""

import json

from chartline.formats.timelines.fhir import to_bundle
from chartline.records.chart import Chart
from chartline.records.entry import Timeline
from chartline.records.tables import Staging, TherapyLine, Tumour
from chartline.vocabulary import load_vocabulary
from tests.exports.support import bulk, visit
from tests.fhir_validator.hapi import errors_in
from tests.formats.test_fhir_output import entry, every_kind_of_entry, references
from tests.support import needs_shared

CANCER = Timeline(
    patient_id="p",
    entries=(
        entry(0, category="problem", concept="breast-cancer", laterality="left"),
        entry(1, category="problem", concept="liver-metastasis"),
    ),
    tumours=(
        Tumour(
            **{"id": "t", "entry_id": "0", "label": "breast cancer", "site": "breast-cancer", "laterality": "left"},
            **{"histology": "invasive-ductal-carcinoma", "diagnosed": "2024-03", "stage": "IIA", "size_mm": 18.0},
            **{"grade": 2, "progressed": "2024-W22", "metastases": ("liver-metastasis",), "first_noted": "2024-06-15"},
            stagings=(Staging(entry_id="0", basis="p", date="2024-04-02", t="T1c", n="N1", stage="IIA"),),
        ),
    ),
    therapy_lines=(
        TherapyLine(
            entry_id="1", tumour_id="t", line=1, regimen="letrozole+palbociclib", start="2024", first_noted="2024-06-15"
        ),
    ),
)


def bundle_of(timeline):
    return json.loads(to_bundle(Chart(timeline=timeline), load_vocabulary()))


def about(key, resources, element="code"):
    return [each for each in resources if key in [coding["code"] for coding in each[element].get("coding", ())]]


def test_every_reference_is_to_a_resource_in_the_files(store):
    store.save([visit(birth_date="1961-04-02"), visit("q")])
    found = bulk("--all")
    assert all(each["resourceType"] == name for name in found for each in found[name])
    ids = [f"{name}/{each['id']}" for name in found for each in found[name]]
    assert len(ids) == len(set(ids)) and references(list(found.values())) <= set(ids)
    assert [patient.get("birthDate") for patient in found["Patient"]] == ["1961-04-02", None]


def test_the_tables_give_doses_quantities_and_smoking(store):
    store.save([visit()])
    found = bulk()
    ((dosage,),) = (each["dosage"] for each in found["MedicationStatement"])
    assert dosage["timing"] == {"repeat": {"frequency": 2, "period": 1, "periodUnit": "d"}}
    ucum = {"system": "http://unitsofmeasure.org"}
    assert dosage["doseAndRate"] == [{"doseQuantity": {"value": 500, "unit": "mg", "code": "mg"} | ucum}]
    (protein,) = about("c-reactive-protein", found["Observation"])
    assert protein["valueQuantity"] == {"value": 5, "comparator": "<", "unit": "mg/L", "code": "mg/L"} | ucum
    now, before = about("ejection-fraction", found["Observation"])
    assert (now["valueRange"]["high"]["value"], "effectiveDateTime" in before) == (40, False)
    (smoking,) = about("72166-2", found["Observation"])
    assert smoking["valueCodeableConcept"]["coding"][0]["code"] == "8517006"
    assert [each["occurrenceDateTime"] for each in found["Immunization"]] == ["2023-10-02"]
    assert len(about("penicillin-allergy", found["AllergyIntolerance"])) == 1
    assert {each["code"]["text"].lower() for each in found["Condition"]} == {"asthma", "pneumonia"}


def test_a_tumour_has_mcodes_shapes():
    found = {item["fullUrl"]: item["resource"] for item in bundle_of(CANCER)["entry"]}
    coded = {url: each for url, each in found.items() if "code" in each}
    (primary,), (secondary,) = (about(key, coded.values()) for key in ("breast-cancer", "liver-metastasis"))
    assert primary["extension"][-1]["url"].endswith("mcode-histology-morphology-behavior")
    assert primary["bodySite"][0]["extension"][0]["valueCodeableConcept"]["coding"][0]["code"] == "7771000"
    assert found[secondary["extension"][-1]["valueReference"]["reference"]] is primary
    group = found[primary["stage"][0]["assessment"][0]["reference"]]
    staged = [group, *(found[member["reference"]] for member in group["hasMember"])]
    assert [(each["code"]["coding"][0]["code"], each["valueCodeableConcept"]["text"]) for each in staged] == [
        ("21902-2", "IIA"),
        ("21899-0", "pT1c"),
        ("21900-6", "pN1"),
    ]
    assert all(found[each["focus"][0]["reference"]] is primary for each in staged)


def test_hapi_finds_only_the_error_that_is_planted(store, own_folder):
    store.save([visit()])
    resources = [each for listed in bulk("--all").values() for each in listed]
    resources += [bundle_of(CANCER), bundle_of(Timeline(patient_id="p", entries=every_kind_of_entry()))]
    planted = next(each for each in resources if each["resourceType"] == "Immunization") | {"status": "given"}
    errors = errors_in([planted, *resources], own_folder)
    assert errors and [error for error in errors if error[0] != 0] == []


@needs_shared
def test_hapi_finds_no_error_in_patients_whose_notes_people_wrote(public_patients, own_folder):
    found = bulk("--db", public_patients, "--all")
    assert len(found["Patient"]) >= 35
    assert errors_in([each for listed in found.values() for each in listed], own_folder) == []
