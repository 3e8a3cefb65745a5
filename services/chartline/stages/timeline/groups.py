"""A group gathers the claims that are taken for one event."""

from collections.abc import Callable, Iterable, Sequence

from chartline.stages.timeline.claim import Claim, Likeness, NoteRef
from chartline.stages.timeline.kinship import Kinship


class Group:
    """`first` and `last` are the days that it covers, or 0 while it has none."""

    __slots__ = ("claims", "first", "last", "likeness", "notes")

    def __init__(self, claim: Claim, first: int = 0, last: int = 0) -> None:
        self.claims = [claim]
        self.likeness = claim.likeness
        self.notes: set[NoteRef] = {claim.note}
        self.first, self.last = first, last

    def add(self, claim: Claim, kinship: Kinship) -> None:
        self.claims.append(claim)
        self.notes.add(claim.note)
        if claim.likeness != self.likeness:
            self.likeness = kinship.combined(self.likeness, claim.likeness)

    def absorb(self, claims: Iterable[Claim], kinship: Kinship) -> None:
        for claim in claims:
            self.add(claim, kinship)


def narrowed(groups: Sequence[Group], *preferences: Callable[[Group], bool]) -> Sequence[Group]:
    """Apply each preference in turn, passing over one that no group meets."""
    for preference in preferences:
        if len(groups) > 1:
            groups = [group for group in groups if preference(group)] or groups
    return groups


def closest_in_kind(groups: Sequence[Group], likeness: Likeness) -> Sequence[Group]:
    """Those that share what a claim says, rather than merely not contradicting it."""
    return narrowed(
        groups,
        lambda group: likeness.side is not None and group.likeness.side == likeness.side,
        lambda group: likeness.result is not None and group.likeness.result == likeness.result,
        lambda group: bool(likeness.sites and group.likeness.sites),
    )


def best_attested(groups: Sequence[Group]) -> Group:
    return max(groups, key=lambda group: (len(group.notes), len(group.claims)))


def by_likeness(claims: Sequence[Claim], kinship: Kinship) -> list[Group]:
    """Group claims whatever their dates. One that fits several groups joins none of them."""
    groups: list[Group] = []
    homes: dict[Likeness, Group] = {}
    for claim in sorted(claims, key=lambda claim: -kinship.detail(claim.likeness)):
        home = homes.get(claim.likeness)
        if home is None:
            fitting = closest_in_kind([g for g in groups if kinship.fit(g.likeness, claim.likeness)], claim.likeness)
            if len(fitting) != 1:
                groups.append(Group(claim))
                homes[claim.likeness] = groups[-1]
                continue
            home = homes[claim.likeness] = fitting[0]
        home.add(claim, kinship)
    return groups
