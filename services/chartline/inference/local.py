"""Runs a bundle's graphs in this process, on ONNX Runtime."""

import math
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from chartline.inference.backend import OUTPUT, Floats, Inputs
from chartline.inference.bundle import ENCODER, HEADS, Bundle
from chartline.records.errors import BundleError

_CGROUP_CPU_LIMIT = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    """The cores that this process may use, within its container's CPU limit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = _CGROUP_CPU_LIMIT.read_text().split()
        return max(1, min(cores, math.ceil(int(quota) / int(period))))
    except (OSError, ValueError):
        return cores


class LocalBackend:
    """Loads a graph when it is first needed. Requests run side by side, one thread each, which is fastest."""

    def __init__(self, bundle: Bundle, threads: int | None = None) -> None:
        self._bundle = bundle
        self._pool = ThreadPoolExecutor(threads or usable_cores(), thread_name_prefix="chartline-model")
        self._sessions: dict[str, Any] = {}
        self._loading = threading.Lock()

    def run(self, graph: str, requests: Sequence[Inputs]) -> list[Floats]:
        if not requests:
            return []
        session = self._session(graph)
        if len(requests) == 1 and graph != ENCODER:
            # It is too small to hand over, or to wait behind another batch's windows.
            return [session.run([OUTPUT], dict(requests[0]))[0]]
        return list(self._pool.map(lambda inputs: session.run([OUTPUT], dict(inputs))[0], requests))

    def _session(self, graph: str) -> Any:
        with self._loading:
            if graph not in self._sessions:
                self._sessions[graph] = open_session(self._bundle.graph_path(graph))
            return self._sessions[graph]


def runtime() -> Any:
    """ONNX Runtime, with its telemetry off."""
    # It is read when the library loads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime


def open_session(path: Path) -> Any:
    onnxruntime = runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    # An arena never gives memory back. These graphs' requests are bounded, but a frames graph's grow with a report.
    options.enable_cpu_mem_arena = path.stem in (ENCODER, *HEADS)
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise BundleError(f"{path} cannot be loaded: {' '.join(str(error).split())[:200]}") from None
