"""A linear-chain CRF for each tag layer, trained on labels that may be partial."""

from typing import Protocol

import torch
from torch import Tensor, nn

from chartline.inference.backend import Floats
from chartline.inference.outputs import FORBIDDEN


class Tagging(Protocol):
    @property
    def forbidden_transitions(self) -> Floats: ...


class Crf(nn.Module):
    forbidden: Tensor

    def __init__(self, outputs: Tagging) -> None:
        super().__init__()
        self.register_buffer("forbidden", torch.from_numpy(outputs.forbidden_transitions), persistent=False)
        self.transitions = nn.Parameter(torch.zeros_like(self.forbidden))

    def loss(self, scores: Tensor, allowed: Tensor, lengths: list[int]) -> Tensor:
        """For each layer, minus the log of the probability of all paths through allowed tags.

        `scores` and `allowed` are words by layers by tags, and `lengths` are those of the sentences. A layer
        whose tags are all allowed costs nothing, which is how a corpus without that layer is masked.
        """
        both = torch.stack([scores, scores.masked_fill(~allowed, FORBIDDEN)], dim=1).double()
        packed = nn.utils.rnn.pack_sequence(list(torch.split(both, lengths)), enforce_sorted=False)
        transitions = (self.transitions + self.forbidden).double()
        weights, steps = transitions.exp(), torch.split(packed.data, packed.batch_sizes.tolist())
        forward, finished = steps[0] + transitions[:, 0], []
        for step in steps[1:]:
            if len(step) < len(forward):
                finished.append(forward[len(step) :])
                forward = forward[: len(step)]
            peak = forward.amax(dim=-1, keepdim=True).detach()
            mass = ((forward - peak).exp().unsqueeze(-1) * weights).sum(dim=-2)
            forward = (mass + 1e-250).log() + peak + step
        free, constrained = torch.cat([*finished, forward]).logsumexp(dim=-1).sum(dim=0)
        loss: Tensor = (free - constrained).float()
        return loss
