"""One step of gradient descent, with a pace for each part of the network."""

from collections.abc import Mapping

import torch
from torch import Tensor

from chartline.training.losses import WEIGHTS
from chartline.training.network import Network


class Optimiser:
    def __init__(self, network: Network) -> None:
        embeddings = network.encoder.transformer.get_input_embeddings().weight
        body = [p for p in network.encoder.transformer.parameters() if p is not embeddings]
        features, crf = list(network.encoder.features.parameters()), list(network.crf.parameters())
        grouped = {id(p) for p in (embeddings, *body, *features, *crf)}
        heads = [p for p in network.parameters() if id(p) not in grouped]
        groups = [(body, 1), (features, 4), (heads, 10), (crf, 50)]
        self.dense = torch.optim.AdamW(
            [{"params": params, "pace": pace} for params, pace in groups],
            betas=(0.9, 0.99),
            weight_decay=0.02,
            fused=True,
        )
        self.sparse = torch.optim.SparseAdam([{"params": [embeddings], "pace": 3}], betas=(0.9, 0.99))

    def step(self, losses: Mapping[str, Tensor], rate: float) -> None:
        total = torch.stack([WEIGHTS.get(task, 1.0) * loss for task, loss in losses.items()]).sum()
        torch.autograd.backward(total)
        torch.nn.utils.clip_grad_norm_([p for group in self.dense.param_groups for p in group["params"]], 60.0)
        for optimiser in (self.dense, self.sparse):
            for group in optimiser.param_groups:
                group["lr"] = rate * group["pace"]
            optimiser.step()
            optimiser.zero_grad()
