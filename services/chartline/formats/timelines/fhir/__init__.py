"""FHIR R4: a Bundle of one patient, or bulk NDJSON of many. docs/fhir.md says what each resource holds."""

import json
from collections.abc import Callable, Iterable
from functools import cache
from typing import IO, Any

from chartline.formats.timelines.fhir.resources import resources_of
from chartline.records.chart import Chart
from chartline.vocabulary import Vocabulary

_TYPES = """AllergyIntolerance Basic Condition DocumentReference Encounter Immunization MedicationStatement
    Observation Patient Procedure ServiceRequest"""
BULK_FILES = tuple(f"{name}.ndjson" for name in _TYPES.split())


def to_bundle(chart: Chart, vocabulary: Vocabulary) -> str:
    entries = [
        {"fullUrl": f"urn:uuid:{resource['id']}", "resource": _within_bundle(resource)}
        for resource in resources_of(chart, vocabulary)
    ]
    return json.dumps({"resourceType": "Bundle", "type": "collection", "entry": entries}, indent=1) + "\n"


def write_bulk(charts: Iterable[Chart], vocabulary: Vocabulary, create: Callable[[str], IO[bytes]]) -> int:
    """A file for each type of resource that there is. Returns the number of resources."""
    file_of, written = cache(create), 0
    for chart in charts:
        for resource in resources_of(chart, vocabulary):
            line = json.dumps(resource, separators=(",", ":"))
            file_of(f"{resource['resourceType']}.ndjson").write(f"{line}\n".encode())
            written += 1
    return written


def _within_bundle(value: Any) -> Any:
    """In a Bundle with no server, a reference is to an entry's `fullUrl`."""
    if isinstance(value, list):
        return list(map(_within_bundle, value))
    if not isinstance(value, dict):
        return value
    return {
        key: f"urn:uuid:{item.partition('/')[2]}" if key == "reference" else _within_bundle(item)
        for key, item in value.items()
    }
