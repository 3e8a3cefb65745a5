"""The training loop: phases, learning rates and checkpoints."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from chartline.training.corpora.example import Example
from chartline.training.losses import WEIGHTS, Sample, task_losses
from chartline.training.network import Network
from chartline.training.pretrained import Trainable
from chartline.training.recipe import Recipe
from chartline.training.sampling import Sampler, pieces_in
from chartline.vocabulary import Vocabulary

# Called after each step with the pieces seen so far, and each task's loss for a hundred pieces.
Report = Callable[[int, Mapping[str, float]], None]

_WARM_UP_PIECES = 40_000
_PIECES_BETWEEN_CHECKPOINTS = 60_000


class _Optimiser:
    def __init__(self, network: Network) -> None:
        self._network = network
        self.embeddings = network.encoder.transformer.get_input_embeddings().weight
        body = [p for p in network.encoder.transformer.parameters() if p is not self.embeddings]
        features, crf = list(network.encoder.features.parameters()), list(network.crf.parameters())
        grouped = {id(p) for p in (self.embeddings, *body, *features, *crf)}
        heads = [p for p in network.parameters() if id(p) not in grouped]
        groups = [(body, 1), (features, 4), (heads, 10), (crf, 50)]
        self.dense = torch.optim.AdamW(
            [{"params": params, "pace": pace} for params, pace in groups],
            betas=(0.9, 0.99),
            weight_decay=0.02,
            fused=True,
        )
        self.sparse = torch.optim.SparseAdam([{"params": [self.embeddings], "pace": 3}], betas=(0.9, 0.99))

    def step(self, samples: Sequence[Sample], rate: float) -> dict[str, float]:
        losses = {task: 100 * loss / pieces_in(samples) for task, loss in task_losses(self._network, samples).items()}
        total = torch.stack([WEIGHTS.get(task, 1.0) * loss for task, loss in losses.items()]).sum()
        torch.autograd.backward(total)
        torch.nn.utils.clip_grad_norm_([p for group in self.dense.param_groups for p in group["params"]], 60.0)
        for optimiser in (self.dense, self.sparse):
            for group in optimiser.param_groups:
                group["lr"] = rate * group["pace"]
            optimiser.step()
            optimiser.zero_grad()
        return {task: loss.item() for task, loss in losses.items()}


def fit(
    model: Trainable,
    recipe: Recipe,
    examples: Sequence[Example],
    vocabulary: Vocabulary,
    report: Report,
    checkpoint: Path | None = None,
) -> None:
    """Train the model in place. If the checkpoint exists, training goes on from it."""
    network, seen = model.network.train(), 0
    optimiser = _Optimiser(network)
    stateful: dict[str, Any] = {"network": network, "dense": optimiser.dense, "sparse": optimiser.sparse}
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, weights_only=True)
        seen = state["seen"]
        for name, part in stateful.items():
            part.load_state_dict(state[name])
    phase_end, saved = 0, seen
    warm_up = min(_WARM_UP_PIECES, sum(phase.pieces for phase in recipe.phases) / 10)
    for phase in recipe.phases:
        phase_end += phase.pieces
        optimiser.embeddings.requires_grad_(not phase.freeze_embeddings)
        torch.manual_seed(recipe.seed + seen)
        steps = Sampler(model, phase, vocabulary, recipe.seed + seen).steps(examples, recipe.pieces_per_step)
        while seen < phase_end:
            left, samples = (phase_end - seen) / phase.pieces, next(steps)
            seen += pieces_in(samples)
            rate = (left * phase.rate[0] + (1 - left) * phase.rate[1]) * min(1.0, seen / warm_up)
            report(seen, optimiser.step(samples, rate))
            if checkpoint and (seen - saved >= _PIECES_BETWEEN_CHECKPOINTS or seen >= phase_end):
                unfinished, saved = checkpoint.with_suffix(".part"), seen
                about = {
                    "seen": seen,
                    "tokenizer": model.tokenizer.to_str(),
                    "encoder": model.encoder,
                    "labels": network.labels,
                }
                torch.save({name: part.state_dict() for name, part in stateful.items()} | about, unfinished)
                unfinished.replace(checkpoint)
    network.eval()
