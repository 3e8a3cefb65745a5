"""Gives labelled mentions what `ner` would have given them, so that later stages can be trained and scored on them."""

from dataclasses import replace

from chartline.records.document import Document
from chartline.stages.ner.concepts import with_sections_and_concepts
from chartline.stages.note_context import note_time_context
from chartline.stages.resources import DateOrders
from chartline.stages.segmentation.stage import segment
from chartline.values.times import find_times
from chartline.vocabulary import Vocabulary


def as_if_found(labelled: Document, vocabulary: Vocabulary) -> Document:
    """The mentions keep their spans and ids. Time values come from the grammar, never from the labels."""
    (document,) = segment([labelled])
    tagged = [(time.begin, time.end, time.time_class) for time in labelled.times]
    found = find_times(document.note.text, note_time_context(document, DateOrders()), tagged) if tagged else ()
    times = []
    for time in labelled.times:
        read = next((other for other in found if other.begin < time.end and time.begin < other.end), None)
        times.append(replace(time, value=read.value, anchor=read.anchor) if read else replace(time, value=None))
    return with_sections_and_concepts(replace(document, times=tuple(times)), vocabulary)
