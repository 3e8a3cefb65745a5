"""Writes a torch model as a bundle, and restores one from a bundle alone."""

import io
import json
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
import torch
from tokenizers import Tokenizer

from chartline.inference.backend import OUTPUT
from chartline.inference.bundle import (
    ENCODER,
    FORMAT_VERSION,
    HEADS,
    TOKENIZER,
    TRANSITIONS,
    Bundle,
    checksum,
    write_manifest,
)
from chartline.inference.windows import PIECE_COLUMNS
from chartline.records.errors import BundleError
from chartline.stages.head_inputs import MENTION_FEATURES
from chartline.training.frames.bundling import bundle_with_part, copy_part
from chartline.training.network import Network, PairClassifier
from chartline.training.pretrained import Trainable, untrained_network
from chartline.training.quantise import compact_head, quantised_encoder, stored_weights

UNTUNED_DECODING = {"event_bias": 0.0, "confidence": [1.0, 0.0], "link_threshold": 0.5, "antecedent_threshold": 0.0}

_AXES = {
    "pieces": {0: "windows", 1: "length"},
    **{name: {0: "mentions"} for name in ("vectors", "features")},
    **{name: {0: "candidates"} for name in ("pairs", "pair_features")},
}


def export_bundle(model: Trainable, folder: Path, about: Mapping[str, Any], start: Bundle | None = None) -> Bundle:
    """`about` goes into the manifest: the training data and licence, and tuned `decoding` settings if there are any.

    The frames model of `start`, or else of the bundle that was in the folder, is carried over.
    """
    with_frames = bundle_with_part(*([start.folder] if start else []), folder)
    network = model.network.eval()
    folder.mkdir(parents=True, exist_ok=True)
    table = network.encoder.transformer.get_input_embeddings().weight
    embeddings = next(name for name, parameter in network.encoder.named_parameters() if parameter is table)
    onnx.save(quantised_encoder(_traced(network, ENCODER), embeddings), folder / f"{ENCODER}.onnx")
    for head in HEADS:
        onnx.save(compact_head(_traced(network, head)), folder / f"{head}.onnx")
    (folder / TOKENIZER).write_text(model.tokenizer.to_str(), encoding="utf-8")
    (folder / TRANSITIONS).write_text(json.dumps(network.crf.transitions.double().round(decimals=4).tolist()) + "\n")
    names = [*(f"{graph}.onnx" for graph in (ENCODER, *HEADS)), TOKENIZER, TRANSITIONS]
    manifest = {"format_version": FORMAT_VERSION, "decoding": UNTUNED_DECODING, **about}
    files = {name: checksum(folder / name) for name in names}
    bundle = write_manifest(folder, manifest | {"files": files, "labels": network.labels, "encoder": model.encoder})
    return copy_part(with_frames, bundle) if with_frames else bundle


def restore(bundle: Bundle) -> Trainable:
    """The torch model, with the weights as rounded in the bundle. It needs no download."""
    network = untrained_network(bundle.manifest["encoder"], bundle.manifest["labels"])
    for graph in (ENCODER, *HEADS):
        weights, module = stored_weights(onnx.load(bundle.graph_path(graph))), network.get_submodule(graph)
        if missing := module.state_dict().keys() - weights.keys():
            raise BundleError(f"{bundle.graph_path(graph)} lacks the weight {min(missing)}")
        module.load_state_dict({name: torch.tensor(weights[name]) for name in module.state_dict()})
    network.crf.load_state_dict({"transitions": torch.tensor(json.loads((bundle.folder / TRANSITIONS).read_bytes()))})
    return Trainable(network.eval(), Tokenizer.from_file(str(bundle.folder / TOKENIZER)), bundle.manifest["encoder"])


def _sample_inputs(network: Network, graph: str) -> dict[str, torch.Tensor]:
    if graph == ENCODER:
        return {"pieces": torch.zeros(2, 16, PIECE_COLUMNS, dtype=torch.int32)}
    inputs = {
        "vectors": torch.zeros(5, 2 * network.outputs.vector_width, dtype=torch.int8),
        "features": torch.zeros(5, len(MENTION_FEATURES), dtype=torch.int32),
    }
    if isinstance(head := network.get_submodule(graph), PairClassifier):
        inputs["pairs"] = torch.zeros(3, head.pair_columns, dtype=torch.int32)
        inputs["pairs"][:, 1] = 2
        inputs["pair_features"] = torch.zeros(3, head.feature_columns, dtype=torch.int32)
    return inputs


def _traced(network: Network, graph: str) -> onnx.ModelProto:
    inputs, buffer = _sample_inputs(network, graph), io.BytesIO()
    axes = {name: _AXES[name] for name in inputs}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The tracing exporter, without constant folding, keeps the weights under their torch names for `restore`.
        torch.onnx.export(
            network.get_submodule(graph),
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=[OUTPUT],
            dynamic_axes=axes | {OUTPUT: axes[list(inputs)[-1]]},
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    return onnx.load_from_string(buffer.getvalue())
