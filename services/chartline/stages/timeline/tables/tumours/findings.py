"""Chooses a tumour's grade, size, nodes and receptors from all that notes say of it. The resection's come first."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple, TypeVar

from chartline.records.folding import fold
from chartline.stages.timeline.claim import Claim, ClaimDetail
from chartline.stages.timeline.tables.tumours.primaries import is_reported
from chartline.stages.timeline.tables.tumours.stagings import Stated, date_of, is_after
from chartline.values.oncology.pathology import Nodes, grade_in_name, read_grade, read_nodes, read_size
from chartline.values.oncology.receptors import RECEPTORS, read_receptors, read_status
from chartline.values.oncology.words import words

Value = TypeVar("Value")

# In characters: how near to its operation or pathological staging a letter gives a finding,
_SAME_STORY = 300
# how soon a report repeats in figures a count that it gave in words,
_SAME_LINE = 150
# how soon after HER2 a bare "FISH" is its test,
_SAME_TEST = 60
# and how far apart two receptors stand that share a result, as in "ER and PR positive".
_SAME_LIST = 8
# Two specimens seldom both have this many nodes, with the same number involved.
_NO_COINCIDENCE = 6
_MOST_PARTS = 12
_CONCEPTS = {"estrogen-receptor": "er", "progesterone-receptor": "pr", "her2": "her2"}

_RESECTION_REPORT, _RESECTION_RECALLED, _BIOPSY_REPORT, _ELSEWHERE = range(4)


class Found(NamedTuple):
    source: int
    claim: Claim
    detail: ClaimDetail


class Findings:
    """The details of one tumour's first course, by how near to the resection their source is."""

    def __init__(self, operations: Sequence[Claim], stagings: Sequence[Stated], progressed: str | None) -> None:
        self._progressed = progressed
        self._resections = [(claim.note, claim.end) for claim in operations]
        self._resections += [(one.claim.note, one.end) for one in stagings if one.staging.basis in ("p", "yp")]

    def grade(self, claims: Sequence[Claim]) -> int | None:
        """The highest of its source. One that is given as a number outranks words for differentiation."""
        found = self._best(list(map(_with_grade_of_name, claims)), "grade", read_grade)
        in_words = words().pathology.differentiation.values()
        numbered = [grade for grade, one in found if not any(p.search(fold(one.detail.text)) for p in in_words)]
        return max(numbered or [grade for grade, _ in found], default=None)

    def size(self, claims: Sequence[Claim]) -> float | None:
        """The largest in a report. Of a letter's, the nearest to the operation, else the first."""
        found = self._best(claims, "size", read_size)
        if not found:
            return None
        if found[0][1].source == _RESECTION_RECALLED:
            return min(found, key=lambda pair: self._from_resection(pair[1].claim, pair[1].detail))[0]
        return found[0][0] if found[0][1].source == _ELSEWHERE else max(size for size, _ in found)

    def nodes(self, claims: Sequence[Claim]) -> Nodes:
        """The sum over one operation: the one that examined most."""
        by_operation: dict[tuple[object, ...], list[tuple[Nodes, Found]]] = {}
        for count, one in self._read(claims, "nodes", read_nodes):
            by_operation.setdefault((one.claim.note, one.detail.date), []).append((count, one))
        totals = [(counts[0][1].source == _RESECTION_REPORT, _total(counts)) for counts in by_operation.values()]
        best = max(totals, key=lambda total: (total[0], total[1].examined or 0), default=None)
        return best[1] if best else Nodes(None, None)

    def _best(
        self, claims: Sequence[Claim], kind: str, read: Callable[[str], Value | None]
    ) -> list[tuple[Value, Found]]:
        """Those of the first note among the best sources."""
        found = list(self._read(claims, kind, read))
        best = min(((one.source, one.claim.note) for _, one in found), default=None)
        return [(value, one) for value, one in found if (one.source, one.claim.note) == best]

    def _read(
        self, claims: Sequence[Claim], kind: str, read: Callable[[str], Value | None]
    ) -> Iterator[tuple[Value, Found]]:
        details = [(claim, detail) for claim in claims for detail in claim.details_of(kind)]
        for claim, detail in sorted(details, key=lambda pair: (pair[0].note, pair[1].begin)):
            value = read(detail.text)
            if value is not None and not is_after(date_of(detail, claim) or _seen_on(claim), self._progressed):
                yield value, Found(self._source(claim, detail), claim, detail)

    def _source(self, claim: Claim, detail: ClaimDetail) -> int:
        if is_reported(claim):
            return _RESECTION_REPORT if any(note == claim.note for note, _ in self._resections) else _BIOPSY_REPORT
        return _RESECTION_RECALLED if self._from_resection(claim, detail) <= _SAME_STORY else _ELSEWHERE

    def _from_resection(self, claim: Claim, detail: ClaimDetail) -> int:
        distances = (abs(detail.begin - place) for note, place in self._resections if note == claim.note)
        return min(distances, default=_SAME_STORY + 1)

    def receptors(self, claims: Sequence[Claim]) -> dict[str, str]:
        """What most of the best sources say. A test of the gene settles HER2, and anything settles a doubt."""
        ranks: dict[str, list[tuple[tuple[bool, ...], str]]] = {name: [] for name in RECEPTORS}
        for index, claim in enumerate(claims):
            phrase = fold(" ".join([claim.text, *(detail.text for detail in claim.details_of("result"))]))
            for name, status in _statuses(
                claim, _receptor_of(claim, claims[index - 1]), claims[index + 1 : index + 3]
            ).items():
                rank = (
                    "value" not in claim.corrected,
                    is_after(claim.date, self._progressed),
                    status == "equivocal",
                    not (name == "her2" and words().receptors.hybridisation.search(phrase)),
                    not is_reported(claim),
                )
                ranks[name].append((rank, status))
        tops = {name: min(found)[0] for name, found in ranks.items() if found}
        votes = {name: Counter(status for rank, status in ranks[name] if rank == top) for name, top in tops.items()}
        return {name: counts.most_common(1)[0][0] for name, counts in votes.items()}


