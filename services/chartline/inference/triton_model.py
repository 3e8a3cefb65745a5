"""The model.py of Triton's Python back end. It runs inside the server, which has nothing of Chartline."""

import json
import os
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.enable_mem_pattern = 1, False
        graph = Path(__file__).with_name("model.onnx")
        self._session = onnxruntime.InferenceSession(str(graph), settings, providers=["CPUExecutionProvider"])
        self._inputs = [tensor["name"] for tensor in json.loads(arguments["model_config"])["input"]]
        self._output = self._session.get_outputs()[0].name

    def execute(self, requests: list[Any]) -> list[Any]:
        """Several requests come at once only to the encoder, whose rows are independent."""
        import triton_python_backend_utils as triton

        inputs = [
            [triton.get_input_tensor_by_name(each, name).as_numpy() for name in self._inputs] for each in requests
        ]
        responses = []
        for _, alike in groupby(inputs, key=lambda arrays: arrays[0].shape[1:]):
            columns = list(zip(*alike, strict=True))
            scores = self._session.run(None, dict(zip(self._inputs, map(np.concatenate, columns), strict=True)))[0]
            for part in np.split(scores, np.cumsum([len(array) for array in columns[0]])[:-1]):
                responses.append(triton.InferenceResponse([triton.Tensor(self._output, part)]))
        return responses
