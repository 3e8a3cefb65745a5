"""MUC, B³, CEAF and BLANC for predicted mentions, as defined by Pradhan et al. (2014) and Luo et al. (2014)."""

from collections.abc import Collection, Hashable, Iterable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from chartline.training.evaluation.tally import Numbers, Tally, f1, ratio

Chains = Iterable[Collection[Hashable]]
METRICS = ("muc", "bcub", "ceafm", "ceafe", "blanc")


def coreference_tallies(key: Chains, response: Chains) -> dict[str, Tally]:
    """One document's counts for each of METRICS and for `conll`. Singletons count if they are given."""
    keys, responses = _partition(key), _partition(response)
    owners = {mention: column for column, chain in enumerate(responses) for mention in chain}
    shared = np.zeros((len(keys), len(responses)))
    for row, chain in enumerate(keys):
        for mention in chain & owners.keys():
            shared[row, owners[mention]] += 1
    rows, columns = (np.array([len(chain) for chain in side], dtype=np.float64) for side in (keys, responses))
    links = shared.sum() - np.count_nonzero(shared)
    mentions, entities = _best_alignment(shared), _best_alignment(2 * shared / (rows[:, None] + columns))
    counts = {
        "muc": (links, (rows - 1).sum(), links, (columns - 1).sum()),
        "bcub": ((shared**2 / rows[:, None]).sum(), rows.sum(), (shared**2 / columns).sum(), columns.sum()),
        "ceafm": (mentions, rows.sum(), mentions, columns.sum()),
        "ceafe": (entities, len(rows), entities, len(columns)),
    }
    support = int(rows.sum())
    return {name: Tally(name, f1, own, support) for name, own in counts.items()} | {
        "blanc": Tally("blanc", blanc, _blanc_counts(shared, rows, columns), support),
        "conll": Tally("conll", conll, (*counts["muc"], *counts["bcub"], *counts["ceafe"]), support),
    }


def conll(counts: Numbers) -> dict[str, Numbers]:
    return {"f1": np.mean([f1(counts[..., at : at + 4])["f1"] for at in (0, 4, 8)], axis=0)}


def blanc(counts: Numbers) -> dict[str, Numbers]:
    """The mean over coreference and non-coreference links, leaving out a kind that the key lacks."""
    linked, apart = f1(counts[..., :4]), f1(counts[..., 4:])
    has_linked, has_apart = (counts[..., 1] > 0).astype(float), (counts[..., 5] > 0).astype(float)
    return {name: ratio(linked[name] * has_linked + apart[name] * has_apart, has_linked + has_apart) for name in linked}


def _partition(chains: Chains) -> list[set[Hashable]]:
    """A mention that is given twice stays in the first chain that has it."""
    seen: set[Hashable] = set()
    partition = []
    for chain in chains:
        if new := set(chain) - seen:
            partition.append(new)
            seen |= new
    return partition


def _best_alignment(similarity: Numbers) -> float:
    return float(similarity[linear_sum_assignment(similarity, maximize=True)].sum())


def _pairs(sizes: Numbers | np.float64) -> float:
    return float(np.sum(sizes * (sizes - 1) / 2))


def _blanc_counts(shared: Numbers, rows: Numbers, columns: Numbers) -> Sequence[float]:
    linked = _pairs(shared)
    apart = _pairs(shared.sum()) - _pairs(shared.sum(axis=0)) - _pairs(shared.sum(axis=1)) + linked
    key_apart, response_apart = (_pairs(sizes.sum()) - _pairs(sizes) for sizes in (rows, columns))
    return linked, _pairs(rows), linked, _pairs(columns), apart, key_apart, apart, response_apart
