"""Derives `measurements`: one row for each result at one time."""

from collections.abc import Sequence

from chartline.records.tables import Measurement
from chartline.stages.timeline.claim import Claim
from chartline.stages.timeline.concept_matching import ConceptMatcher
from chartline.stages.timeline.tables.merged import Merged


def test_of(claim: Claim, matcher: ConceptMatcher) -> str | None:
    return claim.signature.concept if claim.category == "test" and claim.value else None


def results_of(test: str, events: Sequence[Merged], matcher: ConceptMatcher) -> list[Measurement]:
    return [
        Measurement(
            entry_id=entry.id,
            concept=test,
            label=entry.label,
            text=entry.value,
            date=entry.date,
            first_noted=entry.first_noted,
        )
        for entry in (event.entry for event in events)
        if entry.concerns_patient and entry.concept == test and entry.value
    ]
