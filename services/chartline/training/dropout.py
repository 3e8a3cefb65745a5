"""Dropout that is cheap on a CPU, where drawing a random number for each value takes an eighth of a step."""

from functools import cache

import torch
from torch import Tensor, nn

_POOL_SIZE = 1 << 21


class PooledDropout(nn.Dropout):
    """Cuts each mask at a random offset from one long mask that is drawn once."""

    def forward(self, input: Tensor) -> Tensor:
        spare = _POOL_SIZE - input.numel()
        if not (self.training and input.is_cpu) or self.p == 0 or spare < _POOL_SIZE // 2:
            return super().forward(input)
        offset = int(torch.randint(spare, ()))
        return input * _pool(self.p)[offset : offset + input.numel()].view(input.shape)


def use_pooled_dropout(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                parent.add_module(name, PooledDropout(child.p))


@cache
def _pool(rate: float) -> Tensor:
    return (torch.rand(_POOL_SIZE, generator=torch.Generator().manual_seed(0)) >= rate) / (1 - rate)
