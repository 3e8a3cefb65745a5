"""Teaches a smaller encoder to give a larger one's outputs, on notes without labels. The heads stay as they are."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from chartline.inference.bundle import Bundle
from chartline.inference.local import LocalBackend
from chartline.inference.model import Model
from chartline.inference.windows import Window, pieces_of
from chartline.records.errors import InputError
from chartline.training.checkpoints import PIECES_BETWEEN_CHECKPOINTS, passes_a_multiple, save_checkpoint
from chartline.training.distil_notes import Texts, steps
from chartline.training.distil_pruning import pruned
from chartline.training.encoding import WindowEncoder
from chartline.training.export import restore
from chartline.training.loop import Report, Step
from chartline.training.pretrained import Trainable, from_checkpoint
from chartline.training.recipe import Recipe

_PIECES_TO_PRUNE_BY = 4000
_WARM_UP = 0.03
# The vectors lie between -1 and 1, and the scores range far wider.
_WEIGHT_OF_VECTORS = 10
_LARGEST_GRADIENT = 5.0


def distilled(
    bundle: Bundle, recipe: Recipe, texts: Texts, report: Report, checkpoint: Path | None = None, device: str = "cpu"
) -> Trainable:
    """Takes minutes to hours. If the checkpoint exists, it goes on from there. Raises InputError."""
    teacher, plan = Model(bundle, LocalBackend(bundle, torch.get_num_threads())), recipe.student
    about = {"teacher": bundle.hash, "student": plan.model_dump(mode="json")}
    if checkpoint and checkpoint.exists():
        model, state = from_checkpoint(checkpoint), torch.load(checkpoint, weights_only=True, map_location="cpu")
        if state.get("distillation") != about:
            raise InputError(f"{checkpoint} is of another teacher or [student]: give another --checkpoint")
    else:
        sample = _first(
            steps(texts, teacher, recipe.pieces_per_step, recipe.seed), min(_PIECES_TO_PRUNE_BY, plan.pieces)
        )
        model, state = pruned(restore(bundle), plan, sample), {}
    encode = WindowEncoder(model.network.encoder.to(device), freeze="embeddings")
    # The teacher's outputs are exact, so dropout would only add noise.
    parameters = [parameter for parameter in model.network.encoder.eval().parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(parameters, betas=(0.9, 0.99), weight_decay=0, fused=True)
    if state:
        optimiser.load_state_dict(state["optimiser"])
    for before, seen, windows in _still_to_do(texts, teacher, recipe, state.get("seen", 0)):
        losses = _losses(torch.cat(encode(windows)), windows, teacher)
        torch.autograd.backward(torch.stack(list(losses.values())).sum())
        torch.nn.utils.clip_grad_norm_(parameters, _LARGEST_GRADIENT)
        optimiser.param_groups[0]["lr"] = plan.rate * min(seen / plan.pieces / _WARM_UP, 1 - before / plan.pieces)
        optimiser.step()
        optimiser.zero_grad()
        report(Step(seen, plan.pieces, {name: loss.item() for name, loss in losses.items()}))
        if checkpoint and passes_a_multiple(before, seen, PIECES_BETWEEN_CHECKPOINTS, seen >= plan.pieces):
            save_checkpoint(
                checkpoint, model, {"distillation": about, "optimiser": optimiser.state_dict(), "seen": seen}
            )
    model.network.cpu().eval().requires_grad_(True)
    return model


def _first(stream: Iterator[list[Window]], pieces: int) -> list[Window]:
    windows, sample = chain.from_iterable(stream), list[Window]()
    while pieces_of(sample) < pieces:
        sample.append(next(windows))
    return sample


def _still_to_do(texts: Texts, teacher: Model, recipe: Recipe, done: int) -> Iterator[tuple[int, int, list[Window]]]:
    """Each step, with the pieces seen before and after it. A resumed run takes the steps that an unbroken one would."""
    stream, seen = steps(texts, teacher, recipe.pieces_per_step, recipe.seed), 0
    while max(seen, done) < recipe.student.pieces:
        windows = next(stream)
        before, seen = seen, seen + pieces_of(windows)
        if seen > done:
            yield before, seen, windows


def _losses(found: Tensor, windows: Sequence[Window], teacher: Model) -> dict[str, Tensor]:
    errors = (found - torch.from_numpy(np.concatenate(teacher.encode(windows))))[:, teacher.used_columns].square()
    vector = teacher.outputs.vector
    return {
        "distil-scores": errors[:, : vector.start].mean(),
        "distil-vectors": _WEIGHT_OF_VECTORS * errors[:, vector].mean(),
    }
