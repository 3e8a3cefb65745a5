"""The maximal cliques that hold a trigger, within a budget."""

from collections.abc import Sequence, Set

from chartline.records.errors import ChartlineError

_MOST_STEPS_FOR_A_TRIGGER = 5_000


class TooIntricateError(ChartlineError):
    """A report whose frames cannot be found at a bounded cost."""


def cliques_of(trigger: int, neighbours: Sequence[Set[int]]) -> list[tuple[int, ...]]:
    """Each clique is the trigger, then its other members in order. Raises TooIntricateError.

    Bron and Kerbosch's search with a pivot, kept to the trigger's neighbours.
    """
    found = []
    pending: list[tuple[tuple[int, ...], set[int], set[int]]] = [((), set(neighbours[trigger]), set())]
    for _ in range(_MOST_STEPS_FOR_A_TRIGGER):
        members, candidates, excluded = pending.pop()
        if candidates:
            pivot = max((len(candidates & neighbours[other]), other) for other in candidates | excluded)[1]
            for member in sorted(candidates - neighbours[pivot]):
                pending.append(((*members, member), candidates & neighbours[member], excluded & neighbours[member]))
                candidates.remove(member)
                excluded.add(member)
        elif not excluded:
            found.append((trigger, *sorted(members)))
        if not pending:
            return sorted(found)
    raise TooIntricateError("one mention can be combined with others in too many ways")
