"""Finds each tumour's distant metastases, and its first recurrence or progression."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from chartline.stages.timeline.claim import Claim, days
from chartline.stages.timeline.episodes import began_by
from chartline.stages.timeline.tables.tumours.cancers import Cancers
from chartline.stages.timeline.tables.tumours.primaries import Primary, is_fact, meant

# A metastasis that is found within this many days of the diagnosis was there from the start.
_STAGING_DAYS = 120
# In characters: from "Metastases:" or one item of its list to the next, and from a bare "progression" to its subject.
_NEXT_ITEM = 40
_SAME_SUBJECT = 400
# No more mentions than this fit in so many characters.
_NEAREST = 40


@dataclass
class Spread:
    # Each distant metastasis, with the claims that give it.
    metastases: dict[str, list[Claim]] = field(default_factory=lambda: defaultdict(list))
    progressions: list[Claim] = field(default_factory=list)
    # Those that call the tumour itself metastatic, without saying where.
    called_metastatic: list[Claim] = field(default_factory=list)

    @property
    def distant(self) -> list[Claim]:
        return sorted(claim for claims in self.metastases.values() for claim in claims)


def spread_of(claims: Sequence[Claim], primaries: Sequence[Primary], cancers: Cancers) -> dict[str, Spread]:
    """By the tumour's id. `claims` are all that concern tumours, in reading order."""
    spreads = {primary.id: Spread() for primary in primaries}
    listed: Claim | None = None
    for index, claim in enumerate(claims):
        is_item = listed and listed.note == claim.note and claim.begin - listed.end <= _NEXT_ITEM
        is_metastasis = cancers.is_metastasis(claim.signature.concept) or (is_item and cancers.is_only_organs(claim))
        is_metastatic = cancers.is_cancer(claim.signature.concept) and cancers.is_called_metastatic(claim)
        is_progression = cancers.is_progression(claim) and _has_a_subject(index, claims, cancers)
        if not is_fact(claim) or not (is_metastasis or is_metastatic or is_progression):
            continue
        primary = _tumour_of(claim, primaries, cancers)
        spread, named = spreads[primary.id], cancers.metastases_named(claim)
        if is_metastasis or is_metastatic:
            listed = claim
        if is_metastasis:
            named = _of_a_metastasis(claim, named, primary, cancers)
        elif cancers.is_listed(primary.site, "seldom_spread") or claim.referring:
            named = set()
        else:
            named = {key for key in named if not cancers.is_own_organ(key, primary.site)}
        if is_metastatic:
            spread.called_metastatic.append(claim)
        if is_progression:
            spread.progressions.append(claim)
        if not cancers.is_listed(primary.site, "blood"):
            for key in named:
                if not cancers.is_listed(key, "not_distant"):
                    spread.metastases[key].append(claim)
    return spreads


def _of_a_metastasis(claim: Claim, named: set[str], primary: Primary, cancers: Cancers) -> set[str]:
    concept = claim.signature.concept
    own = {concept} if concept and concept != "metastasis" else set()
    if "concept" in claim.corrected or cancers.is_listed(concept, "not_distant"):
        # "Metastasis in a hepatic node" is not in the liver.
        return own
    found = cancers.matcher.vocabulary.find(claim.text, claim.language)
    if any(cancers.is_cancer(other.key) for _, _, other in found):
        # "Liver metastasis of a lung cancer".
        named = {key for key in named if not cancers.is_own_organ(key, primary.site)}
    return own | named


def _has_a_subject(index: int, claims: Sequence[Claim], cancers: Cancers) -> bool:
    """A bare "recurrence" may be that of any disease, unless it is told with a tumour or its treatment."""
    claim = claims[index]
    if claim.signature.concept != "recurrence" and claim.category == "problem":
        return True
    near = (
        c
        for c in claims[max(0, index - _NEAREST) : index + _NEAREST]
        if c.note == claim.note and abs(c.begin - claim.begin) <= _SAME_SUBJECT
    )
    return any(cancers.matcher.is_a(c.signature.concept or "", "cancer") or c.details_of("cycles") for c in near)


def _tumour_of(claim: Claim, primaries: Sequence[Primary], cancers: Cancers) -> Primary:
    def can_spread(primary: Primary) -> bool:
        kinds = (primary.site, primary.histology)
        return primary.is_invasive and not any(cancers.is_listed(kind, "seldom_spread") for kind in kinds)

    def is_solid(primary: Primary) -> bool:
        return cancers.is_progression(claim) or not cancers.is_listed(primary.site, "blood")

    # A metastasis's side is not its tumour's.
    sideless = claim if cancers.is_cancer(claim.signature.concept) else _without_side(claim)
    return meant(sideless, primaries, cancers, can_spread, is_solid, lambda primary: is_current(claim, primary))


def _without_side(claim: Claim) -> Claim:
    return claim._replace(signature=claim.signature._replace(side=None))


def is_current(claim: Claim, primary: Primary) -> bool:
    """False if the claim tells of the present, and its note tells of this tumour only as past."""
    here = primary.claims_in(claim.note)
    return claim.tense == "before" or not here or any(other.tense != "before" for other in here)


def first_progression(
    primary: Primary, spread: Spread, others: Sequence[str], *, staged_metastatic: bool
) -> str | None:
    """The earliest date of a recurrence, a progression or a late first metastasis. `others` are from lines' ends."""
    dates = [*others, *(claim.date for claim in spread.progressions if claim.date and claim.basis != "end")]
    if not staged_metastatic:
        dates += _late_metastasis(primary, spread)
    if primary.diagnosed:
        dates = [date for date in dates if days(date)[1] > days(primary.diagnosed)[0] and date != primary.diagnosed]
    # Of "2022" and "2022-08-15", the second ends first.
    first = min(dates, key=lambda date: days(date)[::-1], default=None)
    if first and not any(c.date == first and c.basis == "stated" for c in (*spread.progressions, *spread.distant)):
        # The day of a visit is too late for what an earlier note had already told.
        is_old_news = any(claim.day < days(first)[0] for claim in spread.progressions)
        return None if is_old_news else first
    return first


def _late_metastasis(primary: Primary, spread: Spread) -> Iterator[str]:
    if primary.diagnosed is None or not spread.distant:
        return
    first = min(spread.distant, key=lambda claim: (began_by(claim), claim.date is None))
    staged_by = days(primary.diagnosed)[1] + _STAGING_DAYS
    from_the_start = any(began_by(claim) <= staged_by for claim in spread.called_metastatic)
    # A scan that shows the metastases of a cancer "known to be metastatic" need not be the first to.
    known = (c for c in (*spread.called_metastatic, *spread.distant) if c.date is None and c.tense != "overlap")
    was_local = min(primary.notes) < first.note
    earlier = (claim for claim in known if (claim.note < first.note if was_local else claim < first))
    was_known = first.basis == "note" and any(earlier)
    if first.date and days(first.date)[0] > staged_by and not from_the_start and not was_known:
        yield first.date
