import os
import shutil
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format
from tritonclient.grpc import InferenceServerClient
from tritonclient.grpc.model_config_pb2 import ModelConfig, ModelInstanceGroup

from chartline.cli.options import load_resources
from chartline.formats.reading import ReadOptions, read_notes
from chartline.inference.bundle import write_manifest
from chartline.inference.local import LocalBackend
from chartline.inference.model import Model
from chartline.inference.triton import TritonBackend
from chartline.inference.triton_repository import export_repository, model_name
from chartline.records.document import Document
from chartline.records.errors import InputError, OutageError
from chartline.stages.pipeline import annotate_notes, run_stage
from chartline.streaming.steps import AnnotationStep, UnansweredError
from tests.streaming.support import chartline, eventually


@pytest.fixture
def notes():
    return list(read_notes([Path(str(files("chartline.demo") / "notes.jsonl"))], ReadOptions()))[::4]


@pytest.mark.triton
def test_annotations_equal_those_made_in_process(triton_server, served_bundle, notes):
    report = "MAMMOGRAM\nFINDINGS: An 8 mm mass in the left breast at 2 o'clock.\nIMPRESSION: BI-RADS 4."
    notes.append(replace(notes[0], text=report, note_type=None))
    TritonBackend(served_bundle, triton_server.address).check(served_bundle.graphs)
    remote = annotate_notes(notes, load_resources(served_bundle.folder, triton=triton_server.address))
    assert any(document.events for document in remote)
    assert remote[-1].frames or "frames" not in served_bundle.graphs
    assert remote == annotate_notes(notes, load_resources(served_bundle.folder))


@pytest.mark.triton
def test_the_server_joins_requests_and_changes_no_bit(triton_server, served_bundle):
    random = np.random.default_rng(0)
    requests = [{"pieces": random.integers(0, 3, (1 + i % 2, 32, 4), dtype=np.int32)} for i in range(24)]
    client, name = InferenceServerClient(triton_server.address), model_name(served_bundle, "encoder")
    before = client.get_inference_statistics(name).model_stats[0].execution_count
    remote = TritonBackend(served_bundle, f"grpc://{triton_server.address}").run("encoder", requests)
    assert client.get_inference_statistics(name).model_stats[0].execution_count - before < len(requests)
    local = LocalBackend(served_bundle, 1).run("encoder", requests)
    assert [scores.tobytes() for scores in remote] == [scores.tobytes() for scores in local]


@pytest.mark.triton
def test_a_missing_bundle_is_an_outage_until_it_is_exported(triton_server, served_bundle, tmp_path):
    folder = shutil.copytree(served_bundle.folder, tmp_path / "bundle")
    decoding = served_bundle.manifest["decoding"] | {"link_threshold": 0.123}
    bundle = write_manifest(folder, {**served_bundle.manifest, "decoding": decoding})
    backend = TritonBackend(bundle, triton_server.address)
    with pytest.raises(OutageError, match=f"lacks the bundle {bundle.hash}.*chartline triton export"):
        backend.check(["dct"])
    exported = chartline("triton", "export", triton_server.repository, "--model", folder, "--backend", "python")

    def served():
        try:
            backend.check(bundle.graphs)
        except OutageError:
            return False
        return True

    eventually(served, "the server has loaded the second bundle")
    TritonBackend(served_bundle, triton_server.address).check(served_bundle.graphs)
    for model in exported.splitlines():
        # Moved in one step, so that the server never polls half a model.
        shutil.move(model, tmp_path)


@pytest.mark.triton
def test_a_timeout_counts_against_a_note_only_while_the_server_answers_others(triton_server, served_bundle, notes):
    hasty = TritonBackend(served_bundle, triton_server.address, timeout=1e-6)
    resources = replace(load_resources(served_bundle.folder), model=Model(served_bundle, hasty))
    documents = run_stage("segmentation", [Document(notes[0])], resources)
    with pytest.raises(OutageError, match="DEADLINE_EXCEEDED"):
        AnnotationStep("ner", resources, hasty.check).run(documents)
    with pytest.raises(UnansweredError):
        AnnotationStep("ner", resources, TritonBackend(served_bundle, triton_server.address).check).run(documents)


@pytest.mark.triton
def test_a_request_that_times_out_in_the_queue_is_sent_again(triton_server, served_bundle, monkeypatch):
    requests = [{"pieces": np.full((1, 16, 4), i % 3, dtype=np.int32)} for i in range(6)]
    backend, late = TritonBackend(served_bundle, triton_server.address), {id(requests[2])}
    expected, infer = backend.run("encoder", requests), backend._infer

    def infer_late_once(graph, inputs, timeout):
        if id(inputs) in late:
            late.clear()
            timeout = 1e-6
        return infer(graph, inputs, timeout)

    monkeypatch.setattr(backend, "_infer", infer_late_once)
    assert np.array_equal(backend.run("encoder", requests), expected)
    assert not late


def test_the_repository_for_nvidias_image_parses_as_tritons_configuration(served_bundle, tmp_path):
    folders = chartline("triton", "export", tmp_path, "--model", served_bundle.folder).splitlines()
    assert sorted(map(Path, folders)) == sorted(tmp_path.iterdir())
    for graph in served_bundle.graphs:
        folder = tmp_path / model_name(served_bundle, graph)
        config = text_format.Parse((folder / "config.pbtxt").read_text(), ModelConfig())
        assert (config.name, config.backend) == (folder.name, "onnxruntime")
        assert config.instance_group[0].kind == ModelInstanceGroup.KIND_GPU
        assert config.HasField("dynamic_batching") == (config.max_batch_size > 0)
        as_in_bundle = (folder / "1/model.onnx").read_bytes() == served_bundle.graph_path(graph).read_bytes()
        assert as_in_bundle == (graph != "encoder")
        if graph == "encoder":
            assert config.max_batch_size > 0
            assert list(config.input[0].dims) == [-1, 4]


@pytest.mark.parametrize("url", ["http://127.0.0.1:8000", "127.0.0.1"])
def test_an_address_that_is_not_for_grpc_is_refused(served_bundle, url):
    with pytest.raises(InputError, match="gRPC address"):
        TritonBackend(served_bundle, url)


@pytest.mark.parametrize("parent_writable", [True, False])
def test_exporting_shows_a_polling_server_nothing_but_models(served_bundle, tmp_path, monkeypatch, parent_writable):
    repository, seen, write = tmp_path / "models", set(), Path.write_bytes

    def watched(path, content):
        seen.update(folder.name for folder in repository.iterdir())
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", watched)
    monkeypatch.setattr(os, "access", lambda *_: parent_writable)
    folders = export_repository(served_bundle, repository, "python", gpu=False)
    assert seen <= {folder.name for folder in folders}
    assert all((folder / "config.pbtxt").exists() for folder in folders)
    assert list(tmp_path.iterdir()) == [repository]
