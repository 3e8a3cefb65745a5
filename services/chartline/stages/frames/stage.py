"""The `frames` stage."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from chartline.records.document import Document
from chartline.records.frame import TRIGGER, FieldValue, Frame, FrameMention
from chartline.stages.frames.cliques import TooIntricateError
from chartline.stages.frames.decoding import Clique, single_values
from chartline.stages.frames.measures import read_measure
from chartline.stages.frames.model import Found, frames_model
from chartline.stages.frames.objects import with_objects
from chartline.stages.frames.routing import is_report
from chartline.stages.frames.schema import Schema
from chartline.stages.resources import Resources


def find_frames(documents: Sequence[Document], resources: Resources) -> list[Document]:
    """Notes of other kinds pass unchanged. Blocks; raises OutageError if the model's server is away."""
    model, done = frames_model(resources.model.bundle), list(documents)
    for index, document in enumerate(documents):
        if model and document.note.text.strip() and is_report(document.note, model.schema.routing):
            try:
                frames = as_frames(model.find(document, resources.model.backend), document.note.text, model.schema)
                done[index] = replace(document, frames=frames, frames_skipped=None)
            except TooIntricateError as refusal:
                done[index] = replace(document, frames=(), frames_skipped=str(refusal))
    return done


def as_frames(found: Found, text: str, schema: Schema) -> tuple[Frame, ...]:
    """One frame for each side of what is bilateral, with its measures read and its object named."""
    frames = {
        (frame.trigger.begin, *frame.fields.items()): frame
        for clique in found.cliques
        for frame in _frames(clique, found, text, schema)
    }
    return tuple(with_objects(list(frames.values()), schema))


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
        yield Frame(clique.type, ordered, tuple(mentions))
