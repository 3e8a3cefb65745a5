"""The `frames` stage: finds the frames of each of a bundle's domains in the reports of that domain."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from chartline.inference.backend import Backend
from chartline.records.document import Document
from chartline.records.frame import TRIGGER, FieldValue, Frame, FrameMention
from chartline.stages.frames.cliques import TooIntricateError
from chartline.stages.frames.decoding import Clique, single_values
from chartline.stages.frames.domains import domain_named
from chartline.stages.frames.domains.domain import Source
from chartline.stages.frames.measures import read_measure
from chartline.stages.frames.model import Found, FramesModel, frames_models
from chartline.stages.frames.objects import with_objects
from chartline.stages.frames.routing import is_report
from chartline.stages.frames.schema import Schema
from chartline.stages.resources import Resources


def find_frames(documents: Sequence[Document], resources: Resources) -> list[Document]:
    """Give each report the frames of its domains. Blocks; raises OutageError if the model's server is away."""
    # The order in which domains were added is no part of a bundle's hash, so it must not show in the annotations.
    models = sorted(frames_models(resources.model.bundle), key=lambda model: model.schema.name)
    return [_with_frames(document, models, resources.model.backend) for document in documents]


def _with_frames(document: Document, models: Sequence[FramesModel], backend: Backend) -> Document:
    note = document.note
    routed = [model for model in models if note.text.strip() and is_report(note, model.schema.routing)]
    if not routed:
        return document
    frames: list[Frame] = []
    skipped = None
    for model in routed:
        try:
            objects = len({frame.object for frame in frames})
            frames += as_frames(model.find(document, backend), document, model.schema, objects + 1)
        except TooIntricateError as refusal:
            skipped = str(refusal)
    return replace(document, frames=tuple(frames), frames_skipped=skipped)


def as_frames(found: Found, document: Document, schema: Schema, first_object: int = 1) -> tuple[Frame, ...]:
    """The frames of a segmented report, after its domain's steps, each with its object named."""
    frames, domain = read_frames(found, document.note.text, schema), domain_named(schema.name)
    source = Source(document, found.mentions, schema)
    for step in (*domain.corrections, *domain.conventions):
        frames = _distinct(step(frames, source))
    return tuple(with_objects(frames, schema, first_object))


def read_frames(found: Found, text: str, schema: Schema) -> list[Frame]:
    """A frame for each clique, or for each side of one that is bilateral, with its measures read."""
    return _distinct([frame for clique in found.cliques for frame in _frames(clique, found, text, schema)])


def _distinct(frames: Sequence[Frame]) -> list[Frame]:
    return list({(frame.trigger.begin, frozenset(frame.fields.items())): frame for frame in frames}.values())


def _frames(clique: Clique, found: Found, text: str, schema: Schema) -> Iterator[Frame]:
    mentions, measures = [], {}
    for member in clique.members:
        mention = found.mentions[member]
        begin, end, kind = mention.begin, mention.end, schema.kind(mention.label)
        role = TRIGGER if kind.trigger else schema.labels[mention.label]
        mentions.append(FrameMention(begin, end, text[begin:end], role, found.scopes[member]))
        if kind.measures:
            value = read_measure(str(schema.fields[kind.measures].reader), text, begin, end)
            if value is not None:
                measures[kind.measures] = value
    for values in single_values(clique.stated):
        fields: dict[str, FieldValue] = {**values, **measures}
        ordered = {key: fields[key] for key in schema.frames[clique.type].fields if key in fields}
        yield Frame(clique.type, ordered, tuple(mentions), domain=schema.name)
