"""Runs a bundle on a labelled note: from its raw text, or on its gold mentions."""

from collections.abc import Sequence
from dataclasses import replace

from chartline.inference.backend import Backend, Floats, Inputs
from chartline.inference.bundle import ENCODER
from chartline.inference.model import Model
from chartline.records.document import Document
from chartline.records.mentions import Event
from chartline.stages.ner.attributes import with_attributes
from chartline.stages.ner.details import with_details
from chartline.stages.ner.encoding import encode, with_vectors
from chartline.stages.ner.gold import as_if_found
from chartline.stages.ner.own_dates import with_kind_and_roles
from chartline.stages.ner.spans import tagged_layers
from chartline.stages.pipeline import ANNOTATION_STAGES, run_stage
from chartline.stages.resources import Resources


class _RememberingBackend:
    """Keeps the encoder's last answer, since one note is annotated in several ways in a row."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._asked: list[bytes] = []
        self._answer: list[Floats] = []

    def run(self, graph: str, requests: Sequence[Inputs]) -> list[Floats]:
        if graph != ENCODER:
            return self._backend.run(graph, requests)
        asked = [array.tobytes() for inputs in requests for array in inputs.values()]
        if asked != self._asked:
            self._answer, self._asked = self._backend.run(graph, requests), asked
        return self._answer


def encoding_once(resources: Resources) -> Resources:
    return replace(resources, model=Model(resources.model.bundle, _RememberingBackend(resources.model.backend)))


def blanked(labelled: Document) -> Document:
    """The mentions' spans, heads, categories and classes, and nothing that a stage is to find."""
    events = tuple(
        Event(id=e.id, begin=e.begin, end=e.end, text=e.text, head=e.head, category=e.category) for e in labelled.events
    )
    times = tuple(replace(time, value=None, role=None) for time in labelled.times)
    return Document(labelled.note, labelled.language, events=events, times=times, people=labelled.people)


def on_gold_mentions(labelled: Document, resources: Resources) -> Document:
    """Blocks while the model runs."""
    document = as_if_found(blanked(labelled), resources.vocabulary)
    if document.skipped:
        return document
    (encoded,) = encode([document], resources.model)
    document = with_attributes(with_kind_and_roles(document, encoded, resources.model.outputs), encoded, resources)
    document = with_details(
        document, encoded, tagged_layers(encoded, resources.model)["results"], resources.model.outputs
    )
    document = with_vectors(document, encoded, resources.model)
    for stage in ANNOTATION_STAGES:
        if stage.reads_vectors:
            (document,) = run_stage(stage.name, [document], resources)
    return document
