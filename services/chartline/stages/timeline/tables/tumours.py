"""Derives `tumours` and `therapy_lines`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from chartline.records.tables import TherapyLine, Tumour
from chartline.stages.timeline.claim import Claim
from chartline.stages.timeline.concept_matching import ConceptMatcher
from chartline.stages.timeline.tables.merged import Merged


class Oncology(NamedTuple):
    tumours: Sequence[Tumour]
    lines: Sequence[TherapyLine]
    # The tumour of each marker's entry, by the entry's id.
    tumour_ids: Mapping[str, str]


def concerns(claim: Claim, matcher: ConceptMatcher) -> bool:
    """Whether `tumours_of` needs this claim's event."""
    return matcher.is_a(claim.signature.concept or "", "cancer")


def tumours_of(events: Sequence[Merged], matcher: ConceptMatcher) -> Oncology:
    entries = (event.entry for event in events)
    tumours = [
        Tumour(
            id=entry.id,
            entry_id=entry.id,
            label=entry.label,
            laterality=entry.laterality,
            diagnosed=entry.date,
            first_noted=entry.first_noted,
        )
        for entry in entries
        if entry.polarity == "pos" and entry.modality == "actual" and matcher.is_a(entry.concept or "", "cancer")
    ]
    return Oncology(tumours, [], {})
