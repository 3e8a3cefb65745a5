"""Trains a frames network and writes it into a bundle."""

import io
import json
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
import torch

from chartline.inference.backend import OUTPUT
from chartline.inference.bundle import Bundle
from chartline.records.errors import InputError
from chartline.stages.frames.schema import read_schema
from chartline.training.frames.bundling import add_model
from chartline.training.frames.corpus import read_corpus
from chartline.training.frames.generation import read_grammars
from chartline.training.frames.loop import Progress, Trainee, fit, untrained
from chartline.training.frames.recipe import FramesRecipe
from chartline.training.quantise import quantised_encoder

_AXES = {
    "windows": {0: "window_count", 1: "length"},
    "word_pieces": {0: "words", 1: "most"},
    "word_features": {0: "words"},
}


def train_part(recipe: FramesRecipe, schema: Path, corpus: Path, bundle: Bundle, progress: Progress) -> Bundle:
    """Takes minutes. Raises InputError for a faulty schema or corpus."""
    frames = read_schema(schema)
    reports, grammars = read_corpus(corpus, frames)["train"], read_grammars(corpus)
    if not reports:
        raise InputError(f"{corpus} has no reports for training: all its patients are held out")
    model = untrained(recipe, frames, reports, grammars)
    fit(model, recipe, reports, grammars, progress)
    data = {"reports": len(reports), "words": sum(len(report.text.split()) for report in reports)}
    return export_part(model, recipe, schema, bundle, data)


def export_part(model: Trainee, recipe: FramesRecipe, schema: Path, bundle: Bundle, data: Mapping[str, Any]) -> Bundle:
    """`data` describes the training data, for the manifest."""
    network = model.network.eval()
    table = network.transformer.get_input_embeddings().weight
    embeddings = next(name for name, parameter in network.named_parameters() if parameter is table)
    settings = {
        "encoder": model.encoder,
        "scopes": recipe.scopes,
        "attribute_floor": recipe.attribute_floor,
        "transitions": network.crf.transitions.double().round(decimals=4).tolist(),
    }
    contents = (
        quantised_encoder(_traced(model), embeddings).SerializeToString(),
        model.tokenizer.to_str().encode(),
        schema.read_bytes(),
        json.dumps(settings).encode() + b"\n",
    )
    return add_model(bundle, contents, {"schema": model.schema.name, "recipe": recipe.model_dump(), "data": data})


def _traced(model: Trainee) -> onnx.ModelProto:
    shapes = (2, 16), (5, 3), (5, len(model.reader.feature_sizes))
    buffer = io.BytesIO()
    model.network.transformer.set_attn_implementation("eager")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            model.network,
            tuple(torch.zeros(shape, dtype=torch.int32) for shape in shapes),
            buffer,  # type: ignore[arg-type]
            input_names=list(_AXES),
            output_names=[OUTPUT],
            dynamic_axes=_AXES | {OUTPUT: {0: "words"}},
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    return onnx.load_from_string(buffer.getvalue())
