"""Containment scored with closure, as in Clinical TempEval: a link that the other side implies is right."""

from collections import defaultdict
from collections.abc import Iterable

Pair = tuple[str, str]


def closure(links: Iterable[Pair]) -> set[Pair]:
    """Every pair of which the first contains the second, directly or through others."""
    inside = defaultdict(set)
    for container, contained in links:
        inside[container].add(contained)
    implied: set[Pair] = set()
    for container, direct in inside.items():
        reached, waiting = set(direct), list(direct)
        while waiting:
            new = inside.get(waiting.pop(), set()) - reached
            reached |= new
            waiting += new
        implied.update((container, other) for other in reached)
    return implied


def unsupported(gold: set[Pair], predicted: set[Pair]) -> tuple[set[Pair], set[Pair]]:
    """The gold links that the prediction does not imply, and the predicted links that the gold does not imply."""
    return gold - closure(predicted), predicted - closure(gold)
