"""One patient who has something for every table, and ways to read an export."""

import csv
import json
from pathlib import Path

from tests.cli.running import run
from tests.stages.timeline.support import detailed
from tests.support import SHARED

VISIT = """{Asthma|P bo}. {Pneumonia|P b in:a} in {March 2021|date 2021-03 #a}. {Appendectomy|R b} as a child.
No {fever|P o neg}. {Penicillin allergy|P bo}. {Influenza vaccine|R b in:v} on {2023-10-02|date 2023-10-02 #v}.
Her mother had {COPD|P b other}. {Colonoscopy|T a} is planned.
{Smoker|P b gone to:t} until {2004|date 2004 #t}, {30 pack-years|packs}.
{Metformin|R bo} {500 mg|dose} {by mouth|route} {twice daily|freq}.
{Creatinine|T o} {1.4 mg/dL|V}. {CRP|T o} {<5 mg/L|V}. {LVEF|T o} {35-40%|V}, down from {60%|V}."""


def visit(patient="p", day="2024-06-15", markup=VISIT, **fields):
    return detailed(day, markup, patient_id=patient, **fields)


def public_notes():
    for name in ("charts-en", "charts-fr", "tables"):
        for case in map(json.loads, (SHARED / "acceptance" / f"{name}.jsonl").read_text().splitlines()):
            for note in case["notes"]:
                text = note["text"] if "text" in note else (SHARED / note["path"]).read_text()
                yield {"patient_id": case.get("patient_id")} | note | {"text": text}


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def cdm(*arguments, folder="cdm"):
    """The rows of each file, by its name."""
    run("export", "--format", "omop-cdm", "-o", folder, *arguments)
    return {path.stem: read_csv(path) for path in Path(folder).glob("*.csv")}


def bulk(*arguments, folder="fhir"):
    """The resources of each file, by its name."""
    run("export", "--format", "fhir", "-o", folder, *arguments)
    return {path.stem: list(map(json.loads, path.read_text().splitlines())) for path in Path(folder).glob("*.ndjson")}


def pick(rows, columns):
    return [tuple(row[name] for name in columns.split()) for row in rows]
