"""Runs the encoder over a step's windows, which is nearly all of the cost of training."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from chartline.inference.windows import Window
from chartline.training.network import Encoder

_MOST_REMEMBERED = 10_000


class WindowEncoder:
    """Freezes what a phase asks for. A frozen encoder's outputs are remembered, so later passes cost little."""

    def __init__(self, encoder: Encoder, freeze: str = "nothing") -> None:
        self._encoder, self._frozen = encoder, freeze == "encoder"
        encoder.train(not self._frozen).requires_grad_(not self._frozen)
        encoder.transformer.get_input_embeddings().requires_grad_(freeze == "nothing")
        self._device = encoder.output.weight.device
        # bfloat16 is three times as fast on a CPU that has instructions for it, and slower on any other.
        on_cpu = self._device.type == "cpu"
        self._half = torch.cpu._is_avx512_bf16_supported() if on_cpu else torch.cuda.is_bf16_supported()
        self._remembered: dict[bytes, Tensor] = {}

    def __call__(self, windows: Sequence[Window]) -> list[Tensor]:
        """The scores of each window's own pieces."""
        if not self._frozen:
            return self._encoded(windows)
        if len(self._remembered) > _MOST_REMEMBERED:
            self._remembered.clear()
        new = {key: window for window in windows if (key := window.key) not in self._remembered}
        self._remembered.update(zip(new, self._encoded(list(new.values())), strict=True))
        return [self._remembered[window.key] for window in windows]

    def _encoded(self, windows: Sequence[Window]) -> list[Tensor]:
        """Windows of like length run together, so that little of the work is padding."""
        waiting = sorted(range(len(windows)), key=lambda index: -len(windows[index].rows))
        encoded: dict[int, Tensor] = {}
        while waiting:
            # The kernels for bfloat16 are compiled for each shape, so shapes are kept few.
            longest = -(-len(windows[waiting[0]].rows) // 8) * 8
            group = [index for index in waiting if len(windows[index].rows) >= 0.8 * longest - 12]
            waiting = waiting[len(group) :]
            pieces = torch.from_numpy(np.stack([windows[index].padded(longest) for index in group]))
            with torch.autocast(self._device.type, torch.bfloat16, enabled=self._half):
                batch = self._encoder(pieces.to(self._device)).float().cpu()
            encoded |= {index: scores[windows[index].own] for index, scores in zip(group, batch, strict=True)}
        return [encoded[index] for index in range(len(windows))]
