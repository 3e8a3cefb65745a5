"""The loss on what was judged, and the loss that holds every other output where it was."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from chartline.inference.outputs import FORBIDDEN, Outputs
from chartline.training.decisions.lessons import Lesson
from chartline.training.losses import marginal, mention_states, pool
from chartline.training.network import Network
from chartline.training.targets import Mask

# What a squared change costs: in the scores of events and their attributes, in other scores, and in the vectors.
_DECIDING_SCORES, _OTHER_SCORES, _VECTORS = 0.02, 0.002, 0.05


def judged_loss(network: Network, lesson: Lesson, words: Tensor) -> Tensor:
    return torch.stack(list(_losses(network, lesson, words))).sum()


def _losses(network: Network, lesson: Lesson, words: Tensor) -> Iterator[Tensor]:
    outputs = network.outputs
    tags = words[:, outputs.tag_columns["events"]]
    yield _rejections_twice(tags, lesson.tags, lesson.rejected)
    if not len(lesson.ranges):
        return
    mentions = pool(words, lesson.ranges, "mean")
    for name, allowed in lesson.attributes.items():
        yield _rejections_twice(
            mentions[:, outputs.attribute_columns[name]], allowed, lesson.rejected[lesson.ranges[:, 0]]
        )
    states = mention_states(network, words, lesson.ranges, lesson.table.features)
    if "dct" not in outputs.untrained:
        yield _among(network.dct.score(states)[:, :-1], lesson.doc_time_rels)
    if "coreference" not in outputs.untrained and lesson.coreferent.any():
        yield _links_loss(network, lesson, states)


def _among(scores: Tensor, allowed: Mask) -> Tensor:
    return marginal(scores, torch.from_numpy(allowed))


def _rejections_twice(scores: Tensor, allowed: Mask, rejected: Mask) -> Tensor:
    """A rejection has to undo what the bundle has learnt, while a confirmation only repeats it."""
    return _among(scores, allowed) + _among(scores[torch.from_numpy(rejected)], allowed[rejected])


def _links_loss(network: Network, lesson: Lesson, states: Tensor) -> Tensor:
    """An earlier mention of the same event must outscore having no antecedent, and one that was split off must not."""
    pairs, coreferent = torch.from_numpy(lesson.antecedents.rows), torch.from_numpy(lesson.coreferent)
    scores = network.coreference.score(states, pairs, torch.from_numpy(lesson.antecedents.features))[:, 0]
    later = np.unique(lesson.antecedents.rows[lesson.coreferent > 0, 1])
    is_right = (pairs[:, 1] == torch.from_numpy(later)[:, None]) & (coreferent > 0)
    joined = torch.where(is_right, scores, FORBIDDEN).logsumexp(dim=1)
    return functional.softplus(-joined).sum() + functional.softplus(scores[coreferent < 0]).sum()


def drift(outputs: Outputs, found: Tensor, before: Tensor) -> Tensor:
    """For each row and output, how far it has moved.

    It compares scores, since a bundle is so sure of most words that their probabilities would hide a change.
    """
    weights = torch.full((outputs.vector.stop,), _OTHER_SCORES)
    weights[outputs.vector] = _VECTORS
    weights[outputs.tags.stop : outputs.head] = _DECIDING_SCORES
    weights[outputs.tag_columns["events"]] = _DECIDING_SCORES
    return (found - before).square() * weights
