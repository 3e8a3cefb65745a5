"""Wajsbürt and Tannier's three F1 scores, each with greedy one-to-one matching, and one for objects."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from chartline.records.frame import Frame
from chartline.stages.frames.decoding import Labelled

METRICS = ("mention", "frame support", "frame label", "object pairs")

_WORD = re.compile(r"[^\W\d_]+|\d+|\S")


@dataclass(frozen=True, slots=True)
class Annotation:
    mentions: Sequence[Labelled]
    frames: Sequence[Frame]


class Tally:
    def __init__(self) -> None:
        self._credit: defaultdict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def f1(self) -> dict[str, float]:
        return {name: 2 * self._credit[name] / self._counts[name] for name in METRICS if self._counts[name]}

    def add(self, text: str, gold: Annotation, found: Annotation) -> None:
        def same_mention(i: int, j: int) -> float:
            one, other = gold.mentions[i], found.mentions[j]
            return one.label == other.label and _word_dice(text, one, other) > 0.5

        mentions = _matched(len(gold.mentions), len(found.mentions), same_mention)
        self._count("mention", len(mentions), len(gold.mentions) + len(found.mentions))
        twins = {found.mentions[j].begin: gold.mentions[i].begin for (i, j) in mentions}

        def support(i: int, j: int) -> float:
            one, other = gold.frames[i], found.frames[j]
            if one.type != other.type:
                return 0
            shared = {m.begin for m in one.mentions} & {twins.get(m.begin) for m in other.mentions}
            return 2 * len(shared) / (len(one.mentions) + len(other.mentions))

        sizes = len(gold.frames), len(found.frames)
        self._count("frame support", sum(_matched(*sizes, support).values()), sum(sizes))
        labelled = _matched(*sizes, lambda i, j: _same_labels(gold.frames[i], found.frames[j], gold.frames))
        self._count("frame label", len(labelled), sum(sizes))
        for (i, j), (k, m) in combinations(labelled, 2):
            if gold.frames[i].type == gold.frames[k].type:
                wanted = gold.frames[i].object == gold.frames[k].object and _compatible(gold.frames[i], gold.frames[k])
                given = found.frames[j].object == found.frames[m].object and _compatible(gold.frames[i], gold.frames[k])
                self._count("object pairs", wanted and given, [wanted, given].count(True))

    def _count(self, metric: str, credit: float, total: int) -> None:
        self._credit[metric] += credit
        self._counts[metric] += total


def _matched(golds: int, founds: int, score: Callable[[int, int], float]) -> dict[tuple[int, int], float]:
    scores = {(i, j): float(value) for i in range(golds) for j in range(founds) if (value := score(i, j))}
    taken_gold, taken_found, pairs = set(), set(), {}
    for (i, j), value in sorted(scores.items(), key=lambda item: -item[1]):
        if i not in taken_gold and j not in taken_found:
            taken_gold.add(i)
            taken_found.add(j)
            pairs[i, j] = value
    return pairs


def _word_dice(text: str, one: Labelled, other: Labelled) -> float:
    first, second = ({word.start() for word in _WORD.finditer(text, m.begin, m.end)} for m in (one, other))
    return 2 * len(first & second) / (len(first) + len(second))


def _same_labels(gold: Frame, found: Frame, golds: Iterable[Frame]) -> bool:
    if gold.type != found.type or gold.trigger.end <= found.trigger.begin or found.trigger.end <= gold.trigger.begin:
        return False
    kin = (frame for frame in golds if frame.object == gold.object and _compatible(frame, gold))
    allowed = {item for frame in kin for item in frame.fields.items()}
    return set(gold.fields.items()) <= set(found.fields.items()) <= allowed


def _compatible(one: Frame, other: Frame) -> bool:
    return all(one.fields[key] == other.fields[key] for key in one.fields.keys() & other.fields.keys())