def _with_grade_of_name(claim: Claim) -> Claim:
    named = None if claim.details_of("grade") else grade_in_name(claim.text)
    return claim._replace(details=[ClaimDetail("grade", claim.begin, claim.end, named)]) if named else claim


def _seen_on(claim: Claim) -> str | None:
    return claim.date if claim.note_kind == "imaging" else None


def _receptor_of(claim: Claim, previous: Claim) -> str | None:
    """In "HER2 2+, FISH negative", the FISH is HER2's."""
    is_next = previous.note == claim.note and 0 <= claim.begin - previous.end <= _SAME_TEST
    if is_next and previous.signature.concept == "her2" and words().receptors.hybridisation.search(fold(claim.text)):
        return "her2"
    return _CONCEPTS.get(claim.signature.concept or "")


def _statuses(claim: Claim, name: str | None, following: Sequence[Claim]) -> dict[str, str]:
    if claim.category != "test":
        return read_receptors(claim.text) if claim.polarity == "pos" else {}
    results = [claim.value or ""] if "value" in claim.corrected else [d.text for d in claim.details_of("result")]
    last = claim
    for other in following:
        is_next_item = other.note == claim.note and 0 <= other.begin - last.end <= _SAME_LIST
        if is_next_item and not results and not read_receptors(last.text):
            results, last = [detail.text for detail in other.details_of("result")], other
    if claim.polarity == "neg" and not results:
        results = ["-"]
    statuses: dict[str, str] = {}
    for result in results or [""]:
        # "Overexpression of HER2: absent" is settled by its result, not by its name.
        own = read_status(name, result) if name else None
        named = read_receptors(f"{claim.text}: {result}")
        read = dict.fromkeys([*named, name], own) if own and name else named
        statuses |= {key: status for key, status in read.items() if statuses.get(key) in (None, "equivocal")}
    return statuses


def _total(counts: Sequence[tuple[Nodes, Found]]) -> Nodes:
    """Adds up the stations of one operation, without what a note says twice or has added up itself."""
    whole: list[tuple[Nodes, Found]] = []
    for count, one in counts:
        if None not in count and not any(count == other and _is_repeat(count, one, first) for other, first in whole):
            whole.append((count, one))
    parts = [(count.positive or 0, count.examined or 0) for count, _ in whole]
    if parts:
        largest = max(parts, key=lambda part: part[1])
        others = sorted(parts, key=lambda part: part[1])[:-1][-_MOST_PARTS:]
        groups = (group for size in range(2, len(others) + 1) for group in combinations(others, size))
        if any(_added(group) == largest for group in groups):
            return Nodes(*largest)
    # A form has a line for each of the two numbers.
    positive = max((c.positive for c, _ in counts if c.examined is None and c.positive is not None), default=None)
    examined = max((c.examined for c, _ in counts if c.positive is None and c.examined is not None), default=None)
    if parts and not (positive is not None and (examined or 0) >= max(_added(parts)[1], positive)):
        return Nodes(*_added(parts))
    return Nodes(positive, examined if (examined or 0) >= (positive or 0) else None)


def _added(parts: Sequence[tuple[int, int]]) -> tuple[int, int]:
    return sum(positive for positive, _ in parts), sum(examined for _, examined in parts)


def _is_repeat(count: Nodes, one: Found, first: Found) -> bool:
    if (
        not is_reported(one.claim)
        or (count.examined or 0) >= _NO_COINCIDENCE
        or one.claim.section != first.claim.section
    ):
        return True
    return one.detail.text != first.detail.text and one.detail.begin - first.detail.end <= _SAME_LINE
