"""Builds the row of one tumour, and those of its lines."""

from collections.abc import Sequence

from chartline.records.tables import TherapyLine, Tumour
from chartline.stages.timeline.claim import Claim, days, iso
from chartline.stages.timeline.episodes import began_by
from chartline.stages.timeline.tables.tumours.cancers import Cancers
from chartline.stages.timeline.tables.tumours.courses import Course
from chartline.stages.timeline.tables.tumours.evidence import Evidence
from chartline.stages.timeline.tables.tumours.findings import Findings
from chartline.stages.timeline.tables.tumours.lines import Advanced, ends_by_progression, lines_of
from chartline.stages.timeline.tables.tumours.primaries import Primary
from chartline.stages.timeline.tables.tumours.spread import Spread, first_progression
from chartline.stages.timeline.tables.tumours.stagings import Stated, chosen, distinct, stated_stagings

# In characters, from a biopsy to the cancer that it showed.
_SAME_STORY = 200


def rows_of(
    primary: Primary, evidence: Evidence, spread: Spread, courses: Sequence[Course], cancers: Cancers
) -> tuple[Tumour, list[TherapyLine]]:
    stated = stated_stagings(evidence.staged)
    at_first = chosen(stated, None)
    is_stage_four = at_first.m.startswith("M1") if at_first.m else (at_first.stage or "").startswith("IV")
    progressed = first_progression(primary, spread, ends_by_progression(courses), staged_metastatic=is_stage_four)
    staging = chosen(stated, progressed)
    findings = Findings(list(filter(cancers.is_resection, evidence.specimens)), stated, progressed)
    nodes = findings.nodes([mention.claim for mention in evidence.staged])
    receptors = findings.receptors(sorted([*(marker.claim for marker in evidence.markers), *evidence.described]))
    tumour = Tumour(
        id=primary.id,
        entry_id=primary.id,
        label=primary.events[0].entry.label,
        site=_site(primary, evidence, cancers),
        laterality=primary.side,
        histology=primary.histology,
        diagnosed=primary.diagnosed,
        progressed=progressed,
        t=staging.t,
        n=staging.n,
        m=staging.m,
        stage=staging.stage,
        stagings=distinct(stated),
        grade=findings.grade(evidence.described),
        size_mm=findings.size(evidence.described),
        nodes_positive=nodes.positive,
        nodes_examined=nodes.examined,
        er=receptors.get("er"),
        pr=receptors.get("pr"),
        her2=receptors.get("her2"),
        metastases=tuple(sorted(spread.metastases)),
        first_noted=iso(min(primary.notes).day),
    )
    advanced = Advanced(not cancers.is_listed(primary.site, "blood"), _spread_by(spread, stated))
    return tumour, lines_of(primary, courses, spread.progressions, advanced)


def _site(primary: Primary, evidence: Evidence, cancers: Cancers) -> str | None:
    sampled = _site_of_specimen(primary, evidence, cancers)
    is_of_other_ducts = primary.is_ductal_only and cancers.is_listed(sampled, "with_ducts")
    return sampled if primary.site is None or is_of_other_ducts else primary.site


def _site_of_specimen(primary: Primary, evidence: Evidence, cancers: Cancers) -> str | None:
    """For a cancer whose organ is named only by the operation or biopsy that found it."""

    def found_it(specimen: Claim) -> bool:
        place, distance = primary.distance_to(specimen.note, specimen.begin)
        return place < 2 and (specimen.tense == "overlap" or distance <= _SAME_STORY)

    sites = set(filter(None, map(cancers.site_of_specimen, filter(found_it, evidence.specimens))))
    return sites.pop() if len(sites) == 1 else None


def _spread_by(spread: Spread, stated: Sequence[Stated]) -> int | None:
    """The day by which a distant metastasis is known."""
    known = [days(claim.date)[0] if claim.date else claim.day for claim in spread.distant]
    known += [began_by(one.claim) for one in stated if (one.staging.m or "").startswith("M1")]
    # A "metastatic breast cancer" may be one that has only reached its nodes, and its date is that of its diagnosis.
    if not any(one.staging.m == "M0" for one in stated):
        known += [claim.day for claim in spread.called_metastatic]
    return min(known, default=None)
