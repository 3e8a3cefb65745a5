"""Trains the top of the encoder on lessons, while general text holds it to what it gave before."""

import random
from collections.abc import Iterator, Sequence
from itertools import cycle

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from chartline.inference.windows import Window, pieces_of
from chartline.training.decisions.freezing import only_the_top
from chartline.training.decisions.lessons import Lesson
from chartline.training.decisions.losses import drift, judged_loss
from chartline.training.decisions.recipe import Teaching
from chartline.training.decisions.rounding import rounded
from chartline.training.encoding import WindowEncoder
from chartline.training.loop import Report, Step
from chartline.training.losses import mean_by_word
from chartline.training.network import Network

_PIECES_PER_STEP = 400
_WARM_UP = 0.1
_LARGEST_GRADIENT = 5.0


def fit(
    network: Network, lessons: Sequence[Lesson], general: Sequence[Sequence[Window]], plan: Teaching, report: Report
) -> None:
    """In place. `general` holds the general text of one step after another, and is gone through again if need be."""
    torch.manual_seed(plan.seed)
    encode, steps = WindowEncoder(network.encoder), list(_steps(lessons, plan))
    seen, total = 0, plan.passes * sum(pieces_of(lesson.windows) for lesson in lessons)
    # Dropout would hide the small changes that are being held down.
    with only_the_top(network.eval(), plan.layers) as parameters:
        with torch.no_grad():
            before = [mean_by_word(torch.cat(encode(lesson.windows)), lesson.piece_counts).half() for lesson in lessons]
            anchors = cycle([(windows, torch.cat(encode(windows)).half()) for windows in general[: len(steps)]])
        optimiser = torch.optim.AdamW(parameters, betas=(0.9, 0.99), weight_decay=0, fused=True)
        with rounded(network.encoder):
            for number, step in enumerate(steps):
                with parametrize.cached():
                    losses = _losses(network, encode, [(lessons[i], before[i]) for i in step], next(anchors), plan)
                torch.autograd.backward(torch.stack(list(losses.values())).sum())
                nn.utils.clip_grad_norm_(parameters, _LARGEST_GRADIENT)
                warmth = (number + 1) / len(steps) / _WARM_UP
                optimiser.param_groups[0]["lr"] = plan.rate * min(warmth, 1 - number / len(steps))
                optimiser.step()
                optimiser.zero_grad()
                seen += sum(pieces_of(lessons[index].windows) for index in step)
                report(Step(seen, total, {name: loss.item() for name, loss in losses.items()}))


def _losses(
    network: Network,
    encode: WindowEncoder,
    lessons: Sequence[tuple[Lesson, Tensor]],
    general: tuple[Sequence[Window], Tensor],
    plan: Teaching,
) -> dict[str, Tensor]:
    """Each lesson, and the general text, comes with what the starting bundle gave for it."""
    judged, unjudged = torch.zeros(()), torch.zeros(())
    for lesson, before in lessons:
        words = mean_by_word(torch.cat(encode(lesson.windows)), lesson.piece_counts)
        judged = judged + judged_loss(network, lesson, words)
        unjudged = unjudged + drift(network.outputs, words, before)[torch.from_numpy(~lesson.taught)].sum()
    moved = drift(network.outputs, torch.cat(encode(general[0])), general[1]).sum()
    return {"judged": judged, "unjudged": plan.hold_unjudged * unjudged, "general": plan.hold_general * moved}


def _steps(lessons: Sequence[Lesson], plan: Teaching) -> Iterator[list[int]]:
    """The numbers of each step's lessons."""
    chance = random.Random(plan.seed)
    for _ in range(plan.passes):
        step: list[int] = []
        for index in chance.sample(range(len(lessons)), len(lessons)):
            step.append(index)
            if sum(pieces_of(lessons[each].windows) for each in step) >= _PIECES_PER_STEP:
                yield step
                step = []
        if step:
            yield step
