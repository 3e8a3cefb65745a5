"""The graph for a GPU, checked on the CPU."""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import onnx
import pytest
from google.protobuf import text_format
from onnx.reference import ReferenceEvaluator
from tritonclient.grpc.model_config_pb2 import ModelConfig

from chartline.formats.reading import ReadOptions, read_notes
from chartline.inference import gpu
from chartline.inference.half_precision import half_precision_encoder
from chartline.inference.local import runtime
from chartline.inference.model import Model
from chartline.inference.triton_repository import model_name
from chartline.records.document import Document
from chartline.records.errors import ChartlineError
from chartline.stages.ner.layout import lay_out
from chartline.stages.pipeline import annotate_notes
from chartline.stages.segmentation.stage import segment
from tests.cli.running import BIOPSY, json_lines, record, run
from tests.support import note


@pytest.fixture(scope="module")
def graph(resources):
    return half_precision_encoder(resources.model.bundle.graph_path("encoder"))


@pytest.fixture(scope="module")
def half(resources):
    return gpu.GpuBackend(resources.model.bundle, 1, "CPUExecutionProvider")


def cosines(first, second):
    return (first * second).sum(-1) / np.linalg.norm(first, axis=-1) / np.linalg.norm(second, axis=-1)


def test_it_is_a_valid_graph_of_standard_operators_in_half_precision(graph):
    model = onnx.load_from_string(graph)
    onnx.checker.check_model(model, full_check=True)
    assert {node.domain for node in model.graph.node} == {""}
    assert "QuantizeLinear" not in {node.op_type for node in model.graph.node}
    assert onnx.TensorProto.FLOAT not in {tensor.data_type for tensor in model.graph.initializer}


def test_its_annotations_agree_with_those_of_the_int8_graph(resources, half):
    notes = list(read_notes([Path(str(files("chartline.demo") / "notes.jsonl"))], ReadOptions()))
    int8, float16 = (
        {
            (document.note.note_id, e.begin, e.end, e.category, e.polarity, e.modality, e.experiencer, e.date)
            for document in annotate_notes(notes, each)
            for e in document.events
        }
        for each in (resources, replace(resources, model=Model(resources.model.bundle, half)))
    )
    assert len(int8) > 50
    assert 2 * len(int8 & float16) / (len(int8) + len(float16)) > 0.93


def test_nothing_overflows_when_every_step_is_rounded_to_half_precision(resources, graph):
    """ONNX Runtime widens most steps on a CPU. The reference evaluator does not."""
    model = resources.model
    layout = lay_out(segment([Document(note(BIOPSY.partition(" She denies")[0]))])[0], model.splitter)
    (window,) = layout.windows(model.longest_window, model.special_ids)
    inputs = {"pieces": window.padded(len(window.rows) + 2)[None]}
    steps = ReferenceEvaluator(graph).run(None, inputs, intermediate=True)
    halves = [value for value in steps.values() if getattr(value, "dtype", None) == np.float16]
    assert len(halves) > 100
    assert all(np.isfinite(value).all() for value in halves)
    assert cosines(steps["scores"][0, window.own], model.encode([window])[0]).min() > 0.99


def test_joined_requests_each_get_their_own_answer(resources, half, monkeypatch):
    monkeypatch.setattr(gpu, "_PIECES_PER_RUN", 64)
    random = np.random.default_rng(0)
    shapes = [(2, 32), (1, 32), (2, 32), (3, 16), (1, 32)]
    requests = [{"pieces": random.integers(0, 5, (*shape, 4), dtype=np.int32)} for shape in shapes]
    for inputs, scores in zip(requests, half.run("encoder", requests), strict=True):
        np.testing.assert_allclose(scores, half.run("encoder", [inputs])[0], atol=0.05)
    assert half.run("encoder", []) == []


def test_triton_gets_it_for_a_gpu_with_larger_batches_and_the_int8_graph_for_a_cpu(resources, graph, tmp_path):
    bundle, batches = resources.model.bundle, {}
    for device, expected in {"gpu": graph, "cpu": bundle.graph_path("encoder").read_bytes()}.items():
        run("triton", "export", tmp_path, "--model", bundle.folder, "--device", device)
        folder = tmp_path / model_name(bundle, "encoder")
        assert (folder / "1/model.onnx").read_bytes() == expected
        batches[device] = text_format.Parse((folder / "config.pbtxt").read_text(), ModelConfig()).max_batch_size
    assert batches["gpu"] > batches["cpu"]


def test_ingest_says_what_it_lacks_for_a_gpu_and_stores_nothing(own_folder):
    if "CUDAExecutionProvider" in runtime().get_available_providers():
        pytest.skip("this ONNX Runtime can use a GPU")
    result = run("ingest", "-", "--device", "cuda", stdin=json_lines(record()), status=1)
    assert result.err == "error: --device cuda needs the package onnxruntime-gpu in place of onnxruntime\n"
    assert "give one of them" in run("ingest", "-", "--device", "cuda", "--triton", "127.0.0.1:1", status=1).err
    assert not list(own_folder.iterdir())


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_does_not_load_never_leaves_the_work_to_the_cpu(resources, monkeypatch):
    if "CUDAExecutionProvider" in (listed := runtime().get_available_providers()):
        pytest.skip("this ONNX Runtime can use a GPU")
    monkeypatch.setattr(runtime(), "get_available_providers", lambda: ["CUDAExecutionProvider", *listed])
    with pytest.raises(ChartlineError, match="needs a GPU"):
        gpu.GpuBackend(resources.model.bundle)
