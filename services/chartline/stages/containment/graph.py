"""Decodes scored links into a consistent graph, the most confident link first."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from chartline.records.mentions import Relation


@dataclass(frozen=True, slots=True)
class Link:
    relation: Relation
    probability: float


def consistent(links: Iterable[Link]) -> list[Link]:
    """One link for each pair of mentions, and none that would close a cycle of `contains` or of `before`."""
    kept, linked = [], set()
    successors: dict[str, dict[str, list[str]]] = {"contains": defaultdict(list), "before": defaultdict(list)}
    for link in sorted(links, key=lambda link: -link.probability):
        kind, source, target = link.relation.type, link.relation.source, link.relation.target
        pair = frozenset((source, target))
        if pair in linked or (kind in successors and _reaches(successors[kind], target, source)):
            continue
        if kind in successors:
            successors[kind][source].append(target)
        linked.add(pair)
        kept.append(link)
    return kept


def _reaches(successors: dict[str, list[str]], start: str, goal: str) -> bool:
    seen, waiting = {start}, [start]
    while waiting and goal not in seen:
        new = set(successors.get(waiting.pop(), ())) - seen
        seen |= new
        waiting += new
    return goal in seen
