"""The joint loss. Each task adds to it only on the notes whose corpus has that task's labels."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from chartline.inference.backend import Ints
from chartline.inference.outputs import FORBIDDEN
from chartline.inference.windows import Window, piece_starts
from chartline.stages.head_inputs import VECTOR_SCALE
from chartline.stages.ner.layout import gap_ranges
from chartline.stages.ner.own_dates import OPENING_WORDS
from chartline.stages.ner.pointers import KEY_WIDTH
from chartline.training.network import Network
from chartline.training.targets import IGNORED, Pointed, Targets

WEIGHTS = {
    "polarity": 2.0,
    "modality": 2.0,
    "action": 2.0,
    "dct": 1.5,
    "heads": 0.4,
    "containers": 0.3,
    "degree": 0.5,
    "type": 0.5,
}

Sample = tuple[Targets, list[Window]]


def task_losses(
    network: Network,
    samples: Sequence[Sample],
    encode: Callable[[Sequence[Window]], list[Tensor]],
    anaphoric_only: bool = False,
) -> dict[str, Tensor]:
    """Each task's loss, summed over the samples."""
    outputs = network.outputs
    pieces = iter(encode([window for _, windows in samples for window in windows]))
    words = [
        mean_by_word(torch.cat(list(islice(pieces, len(windows)))), np.diff(piece_starts(targets.layout.words)))
        for targets, windows in samples
    ]
    tag_scores = torch.cat(words)[:, outputs.tags].reshape(-1, len(outputs.layers), outputs.tag_count)
    allowed = torch.from_numpy(np.concatenate([targets.allowed_tags for targets, _ in samples]))
    lengths = [length for targets, _ in samples for length in targets.layout.sentence_lengths.tolist()]
    losses: dict[str, Tensor] = defaultdict(lambda: torch.zeros(()))
    losses.update(zip(outputs.layers, network.crf.loss(tag_scores, allowed, lengths), strict=True))
    for (targets, _), scores in zip(samples, words, strict=True):
        for task, loss in _mention_losses(network, targets, scores, anaphoric_only) if len(targets.ranges) else ():
            losses[task] = losses[task] + loss
    return losses


def mean_by_word(pieces: Tensor, piece_counts: Ints) -> Tensor:
    counts = torch.from_numpy(piece_counts)
    summed = pieces.new_zeros(len(counts), pieces.shape[1]).index_add(0, torch.repeat_interleave(counts), pieces)
    return summed / counts[:, None]


def _members(ranges: Ints) -> tuple[Tensor, Tensor]:
    """Every (range, word) such that the word is in the range."""
    owners = np.repeat(np.arange(len(ranges)), ranges[:, 1] - ranges[:, 0])
    return torch.from_numpy(owners), torch.from_numpy(np.concatenate([np.arange(*bounds) for bounds in ranges]))


def pool(words: Tensor, ranges: Ints, how: str) -> Tensor:
    owners, members = _members(ranges)
    index = owners[:, None].expand(-1, words.shape[1])
    return words.new_zeros(len(ranges), words.shape[1]).scatter_reduce(
        0, index, words[members], how, include_self=False
    )


def mention_states(network: Network, words: Tensor, ranges: Ints, features: Ints) -> Tensor:
    """What the three heads score: each mention, read in its note. `stages.ner.encoding` pools words in the same way."""
    vectors = words[:, network.outputs.vector]
    pooled = torch.cat([pool(vectors, ranges, "mean"), pool(vectors, gap_ranges(ranges), "amax")], dim=1)
    states: Tensor = network.context(pooled * VECTOR_SCALE, torch.from_numpy(features))
    return states


def _classified(scores: Tensor, labels: Ints, smoothing: float = 0.0) -> Tensor:
    return functional.cross_entropy(scores, torch.from_numpy(labels), reduction="sum", label_smoothing=smoothing)


