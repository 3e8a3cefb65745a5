"""The scope CRF against its definition, and the runtime's relations against those that are trained."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch

from chartline.stages.frames import relations as runtime
from chartline.stages.frames.features import Columns
from chartline.stages.frames.positions import Placed
from chartline.training.frames import relations as trained
from tests.stages.frames.support import breast

ALLOWED = {"OO", "OB", "OU", "BI", "BL", "II", "IL", "LO", "UO"}
SPANS = [
    (length, first, stop) for length in range(1, 7) for first in range(length) for stop in range(first + 1, length + 1)
]


def enumerated(starts, ends, first, stop):
    """Each word's probability of lying inside, over every BIOUL sequence with one span that holds the mention."""
    inside, total = np.zeros(len(starts)), 0.0
    for tags in product("OBILU", repeat=len(starts)):
        if "O" in tags[first:stop] or sum(tag in "BU" for tag in tags) != 1:
            continue
        if all(one + other in ALLOWED for one, other in pairwise(("O", *tags, "O"))):
            weight = np.exp(sum(starts[i] * (tag in "BU") + ends[i] * (tag in "LU") for i, tag in enumerate(tags)))
            inside += weight * (np.array(tags) != "O")
            total += weight
    return inside / total


def test_marginals_equal_enumeration():
    random = np.random.default_rng(0)
    for length, first, stop in SPANS:
        starts, ends = 3 * random.standard_normal((2, 1, length))
        arguments = starts, ends, np.array([first]), np.array([stop])
        expected = enumerated(starts[0], ends[0], first, stop)
        for odds in (runtime.scope_log_odds(*arguments), trained.scope_log_odds(*map(torch.tensor, arguments)).numpy()):
            assert 1 / (1 + np.exp(-odds[0])) == pytest.approx(expected, abs=1e-9), (length, first, stop)


def test_gradients_pass_a_numerical_check():
    torch.manual_seed(0)
    starts, ends = (torch.randn(4, 7, dtype=torch.float64, requires_grad=True) for _ in range(2))
    firsts, stops = torch.tensor([0, 2, 6, 3]), torch.tensor([1, 5, 7, 4])
    assert torch.autograd.gradcheck(lambda s, e: trained.scope_log_odds(s, e, firsts, stops), (starts, ends))


def test_extreme_scores_give_finite_gradients():
    starts = torch.tensor([[400.0, -400.0, 0.0, 400.0, -400.0]], requires_grad=True)
    odds = trained.scope_log_odds(starts, -starts, torch.tensor([2]), torch.tensor([3]))
    odds.sum().backward()
    assert odds.isfinite().all()
    assert starts.grad.isfinite().all()


def placed_at(firsts, labels, words):
    columns, firsts = Columns(breast()), np.array(firsts)
    ids = np.array([columns.labels.index(label) for label in labels])
    kinds = ids, columns.type_of_label[ids], columns.is_trigger[ids].astype(np.int64)
    return Placed(firsts, firsts + 1, *kinds, np.arange(words) // 5, np.arange(words) // 9)


def test_the_runtime_scores_relations_as_training_does():
    columns, placed = Columns(breast()), placed_at([0, 3, 4, 12, 19], ["left", "lesion", "size", "size", "right"], 20)
    outputs = np.random.default_rng(1).standard_normal((20, columns.count)).astype(np.float32)
    expected = trained.directed_scores(torch.from_numpy(outputs), placed, columns)
    for found, wanted in zip(runtime.directed_scores(outputs, placed, columns), expected, strict=True):
        assert found == pytest.approx(wanted.numpy(), abs=1e-3)


def test_mentions_that_no_frame_can_hold_are_never_linked():
    columns, placed = Columns(breast()), placed_at([0, 1, 2, 3], ["left", "right", "score2", "size"], 4)
    links = runtime.link(np.ones((4, columns.count), dtype=np.float32), placed, columns, floor=-1e3)
    assert [sorted(scores) for scores in links.scores] == [[2, 3], [2, 3], [0, 1], [0, 1]]


def test_a_link_is_supervised_from_the_mention_that_is_in_more_frames():
    # "Left: a cyst, a mass".
    membership = np.array([[True, True], [True, False], [False, True]])
    positive = trained.supervised_directions(membership, ~(membership @ membership.T), torch.zeros(3, 3))
    assert np.argwhere(positive).tolist() == [[0, 1], [0, 2]]


def test_an_unlinked_mention_between_linked_ones_leaves_its_word_unsupervised():
    placed = placed_at([1, 3, 5, 8], ["left", "score2", "lesion", "lesion"], 10)
    positive, unlinked = np.zeros((2, 4, 4), dtype=np.bool_)
    positive[0, 2] = unlinked[0, 1] = unlinked[0, 3] = True
    inside, outside = trained.scope_targets(placed, positive, unlinked)
    assert (np.flatnonzero(inside[0]).tolist(), np.flatnonzero(outside[0]).tolist()) == ([2, 4, 5], [8, 9])
