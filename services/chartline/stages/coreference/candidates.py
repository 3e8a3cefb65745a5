"""Which earlier mentions each mention may refer to, and what the head is told of each pair."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from chartline.inference.backend import Ints
from chartline.records.folding import fold
from chartline.records.mentions import DOC_TIME_RELS, Event, Mention, Time
from chartline.stages.head_inputs import DISTANCE_BUCKETS, KINDS, MentionTable, Pairs, distance_bucket, kind_of
from chartline.vocabulary import Vocabulary

# Whether the earlier mention is a person (which picks the scorer), sentences apart, mentions apart, the two kinds,
# shared words, concepts, sides, and whether polarity or experiencer differ.
PAIR_FEATURES = (2, DISTANCE_BUCKETS, DISTANCE_BUCKETS, len(KINDS) ** 2, 6, 4, 4, 2)
# The variant `doc-time-rel` adds the two mentions' relations to the note's date.
RELATION_PAIRS = (len(DOC_TIME_RELS) + 1) ** 2
# The variant `cluster-summary` reads so many of the mentions that come before an antecedent in its chain.
CLUSTER_MATES = 3

_NEAREST_OF_A_KIND, _NEAREST_ALIKE, _NEAREST_FOR_A_PRONOUN = 12, 4, 5
_STEM_LETTERS = 6
_SAME_WORDS, _SAME_CONCEPT = 5, 1
_WORD = re.compile(r"[^\W_]+")
_EMPTY_WORDS = frozenset(
    "the of a an in to and with left right le la les l de du des d et au en gauche droit droite".split()
)


@dataclass(frozen=True, slots=True)
class _Description:
    kind: str
    stems: frozenset[str]
    head: str
    concept: str | None = None
    ancestors: frozenset[str] = frozenset()
    laterality: str | None = None
    assertion: tuple[str, str] | None = None


def antecedent_candidates(table: MentionTable, vocabulary: Vocabulary, variants: Collection[str] = ()) -> Pairs:
    described = {row: _describe(m, vocabulary) for row, m in enumerate(table.mentions) if not isinstance(m, Time)}
    seen: dict[str, list[int]] = defaultdict(list)
    rows: list[tuple[int, int]] = []
    for row, mention in described.items():
        if mention.assertion is None:
            keys, group = [f"person {stem}" for stem in mention.stems], "people"
        else:
            keys, group = [f"{mention.kind} {word}" for word in (*mention.stems, mention.concept) if word], mention.kind
        earlier = {
            *seen[group][-_NEAREST_OF_A_KIND:],
            *(other for key in keys for other in seen[key][-_NEAREST_ALIKE:]),
        }
        if mention.kind == "pronoun":
            earlier.update(seen["events"][-_NEAREST_FOR_A_PRONOUN:])
        elif mention.assertion:
            earlier.update(() if "same-type" in variants else seen["events"][-2:])
            keys.append("events")
        rows += [(other, row) for other in sorted(earlier)]
        for key in (group, *keys):
            seen[key].append(row)
    pairs = np.array(rows, dtype=np.int64).reshape(-1, 2)
    first, second = pairs.T
    likeness = np.array([_compare(described[a], described[b]) for a, b in rows], dtype=np.int64).reshape(-1, 4)
    columns = [
        1 - table.is_event[first],
        distance_bucket(table.sentences[second] - table.sentences[first]),
        distance_bucket(second - first),
        table.kinds[first] * len(KINDS) + table.kinds[second],
        *likeness.T,
    ]
    if "doc-time-rel" in variants:
        relations = np.array([(None, *DOC_TIME_RELS).index(getattr(m, "doc_time_rel", None)) for m in table.mentions])
        columns.append((relations[first] * (len(DOC_TIME_RELS) + 1) + relations[second]).astype(np.int64))
    return Pairs(pairs, np.stack(columns, axis=1))


def same_name(table: MentionTable, pairs: Pairs) -> Ints:
    """1 for each pair of problems or of treatments with the same words or concept. A test is often done again."""
    words, concepts = pairs.features[:, 4], pairs.features[:, 5]
    lasting = np.isin(table.kinds[pairs.rows[:, :2]], [KINDS.index("problem"), KINDS.index("treatment")]).all(axis=1)
    alike: Ints = (lasting & ((words == _SAME_WORDS) | (concepts == _SAME_CONCEPT))).astype(np.int64)
    return alike


def with_cluster_mates(pairs: Pairs, chain_of: Sequence[int]) -> Pairs:
    """Each pair is followed by the mentions before its antecedent in that one's chain, the nearest first.

    `chain_of` names each mention's chain. A chain's first mention stands in for those that it lacks.
    """
    previous, latest = np.arange(len(chain_of)), dict[int, int]()
    for row, chain in enumerate(chain_of):
        previous[row], latest[chain] = latest.get(chain, row), row
    mates = [pairs.rows[:, 0]]
    for _ in range(CLUSTER_MATES):
        mates.append(previous[mates[-1]])
    return Pairs(np.column_stack([pairs.rows[:, :2], *mates[1:]]), pairs.features)


def _describe(mention: Mention, vocabulary: Vocabulary) -> _Description:
    stems = frozenset(_stem(word) for word in _WORD.findall(fold(mention.text)) if word not in _EMPTY_WORDS)
    if not isinstance(mention, Event):
        return _Description(kind_of(mention), stems, fold(mention.text.split()[-1]))
    head = _stem(fold(mention.text[mention.head.begin - mention.begin : mention.head.end - mention.begin]))
    known = mention.concept if mention.concept and vocabulary.get(mention.concept) else None
    ancestors = frozenset(vocabulary.ancestors(known) if known else ())
    assertion = (mention.polarity, mention.experiencer)
    return _Description(mention.category, stems, head, mention.concept, ancestors, mention.laterality, assertion)


def _stem(word: str) -> str:
    return word.removesuffix("s")[:_STEM_LETTERS] or word


def _compare(a: _Description, b: _Description) -> tuple[int, int, int, int]:
    if a.stems.isdisjoint(b.stems):
        words = 0
    elif a.stems == b.stems:
        words = _SAME_WORDS
    else:
        words = 1 + (a.head == b.head) + 2 * (a.stems < b.stems or b.stems < a.stems)
    if a.concept and b.concept:
        concepts = 1 if a.concept == b.concept else 2 if a.concept in b.ancestors or b.concept in a.ancestors else 3
    else:
        concepts = 0
    sides = 3 - (a.laterality == b.laterality) if a.laterality and b.laterality else int(a.laterality != b.laterality)
    return words, concepts, sides, int(bool(a.assertion and b.assertion and a.assertion != b.assertion))
