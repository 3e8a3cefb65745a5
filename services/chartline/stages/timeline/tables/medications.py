"""Derives `medications`: the periods in which one drug is taken in one way."""

from collections.abc import Sequence

from chartline.records.tables import Medication
from chartline.stages.timeline.claim import Claim
from chartline.stages.timeline.concept_matching import ConceptMatcher
from chartline.stages.timeline.tables.merged import Merged


def drugs_of(claim: Claim, matcher: ConceptMatcher) -> Sequence[str]:
    concept = claim.signature.concept
    return [concept] if concept and claim.category == "treatment" and matcher.is_a(concept, "medication") else []


def periods_of(drug: str, events: Sequence[Merged], matcher: ConceptMatcher) -> list[Medication]:
    return [
        Medication(
            entry_id=entry.id,
            concept=drug,
            label=entry.label,
            end=entry.end_date,
            status="active" if entry.ongoing else "stopped",
            first_noted=entry.first_noted,
            last_noted=entry.last_noted,
        )
        for entry in (event.entry for event in events)
        if entry.concerns_patient and entry.ongoing is not None
    ]
