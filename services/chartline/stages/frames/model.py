"""The optional part of a bundle that finds frames."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from chartline.inference.backend import Backend, Floats
from chartline.inference.bundle import Bundle
from chartline.inference.words import WordSplitter
from chartline.records.document import Document
from chartline.records.mentions import Span
from chartline.stages.frames.backing import backed_up
from chartline.stages.frames.cliques import TooIntricateError
from chartline.stages.frames.decoding import Clique, Labelled, classify, find_cliques, find_mentions, inherit, place
from chartline.stages.frames.reading import Columns, Reader, Reading
from chartline.stages.frames.relations import link
from chartline.stages.frames.schema import read_schema

# The name of the graph, and of the manifest's key.
FRAMES = "frames"
GRAPH, TOKENIZER, SCHEMA, SETTINGS = "frames.onnx", "frames-tokenizer.json", "frames-schema.toml", "frames.json"
FILES = (GRAPH, TOKENIZER, SCHEMA, SETTINGS)

_MOST_CHARACTERS = 60_000


@dataclass(frozen=True, slots=True)
class Found:
    mentions: Sequence[Labelled]
    scopes: Sequence[Span]
    cliques: Sequence[Clique]


class FramesModel:
    """Only the schema is read until a report comes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.schema = read_schema(folder / SCHEMA)

    @cached_property
    def settings(self) -> Any:
        return json.loads((self._folder / SETTINGS).read_bytes())

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.schema)

    @cached_property
    def reader(self) -> Reader:
        tokenizer, encoder = Tokenizer.from_file(str(self._folder / TOKENIZER)), self.settings["encoder"]
        return Reader(self.schema, WordSplitter(tokenizer, encoder["unknown_id"]), encoder)

    def score(self, document: Document, backend: Backend) -> tuple[Reading, Floats]:
        """The document is segmented and not blank. Blocks; raises OutageError and TooIntricateError."""
        if len(document.note.text) > _MOST_CHARACTERS:
            raise TooIntricateError(f"the report is longer than {_MOST_CHARACTERS:,} characters")
        reading = self.reader.read(document)
        return reading, backend.run(FRAMES, [reading.inputs()])[0]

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
        cliques = backed_up([c for c in classified if c], mentions, placed, document.note.text, self.schema)
        return Found(mentions, scopes, inherit(cliques, self.schema))


def frames_model(bundle: Bundle) -> FramesModel | None:
    files = bundle.manifest["files"]
    return _loaded(bundle.folder, tuple(files[name] for name in FILES)) if files.keys() >= set(FILES) else None


@lru_cache(maxsize=4)
def _loaded(folder: Path, _checksums: tuple[str, ...]) -> FramesModel:
    return FramesModel(folder)
