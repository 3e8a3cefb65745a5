"""Derives `therapy_lines`: gives each course its tumour, its place in order, its setting and its cycles."""

from collections.abc import Sequence
from typing import NamedTuple

from chartline.records.folding import fold
from chartline.records.tables import TherapyLine
from chartline.stages.timeline.claim import Claim, ClaimDetail, days, iso
from chartline.stages.timeline.tables.regimens import DRUG_LISTS, Regimens
from chartline.stages.timeline.tables.tumours.cancers import Cancers
from chartline.stages.timeline.tables.tumours.courses import Course, sites_treated
from chartline.stages.timeline.tables.tumours.primaries import Primary, are_years_apart, meant
from chartline.stages.timeline.tables.tumours.spread import is_current
from chartline.values.oncology.words import words

_LONGEST_CYCLE = 42
_SETTINGS_IN_ORDER = ("neoadjuvant", "adjuvant", "advanced")


class Advanced(NamedTuple):
    # False for a cancer of the blood, whose lines have no such setting.
    can_be: bool
    # The day by which the tumour is known to have spread.
    since: int | None


def tumour_treated(
    course: Course, primaries: Sequence[Primary], cancers: Cancers, regimens: Regimens
) -> Primary | None:
    """None for a drug that the patient more likely takes for another disease, as methotrexate for arthritis."""
    sites, claim = sites_treated(course.drugs, regimens), course.first.claims[0]

    def is_usual(primary: Primary) -> bool:
        return cancers.matcher.is_a(primary.site or "", *sites)

    def was_known(primary: Primary) -> bool:
        by = days(course.start or course.end or iso(claim.day))[1]
        return primary.diagnosed is None or days(primary.diagnosed)[0] <= by

    def needs_drugs(primary: Primary) -> bool:
        return primary.is_invasive and not cancers.matcher.is_a(primary.histology or "", "basal-cell-carcinoma")

    def leads(primary: Primary) -> bool:
        """Of two in one organ at one time, which share their drugs, the one that notes say most about."""
        twins = (p for p in primaries if p.site == primary.site and p.diagnosed and not are_years_apart(p, primary))
        return all(len(twin.claims) <= len(primary.claims) for twin in twins if was_known(twin))

    if all(regimens.is_a(drug, *DRUG_LISTS["other_uses"], *DRUG_LISTS["companions"]) for drug in course.drugs):
        has_setting = any(any(setting) for one in course.everything for setting in one.settings)
        in_cycles = any(one.cycles for one in course.everything) and len(course.drugs) > 1
        if not (has_setting or in_cycles or any(map(is_usual, primaries))):
            return None
    return meant(
        claim, primaries, cancers, was_known, is_usual, needs_drugs, leads, lambda primary: is_current(claim, primary)
    )


def lines_of(
    primary: Primary, courses: Sequence[Course], progressions: Sequence[Claim], advanced: Advanced
) -> list[TherapyLine]:
    ordered, settings = _in_order(courses), list[str | None]()
    for course, previous in zip(ordered, [None, *ordered], strict=False):
        carried = settings[-1] if previous and _carries_on(course, previous, settings[-1]) else None
        settings.append(_setting(course, advanced) or carried)
        if previous and settings[-2:] == [None, "neoadjuvant"] and _is_sequel(course, previous):
            settings[-2] = "neoadjuvant"
    return [
        TherapyLine(
            entry_id=course.first.entry_id,
            tumour_id=primary.id,
            line=number,
            regimen="+".join(sorted(course.drugs)),
            setting=setting,
            start=course.start,
            end=course.end or _ended_by(course, progressions),
            cycles=_cycles(course, is_over=number < len(ordered)),
            reason=next((detail.text for _, detail in reversed(_reasons(course))), None),
            first_noted=iso(course.first.note.day),
        )
        for number, (course, setting) in enumerate(zip(ordered, settings, strict=True), 1)
    ]


def _reasons(course: Course) -> list[tuple[Claim, ClaimDetail]]:
    """Why it ended. A reason for a pause or a lower dose is not that."""
    claims = sorted(claim for mention in course.mentions for claim in mention.claims if not claim.planned)
    return [(claim, detail) for claim in claims if _is_over(claim) for detail in claim.details_of("reason")]


def _is_over(claim: Claim) -> bool:
    action = claim.attribute("action")
    return action == "stopped" or (action not in ("held", "changed") and (claim.stopped or claim.tense == "before"))


