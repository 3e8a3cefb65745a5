"""Gathers the stagings that notes state of one tumour, and chooses its T, N, M and stage from them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from chartline.records.dates import compatible
from chartline.records.tables import Staging
from chartline.stages.timeline.claim import Claim, ClaimDetail, days
from chartline.stages.timeline.tables.tumours.primaries import Cited, is_reported
from chartline.values.oncology.staging import Tnm, read_stage, read_tnm

FIELDS = ("t", "n", "m", "stage")
# A stage and a TNM that are further apart than this many characters are separate statements.
_ONE_STATEMENT = 250
_BY_BASIS = {"p": 0, "yp": 0, None: 1, "c": 2}


class Stated(NamedTuple):
    staging: Staging
    claim: Claim
    # Where its last part ends in the note.
    end: int


def date_of(detail: ClaimDetail, claim: Claim) -> str | None:
    return detail.date or (claim.date if is_reported(claim) else None)


def stated_stagings(mentions: Sequence[Cited]) -> list[Stated]:
    """In reading order. The parts of one staging, as on the lines of a form, are joined."""
    stated: list[Stated] = []
    for _, in_note in groupby(mentions, key=lambda mention: mention.claim.note):
        parts = sorted((part for mention in in_note for part in _parts(mention)), key=lambda part: part[0])
        joined: list[Stated] = []
        for begin, part in parts:
            both = _joined(joined[-1], part) if joined and begin - joined[-1].end <= _ONE_STATEMENT else None
            joined[-1:] = [both] if both else [*joined[-1:], part]
        stated += joined
    return [
        one._replace(staging=replace(one.staging, basis="p"))
        if is_reported(one.claim) and not one.staging.basis
        else one
        for one in stated
    ]


def _parts(mention: Cited) -> Iterator[tuple[int, Stated]]:
    claim = mention.claim
    if "value" in claim.corrected:
        # A user's stage takes the place of the one that was read.
        details = [*claim.details_of("tnm"), ClaimDetail("stage", claim.end, claim.end, claim.value or "")]
    else:
        details = claim.details_of("tnm", "stage")
    for detail in details:
        group = read_stage(detail.text) if detail.kind == "stage" else None
        for read in [group] if group else read_tnm(detail.text):
            staging = Staging(entry_id=mention.entry_id, date=date_of(detail, claim), **read._asdict())
            yield detail.begin, Stated(staging, claim, detail.end)


def _joined(first: Stated, second: Stated) -> Stated | None:
    one, other = first.staging, second.staging
    if any(getattr(one, name) and getattr(other, name) for name in FIELDS):
        return None
    if (one.basis and other.basis and one.basis != other.basis) or not _same_time(one, other):
        return None
    values = {name: getattr(one, name) or getattr(other, name) for name in ("basis", "date", *FIELDS)}
    return Stated(replace(one, **values), second.claim if second.claim.corrected else first.claim, second.end)


def _same_time(one: Staging, other: Staging) -> bool:
    return one.date is None or other.date is None or compatible(one.date, other.date)


def distinct(stated: Sequence[Stated]) -> tuple[Staging, ...]:
    """Each staging once, in the order in which notes first give them. One that only repeats part of another goes."""
    kept: list[Staging] = []
    for staging in (one.staging for one in stated):
        if any(_repeats(staging, other) for other in kept):
            continue
        fuller = next((index for index, other in enumerate(kept) if _repeats(other, staging)), None)
        if fuller is None:
            kept.append(staging)
        else:
            kept[fuller] = staging
    return tuple(kept)


def _repeats(part: Staging, whole: Staging) -> bool:
    has_no_more = all(getattr(part, name) in (None, getattr(whole, name)) for name in ("basis", *FIELDS))
    return has_no_more and _same_time(part, whole) and (part.date is None or whole.date is not None)


def is_after(date: str | None, progressed: str | None) -> bool:
    """Whether something of this date belongs to the recurrence, rather than to the first diagnosis."""
    return date is not None and progressed is not None and days(date)[0] >= days(progressed)[0]


def chosen(stated: Sequence[Stated], progressed: str | None) -> Tnm:
    """Pathological before clinical, and never that of a recurrence. An X gives way to any category that is known."""
    first_course = [one for one in stated if one.staging.basis != "r" and not is_after(one.staging.date, progressed)]
    return Tnm(None, *(_best(name, first_course) for name in FIELDS))


def _best(name: str, stated: Sequence[Stated]) -> str | None:
    def rank(one: Stated) -> tuple[bool | int, ...]:
        is_corrected = name == "stage" and "value" in one.claim.corrected
        is_unknown = getattr(one.staging, name).endswith("X")
        return not is_corrected, is_unknown, _BY_BASIS[one.staging.basis], not is_reported(one.claim)

    having = [one for one in stated if getattr(one.staging, name)]
    if not having:
        return None
    top = min(map(rank, having))
    best = [one for one in having if rank(one) == top]
    if name in ("m", "stage") or best[0].staging.basis not in ("p", "yp"):
        first: str = getattr(best[0].staging, name)
        return first
    # Of several specimens, the one that shows the greatest extent counts.
    values: list[str] = [getattr(one.staging, name) for one in best]
    return max(values, key=lambda value: (value[1] in "1234", value[1] != "0", value))