def _mention_losses(
    network: Network, targets: Targets, words: Tensor, anaphoric_only: bool
) -> Iterator[tuple[str, Tensor]]:
    outputs, layers = network.outputs, targets.layers
    mentions = pool(words, targets.ranges, "mean")
    for name, labels in targets.attributes.items():
        yield name, _classified(mentions[:, outputs.attribute_columns[name]], labels)
    if targets.kind != IGNORED:
        opening = words[:OPENING_WORDS, outputs.blocks["kind"]].mean(dim=0, keepdim=True)
        yield "kind", _classified(opening, np.array([targets.kind]))
    if (targets.roles != IGNORED).any():
        yield "roles", _classified(mentions[:, outputs.blocks["roles"]], targets.roles)
    for pointer, pointed in targets.pointers.items():
        asked = pool(words[:, outputs.blocks[pointer]], targets.detail_ranges, "mean")
        keys = pool(words[:, outputs.blocks["key"]], pointed.ranges, "mean")
        yield "details", _pointer_loss(asked, keys, pointed, may_be_none=pointer == "time")
    if "heads" in layers:
        owners, members = _members(targets.ranges)
        scores = words.new_full((len(mentions), len(words)), FORBIDDEN)
        yield "heads", _classified(scores.index_put((owners, members), words[members, outputs.head]), targets.heads)
    if layers.isdisjoint({"dct", "containment", "coreference"}):
        return
    states = mention_states(network, words, targets.ranges, targets.table.features)
    scores = network.dct.score(states)
    if "dct" in layers and (targets.doc_time_rels != IGNORED).any():
        yield "dct", _classified(scores[:, :-1], targets.doc_time_rels, smoothing=0.03)
    if "containment" in layers and len(targets.links.rows):
        containers = torch.from_numpy(targets.containers).float()
        yield "containers", functional.binary_cross_entropy_with_logits(scores[:, -1], containers, reduction="sum")
        links = network.containment.score(states, *map(torch.from_numpy, (targets.links.rows, targets.links.features)))
        yield "containment", marginal(links, torch.from_numpy(targets.allowed_links))
    if "coreference" in layers and len(targets.antecedents.rows):
        yield "coreference", _ranking_loss(network, targets, states, anaphoric_only)


def _pointer_loss(asked: Tensor, keys: Tensor, pointed: Pointed, *, may_be_none: bool) -> Tensor:
    """Scores pairs as `stages.ner.details` does."""
    mentions, right = torch.from_numpy(pointed.candidates.mentions), torch.from_numpy(pointed.right)
    scores = (asked[:, :KEY_WIDTH] @ keys.T).gather(1, mentions.clamp(min=0)) / KEY_WIDTH**0.5
    scores = scores + asked[:, KEY_WIDTH:].gather(1, torch.from_numpy(pointed.candidates.places))
    scores = functional.pad(scores.masked_fill(mentions < 0, FORBIDDEN), (0, 1), value=0 if may_be_none else FORBIDDEN)
    return marginal(scores[right.any(dim=1)], right[right.any(dim=1)])


def marginal(scores: Tensor, right: Tensor) -> Tensor:
    """Minus the log of the probability that each row gives to all its right answers."""
    return (scores.logsumexp(dim=1) - scores.masked_fill(~right, FORBIDDEN).logsumexp(dim=1)).sum()


def _ranking_loss(network: Network, targets: Targets, states: Tensor, anaphoric_only: bool) -> Tensor:
    """Each mention ranks its candidates against a dummy antecedent fixed at 0, which is right if none of them is."""
    pairs, count = torch.from_numpy(targets.antecedents.rows), len(states)
    scores = network.coreference.score(states, pairs, torch.from_numpy(targets.antecedents.features))[:, 0]
    cells = (pairs[:, 1], pairs[:, 0])
    ranked = scores.new_full((count, count), FORBIDDEN).index_put(cells, scores)
    right = torch.zeros(count, count, dtype=torch.bool).index_put(cells, torch.from_numpy(targets.coreferent))
    if anaphoric_only:
        return marginal(ranked[right.any(dim=1)], right[right.any(dim=1)])
    ranked = torch.cat([ranked, ranked.new_zeros(count, 1)], dim=1)
    return marginal(ranked, torch.cat([right, ~right.any(dim=1, keepdim=True)], dim=1))