def _ended_by(course: Course, progressions: Sequence[Claim]) -> str | None:
    """The date of the progression that is its reason: "until progression in June 2022"."""
    for claim, reason in _reasons(course):
        for other in progressions:
            if other.note == claim.note and other.basis == "stated" and reason.begin <= other.begin < reason.end:
                return other.date
    return None


def ends_by_progression(courses: Sequence[Course]) -> list[str]:
    progression = words().course.progression
    return [c.end for c in courses if c.end and any(progression.search(fold(why.text)) for _, why in _reasons(c))]


def _setting(course: Course, advanced: Advanced) -> str | None:
    """As stated. Failing that, a numbered line, or one that began once the tumour had spread, is `advanced`."""
    if course.setting:
        return course.setting
    # What is undated, and told only as past, may be much older than the metastases.
    seen = course.first.note.day if course.first.goes_on else 0
    began = days(course.start)[1] if course.start else seen
    has_spread = advanced.since is not None and advanced.since <= began
    if advanced.can_be and (has_spread or course.stated_line):
        return "advanced"
    return min(course.hints) if len(course.hints) == 1 else None


def _carries_on(course: Course, previous: Course, setting: str | None) -> bool:
    """Whatever follows a line for advanced disease is one too. In "neoadjuvant AC, then Taxol", so is the sequel."""
    in_cycles = bool(_cycles(previous)) and (bool(_cycles(course)) or course.goes_on_at(course.first.note))
    return setting == "advanced" or (_is_sequel(course, previous) and (setting == "adjuvant" or in_cycles))


def _is_sequel(course: Course, previous: Course) -> bool:
    begins = {(claim.note, claim.begin) for one in previous.everything for claim in one.claims}
    return any((claim.note, claim.sequel_to) in begins for one in course.everything for claim in one.claims)


def _cycles(course: Course, *, is_over: bool = False) -> int | None:
    """The most that a note says were given. A plain count on a regimen that goes on may be its aim instead."""
    counts = [cycles.number for one in course.passing for cycles in one.cycles if cycles.reached or not one.goes_on]
    for note in {mention.note for mention in course.mentions}:
        told = [(c, one) for one in course.mentions if one.note == note for c in one.cycles]
        sure = [cycles.number for cycles, one in told if cycles.reached or not one.goes_on]
        starting = ("started", "continued")
        unsure = [c.number for c, one in told if all(claim.attribute("action") not in starting for claim in one.claims)]
        # Once another line has followed, the last that was said of this one stands.
        is_recalled = is_over and not any(one.note > note for one in course.mentions) and course.start != iso(note.day)
        counts += sure or sorted([cycles.number for cycles, _ in told] if is_recalled else unsure)[:1]
    # Of a course that went on for months, "C1" says when it began and not how many there were.
    went_on = course.start and course.end and days(course.end)[0] - days(course.start)[1] > _LONGEST_CYCLE
    return None if went_on and max(counts, default=0) == 1 else max(counts, default=None)


def _in_order(courses: Sequence[Course]) -> list[Course]:
    """Where nothing tells which of two began first, they are in the order in which they are told."""

    def told(course: Course) -> Claim:
        # A note's heading names its latest line first, and its story then names them all in order.
        return max(one.claims[0] for one in course.mentions if one.drugs and one.note == course.first.note)

    waiting, ordered = sorted(courses, key=told), []
    while waiting:
        free = (one for one in waiting if not any(other is not one and _precedes(other, one) for other in waiting))
        ordered.append(next(free, waiting[0]))
        waiting.remove(ordered[-1])
    return ordered


def _precedes(one: Course, other: Course) -> bool:
    """The first kind of evidence that tells the two apart decides."""
    for is_before in (_began_before, lambda first, second: second.follows(first), _is_earlier_line, _was_over_before):
        if is_before(one, other) != is_before(other, one):
            return is_before(one, other)
    return False


def _began_before(one: Course, other: Course) -> bool:
    latest = min([one.first.note.day, *(days(date)[1] for date in (one.start, one.end) if date)])
    return other.start is not None and latest < days(other.start)[0]


def _is_earlier_line(one: Course, other: Course) -> bool:
    if one.stated_line and other.stated_line:
        return one.stated_line < other.stated_line
    settings = [course.setting or ("advanced" if course.stated_line else None) for course in (one, other)]
    return None not in settings and _SETTINGS_IN_ORDER.index(settings[0]) < _SETTINGS_IN_ORDER.index(settings[1])


def _was_over_before(one: Course, other: Course) -> bool:
    return any(not mention.goes_on and other.goes_on_at(mention.note) for mention in one.mentions if mention.drugs)
