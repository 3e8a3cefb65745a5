"""The relation scores of `stages.frames.relations` in torch, and how they are supervised."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from chartline.inference.outputs import FORBIDDEN
from chartline.stages.frames.features import Columns
from chartline.stages.frames.positions import Placed, pair_positions, scope_positions
from chartline.stages.frames.relations import CERTAIN

Mask = NDArray[np.bool_]


def scope_log_odds(starts: Tensor, ends: Tensor, firsts: Tensor, stops: Tensor) -> Tensor:
    words, firsts, stops = torch.arange(starts.shape[1]), firsts[:, None], stops[:, None]
    left = _up_to_against_after(starts.masked_fill(words > firsts, FORBIDDEN))
    right = _up_to_against_after(ends.masked_fill(words < stops - 1, FORBIDDEN).flip(1)).flip(1)
    return torch.where(words < firsts, left, torch.where(words >= stops, right, CERTAIN))


def _up_to_against_after(scores: Tensor) -> Tensor:
    # Plain sums in double precision: the gradient of logcumsumexp costs ten times as much.
    weights = (scores - scores.amax(dim=1, keepdim=True).detach()).double().exp() + 1e-200
    return (weights.cumsum(1).log() - weights.flip(1).cumsum(1).flip(1).roll(-1, 1).log()).to(scores.dtype)


def directed_scores(outputs: Tensor, placed: Placed, columns: Columns) -> tuple[Tensor, Tensor]:
    mentions, width = torch.from_numpy(placed.means) @ outputs, columns.vector_width
    source, target = mentions[:, columns.source], mentions[:, columns.target]
    pairs, places = torch.from_numpy(pair_positions(placed)), torch.from_numpy(scope_positions(placed))
    biaffine = _attention(source, target[:, :width], pairs) + _by_position(target[:, width:], pairs).T
    starts = _attention(mentions[:, columns.start_query], outputs[:, columns.start_key], places)
    ends = _attention(mentions[:, columns.end_query], outputs[:, columns.end_key], places)
    return biaffine, scope_log_odds(starts, ends, torch.from_numpy(placed.firsts), torch.from_numpy(placed.stops))


def _attention(queries: Tensor, keys: Tensor, positions: Tensor) -> Tensor:
    width = keys.shape[1]
    scores: Tensor = queries[:, :width] @ keys.T / width**0.5 + _by_position(queries[:, width:], positions)
    return scores


def _by_position(tables: Tensor, positions: Tensor) -> Tensor:
    return tables.gather(1, positions.flatten(1)).view(positions.shape).sum(dim=2)


def supervised_directions(membership: Mask, unlinked: Mask, scores: Tensor) -> Mask:
    """For each linked pair, the one direction to make positive. `membership` is mentions by frames.

    It starts from the mention that is in more frames; else from the one whose scope would take in fewer mentions
    that it is not linked with; else it is drawn from the softmax of the model's own two scores.
    """
    linked, frames = membership @ membership.T, membership.sum(axis=1)
    passed = unlinked.cumsum(axis=1)
    wrong = np.abs(passed - passed.diagonal()[:, None])
    drawn = np.triu(torch.bernoulli((scores - scores.T).detach().sigmoid()).numpy().astype(np.bool_), 1)
    drawn |= np.tril(~drawn.T, -1)
    by_inclusions = np.where(wrong == wrong.T, drawn, wrong < wrong.T)
    chosen: Mask = linked & np.where(frames[:, None] == frames, by_inclusions, frames[:, None] > frames)
    return chosen


def scope_targets(placed: Placed, positive: Mask, unlinked: Mask) -> tuple[Mask, Mask]:
    """Mentions by words: those that the links put inside each scope, and those that they put outside."""
    words, firsts, stops = np.arange(len(placed.sentences)), placed.firsts, placed.stops
    reached = positive | np.eye(len(firsts), dtype=np.bool_)
    left = np.where(reached, firsts, len(words)).min(axis=1, keepdims=True)
    right = np.where(reached, stops, 0).max(axis=1, keepdims=True)
    covered = placed.means > 0
    strangers = unlinked.astype(np.float32) @ covered > 0
    inside = (left <= words) & (words < right) & ~strangers & ~covered
    before = np.where(unlinked & (stops <= left), stops, 0).max(axis=1, keepdims=True)
    after = np.where(unlinked & (firsts >= right), firsts, len(words)).min(axis=1, keepdims=True)
    return inside, (words < before) | (words >= after)


def binary_loss(scores: Tensor, positive: Mask, negative: Mask) -> Tensor:
    """For each row, the cross-entropy summed over the cells that are supervised."""
    signs = torch.from_numpy(negative.astype(np.float32) - positive)
    return (functional.softplus(scores * signs) * signs.abs()).sum(dim=1)
