"""Runs the encoder on a GPU, in half precision, and the small graphs on the CPU."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from chartline.inference.backend import OUTPUT, Floats, Inputs
from chartline.inference.bundle import ENCODER, Bundle
from chartline.inference.local import LocalBackend, runtime
from chartline.records.errors import ChartlineError

_CUDA = "CUDAExecutionProvider"
_PIECES_PER_RUN = 16_384


class GpuBackend:
    """Raises ChartlineError if there is no GPU to use. `provider` lets the same graph be checked on a CPU."""

    def __init__(self, bundle: Bundle, threads: int | None = None, provider: str = _CUDA) -> None:
        library = runtime()
        if provider not in library.get_available_providers():
            raise ChartlineError("--device cuda needs the package onnxruntime-gpu in place of onnxruntime")
        from chartline.inference.half_precision import half_precision_encoder

        graph, options = half_precision_encoder(bundle.graph_path(ENCODER)), library.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        unusable = "--device cuda needs a GPU, with the CUDA and cuDNN libraries that onnxruntime-gpu was built for"
        try:
            self._encoder = library.InferenceSession(graph, options, providers=[provider], enable_fallback=0)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise ChartlineError(f"{unusable}: {' '.join(str(error).split())[:200]}") from None
        # Without those libraries it would go on, many times slower, on the CPU.
        if provider not in self._encoder.get_providers():
            raise ChartlineError(unusable)
        self._cpu = LocalBackend(bundle, threads)

    def run(self, graph: str, requests: Sequence[Inputs]) -> list[Floats]:
        if graph != ENCODER:
            return self._cpu.run(graph, requests)
        answers: list[Floats] = []
        # Requests are sized for a CPU's cache. Those of one length are joined, to fill a GPU.
        for length, alike in groupby((inputs["pieces"] for inputs in requests), key=lambda pieces: pieces.shape[1]):
            parts = list(alike)
            windows, step = np.concatenate(parts), max(1, _PIECES_PER_RUN // length)
            runs = (windows[at : at + step] for at in range(0, len(windows), step))
            scores = np.concatenate([self._encoder.run([OUTPUT], {"pieces": pieces})[0] for pieces in runs])
            answers += np.split(scores, np.cumsum([len(part) for part in parts])[:-1])
        return answers
