"""The maximal cliques that hold a trigger, within a budget."""

from collections.abc import Iterator, Sequence, Set

from chartline.records.errors import ChartlineError

# A graph can have exponentially many cliques, so the search gets a number of steps that is linear in the mentions.
_FREE_STEPS, _STEPS_FOR_A_MENTION = 2_000, 20


class TooIntricateError(ChartlineError):
    """A report whose frames cannot be found at a bounded cost."""


def all_cliques(triggers: Sequence[int], neighbours: Sequence[Set[int]]) -> list[tuple[int, ...]]:
    """Each clique is its trigger, then its other members in order. Raises TooIntricateError."""
    steps = iter(range(_FREE_STEPS + _STEPS_FOR_A_MENTION * len(neighbours)))
    return [clique for trigger in triggers for clique in _cliques_of(trigger, neighbours, steps)]


def _cliques_of(trigger: int, neighbours: Sequence[Set[int]], steps: Iterator[int]) -> list[tuple[int, ...]]:
    """Bron and Kerbosch's search with a pivot, kept to the trigger's neighbours."""
    found = []
    pending: list[tuple[tuple[int, ...], set[int], set[int]]] = [((), set(neighbours[trigger]), set())]
    for _ in steps:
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
    raise TooIntricateError("the report's mentions can be combined in too many ways")
