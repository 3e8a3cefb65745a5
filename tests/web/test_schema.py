"""Schemathesis sends each operation what its schema allows, and what it does not."""

import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.web.support import entry_of

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
EXAMPLES = 25


def test_no_operation_fails_or_strays_from_its_schema(client, resources):
    schema = schemathesis.openapi.from_url(f"{client.base_url}openapi.json")
    entry = entry_of(client, "appendectomy")["id"]
    # Random ids would meet nothing but 404.
    stored = st.sampled_from(
        [
            {},
            {"patient_id": "p", "note_id": "first", "entry_id": entry},
            {"patient_id": "breast", "note_id": "2022-01-10"},
        ]
    )

    def statuses_of(operation):
        statuses = set()

        @settings(max_examples=EXAMPLES, database=None)
        @given(stored, st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]))
        def send(ids, case):
            for part in (case.path_parameters, case.body):
                if isinstance(part, dict):
                    part.update({name: ids[name] for name in part.keys() & ids.keys()})
            statuses.add(case.call_and_validate(checks=CHECKS, timeout=120).status_code)

        send()
        return statuses

    seen = {result.ok().label: statuses_of(result.ok()) for result in schema.get_all_operations()}
    assert len(seen) >= 16
    assert all(200 in statuses for label, statuses in seen.items() if label.startswith("GET /patients")), seen
