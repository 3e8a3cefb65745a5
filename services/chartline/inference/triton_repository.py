"""Writes a bundle into a Triton model repository."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from chartline.inference.bundle import ENCODER, Bundle
from chartline.inference.local import open_session
from chartline.records.errors import InputError

_PYTHON_MODEL = Path(__file__).with_name("triton_model.py")
_TYPES = {"tensor(float)": "FP32", "tensor(int8)": "INT8", "tensor(int32)": "INT32", "tensor(int64)": "INT64"}
# The most windows in one of the encoder's batches, and the microseconds that a request waits for others.
_CPU_BATCHING, _GPU_BATCHING = (64, 2000), (256, 5000)


def model_name(bundle: Bundle, graph: str) -> str:
    """It carries the bundle's hash, so one server holds both bundles during an upgrade."""
    return f"chartline_{graph}_{bundle.hash}"


def export_repository(bundle: Bundle, repository: Path, backend: str, gpu: bool, instances: int = 1) -> list[Path]:
    """Add the bundle's models, for the back end `onnxruntime` or `python`, beside any others. Safe to repeat.

    A running server may poll the repository. Raises InputError if it is not writable.
    """
    folders = [repository / model_name(bundle, graph) for graph in bundle.graphs]
    try:
        repository.mkdir(parents=True, exist_ok=True)
        for graph, folder in zip(bundle.graphs, folders, strict=True):
            files = {
                "1/model.onnx": _served_graph(bundle, graph, gpu),
                **({"1/model.py": _PYTHON_MODEL.read_bytes()} if backend == "python" else {}),
                "config.pbtxt": _configuration(bundle, graph, backend, gpu, instances).encode(),
            }
            if not all((folder / name).is_file() and (folder / name).read_bytes() == files[name] for name in files):
                _put_model(folder, files)
    except OSError as error:
        raise InputError(f"the repository {repository} cannot be written: {error.strerror}") from None
    return folders


def _put_model(folder: Path, files: Mapping[str, bytes]) -> None:
    """Whole, from beside the repository, if that can be done. Otherwise in place, where a later poll finds it whole.

    It is never staged inside: Triton takes any folder there for a model, and stays unready once one has failed.
    """
    repository = folder.parent.resolve()
    if not os.access(repository.parent, os.W_OK) or repository.parent.stat().st_dev != repository.stat().st_dev:
        _write(folder, files)
        return
    with tempfile.TemporaryDirectory(dir=repository.parent, prefix=".chartline-") as staging:
        _write(Path(staging, "new"), files)
        shutil.rmtree(folder, ignore_errors=True)
        shutil.move(Path(staging, "new"), folder)


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _served_graph(bundle: Bundle, graph: str, gpu: bool) -> bytes:
    if gpu and graph == ENCODER:
        from chartline.inference.half_precision import half_precision_encoder

        return half_precision_encoder(bundle.graph_path(graph))
    return bundle.graph_path(graph).read_bytes()


def _configuration(bundle: Bundle, graph: str, backend: str, gpu: bool, instances: int) -> str:
    # The encoder's windows are independent and padded to a few lengths. A head's rows are one note's mentions.
    session, batched = open_session(bundle.graph_path(graph)), graph == ENCODER
    most_windows, delay = _GPU_BATCHING if gpu else _CPU_BATCHING
    lines = [
        f'name: "{model_name(bundle, graph)}"',
        f'backend: "{backend}"',
        f"max_batch_size: {most_windows if batched else 0}",
        *_tensors("input", session.get_inputs(), batched),
        *_tensors("output", session.get_outputs(), batched),
        f"instance_group {{ count: {instances if batched else 1} kind: {'KIND_GPU' if gpu else 'KIND_CPU'} }}",
    ]
    if batched:
        lines.append(f"dynamic_batching {{ max_queue_delay_microseconds: {delay} }}")
    if backend == "onnxruntime":
        lines.append('parameters { key: "intra_op_thread_count" value { string_value: "1" } }')
    return "\n".join(lines) + "\n"


def _tensors(role: str, tensors: Sequence[Any], batched: bool) -> list[str]:
    return [
        f'{role} {{ name: "{tensor.name}" data_type: TYPE_{_TYPES[tensor.type]} '
        f"dims: {[size if isinstance(size, int) else -1 for size in tensor.shape[batched:]]} }}"
        for tensor in tensors
    ]
