"""Derives `smoking`: a row each time that the notes give another status."""

from collections.abc import Sequence

from chartline.records.tables import Smoking
from chartline.stages.timeline.claim import Claim
from chartline.stages.timeline.concept_matching import ConceptMatcher
from chartline.stages.timeline.tables.merged import Merged


def concerns(claim: Claim, matcher: ConceptMatcher) -> bool:
    return matcher.is_a(claim.signature.concept or "", "smoking")


def statuses_of(events: Sequence[Merged], matcher: ConceptMatcher) -> list[Smoking]:
    return [
        Smoking(entry_id=event.id, status="non-smoker", first_noted=event.entry.first_noted)
        for event in events
        if event.entry.polarity == "neg"
    ]
