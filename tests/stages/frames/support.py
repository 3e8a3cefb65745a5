"""Frames written in the corpus's mark-up, so that tests of logic do not depend on the model."""

from functools import cache

from chartline.records.document import Document
from chartline.records.mentions import Span
from chartline.stages.frames.decoding import inherit
from chartline.stages.frames.domains.breast import BREAST_SCHEMA
from chartline.stages.frames.model import Found
from chartline.stages.frames.schema import read_schema
from chartline.stages.frames.stage import as_frames
from chartline.training.corpora.markup import parse_inline
from chartline.training.frames.corpus import read_report
from tests.support import note


@cache
def breast():
    return read_schema(BREAST_SCHEMA)


def report(markup, language="en"):
    return read_report(parse_inline({"lang": language, "date": "2024-06-15"}, markup), breast())


def framed(markup, day="2024-06-15", language="en", **fields):
    """A document as the stage would leave it if the network were right. Its objects are predicted, not copied."""
    gold = report(markup, language)
    scopes = [Span(mention.begin, mention.end) for mention in gold.mentions]
    frames = as_frames(Found(gold.mentions, scopes, inherit(gold.frames, breast())), gold.segmented(), breast())
    fields = {"note_id": day, "created_at": day} | fields
    return Document(note(gold.text, **fields), language=language, frames=frames, bundle="first")


def fields_of(frames, frame_type, *names):
    return [tuple(frame.fields.get(name) for name in names) for frame in frames if frame.type == frame_type]
