"""Merges the claims of one key into entries."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from chartline.records.decision import Decision
from chartline.records.document import Document
from chartline.records.entry import Entry
from chartline.stages.timeline.claim import ONSET, Claim
from chartline.stages.timeline.copies import with_original_dates
from chartline.stages.timeline.courses import group_courses
from chartline.stages.timeline.entries import entry_of
from chartline.stages.timeline.groups import Group
from chartline.stages.timeline.kinship import Kinship
from chartline.stages.timeline.occasions import group_occasions
from chartline.stages.timeline.plans import with_plans
from chartline.stages.timeline.reading import claims_of
from chartline.stages.timeline.selecting import Precedences, in_time_order


def build_entries(documents: Iterable[Document], kinship: Kinship, decisions: Sequence[Decision] = ()) -> list[Entry]:
    """One person's whole timeline, from the notes that count and the decisions in force."""
    by_key: dict[str, list[Claim]] = defaultdict(list)
    precedences: Precedences = {}
    for document in documents:
        for claim in claims_of(document, kinship, decisions):
            by_key[claim.key].append(claim)
            precedences[claim.note.patient_id, claim.note.source, claim.note.note_id, claim.begin] = claim.follows
    entries = [
        entry_of(group, course, kinship) for claims in by_key.values() for group, course in merge(claims, kinship)
    ]
    return in_time_order(entries, precedences)


def merge(claims: Iterable[Claim], kinship: Kinship) -> list[tuple[Group, bool]]:
    """The events that one key's claims tell of, in whatever order they are given, and whether each is a course."""
    lanes: dict[tuple[str | bool, ...], list[Claim]] = defaultdict(list)
    for claim in with_original_dates(sorted(claims), kinship):
        # A suspicion joins its confirmation. A denial, a relative's event or a mere possibility never joins a fact.
        modality = "actual" if claim.modality == "hedged" else claim.modality
        lanes[claim.polarity, modality, claim.experiencer, claim.review == "rejected"].append(claim)
    merged = []
    for lane in lanes.values():
        reports, plans = [c for c in lane if not c.planned], [c for c in lane if c.planned]
        course = lane[0].polarity == "pos" and _goes_on(reports, kinship)
        groups = group_courses(reports, kinship) if course else group_occasions(reports, kinship)
        for group in with_plans(groups, plans, kinship, courses=course):
            group.claims.sort()
            merged.append((group, course))
    return merged


def _goes_on(reports: Sequence[Claim], kinship: Kinship) -> bool:
    """Whether these are problems or courses of treatment, rather than things done on a day."""
    if 2 * sum(claim.category == "problem" for claim in reports) > len(reports):
        return True
    treatments = [claim for claim in reports if claim.category == "treatment"]
    if 2 * len(treatments) <= len(reports) or kinship.traits(treatments[0].likeness.concept).rare:
        return False
    return any(
        kinship.traits(claim.likeness.concept).lasting or claim.tense == "before-overlap" or claim.role == ONSET
        for claim in treatments
    )
