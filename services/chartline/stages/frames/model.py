"""The models of a bundle that find frames: none, or one for each domain."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from chartline.inference.backend import Backend, Floats
from chartline.inference.bundle import Bundle
from chartline.inference.words import WordSplitter
from chartline.records.document import Document
from chartline.records.errors import BundleError
from chartline.records.mentions import Span
from chartline.stages.frames.cliques import TooIntricateError
from chartline.stages.frames.decoding import Clique, Labelled, classify, find_cliques, find_mentions, inherit, place
from chartline.stages.frames.features import Columns, FeatureReader, Features
from chartline.stages.frames.relations import link
from chartline.stages.frames.rules import apply_rules
from chartline.stages.frames.schema import read_schema

# The graph of a bundle's first domain. That of another is `frames_DOMAIN`. Each is also a key of the manifest.
FRAMES = "frames"

_MOST_CHARACTERS = 60_000


class ModelFiles(NamedTuple):
    network: str
    tokenizer: str
    schema: str
    settings: str

    @classmethod
    def of(cls, graph: str) -> "ModelFiles":
        return cls(f"{graph}.onnx", f"{graph}-tokenizer.json", f"{graph}-schema.toml", f"{graph}.json")


@dataclass(frozen=True, slots=True)
class Found:
    mentions: Sequence[Labelled]
    scopes: Sequence[Span]
    cliques: Sequence[Clique]


class FramesModel:
    """One domain's model. Only its schema is read until a report comes."""

    def __init__(self, folder: Path, graph: str) -> None:
        self._folder, self.graph, self.files = folder, graph, ModelFiles.of(graph)
        self.schema = read_schema(folder / self.files.schema)

    @cached_property
    def settings(self) -> Any:
        return json.loads((self._folder / self.files.settings).read_bytes())

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.schema)

    @cached_property
    def reader(self) -> FeatureReader:
        tokenizer = Tokenizer.from_file(str(self._folder / self.files.tokenizer))
        encoder = self.settings["encoder"]
        return FeatureReader(self.schema, WordSplitter(tokenizer, encoder["unknown_id"]), encoder)

    def score(self, document: Document, backend: Backend) -> tuple[Features, Floats]:
        """The document is segmented and not blank. Blocks; raises OutageError and TooIntricateError."""
        if len(document.note.text) > _MOST_CHARACTERS:
            raise TooIntricateError(f"the report is longer than {_MOST_CHARACTERS:,} characters")
        reading = self.reader.read(document)
        return reading, backend.run(self.graph, [reading.inputs()])[0]

    def find(self, document: Document, backend: Backend) -> Found:
        """As `score`, then decoded."""
        reading, outputs = self.score(document, backend)
        columns, words = self.columns, reading.words
        transitions = np.array(self.settings["transitions"], dtype=np.float32) + columns.forbidden_transitions
        mentions = find_mentions(outputs, reading, document.note.text, columns, transitions, self.reader.terms)
        placed = place(mentions, reading, columns)
        links = link(outputs, placed, columns, self.settings["attribute_floor"], self.settings["scopes"])
        classified = (
            classify(members, outputs, placed, columns, self.schema) for members in find_cliques(links, placed)
        )
        scopes = [Span(int(words.begins[first]), int(words.ends[stop - 1])) for first, stop in links.scopes]
        cliques = apply_rules([c for c in classified if c], mentions, placed, document.note.text, self.schema)
        return Found(mentions, scopes, inherit(cliques, self.schema))


def frames_models(bundle: Bundle) -> list[FramesModel]:
    """The model of each of the bundle's domains, in the order in which they were added."""
    checksums, models = bundle.manifest["files"], []
    for graph in bundle.graphs:
        files = ModelFiles.of(graph)
        if graph.partition("_")[0] == FRAMES and checksums.keys() >= set(files):
            models.append(_loaded(bundle.folder, graph, tuple(checksums[name] for name in files)))
    return models


def frames_model(bundle: Bundle, domain: str | None = None) -> FramesModel:
    """The model of one domain; by default, of the one that was added last. Raises BundleError if there is none."""
    models = {model.schema.name: model for model in frames_models(bundle)}
    if not models:
        raise BundleError(f"{bundle.folder} has no frames model: add one with `chartline frames train`")
    if domain is not None and domain not in models:
        raise BundleError(f"{bundle.folder} has no frame domain {domain!r}, only {', '.join(models)}")
    return models[domain or list(models)[-1]]


@lru_cache(maxsize=64)
def _loaded(folder: Path, graph: str, _checksums: tuple[str, ...]) -> FramesModel:
    return FramesModel(folder, graph)
