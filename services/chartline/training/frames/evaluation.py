"""Scores a bundle's frames, and a nearest-trigger baseline, on labelled reports."""

from collections.abc import Sequence
from dataclasses import replace

from chartline.inference.backend import Backend
from chartline.records.document import Document
from chartline.records.mentions import Span
from chartline.stages.frames.decoding import Clique, Labelled, inherit, stated_by
from chartline.stages.frames.domains import domain_named
from chartline.stages.frames.domains.domain import Source
from chartline.stages.frames.model import Found, FramesModel
from chartline.stages.frames.routing import is_report
from chartline.stages.frames.schema import Schema
from chartline.stages.frames.stage import as_frames, read_frames
from chartline.training.frames.corpus import Report
from chartline.training.frames.metrics import Annotation, Tally


def evaluate(model: FramesModel, backend: Backend, reports: Sequence[Report]) -> dict[str, dict[str, float]]:
    """F1 from raw text, routing included: of all reports, of each language, and of the baseline."""
    tallies, schema = {"all": Tally()}, model.schema
    baseline = Tally()
    for report in reports:
        document, gold = report.segmented(), gold_annotation(report, schema)
        found = model.find(document, backend) if is_report(document.note, schema.routing) else Found((), (), ())
        for name in ("all", report.header["lang"]):
            predicted = _annotation(found, document, schema)
            tallies.setdefault(name, Tally()).add(report.text, gold, predicted)
        nearest = replace(found, cliques=nearest_trigger(found.mentions, schema))
        baseline.add(report.text, gold, _annotation(nearest, document, schema))
    return {name: tally.f1() for name, tally in (tallies | {"nearest trigger": baseline}).items()}


def _annotation(found: Found, document: Document, schema: Schema) -> Annotation:
    """Without the frames of types that the schema lacks, which nobody can have labelled."""
    frames = as_frames(found, document, schema)
    return Annotation(found.mentions, [frame for frame in frames if frame.type in schema.frames])


def gold_annotation(report: Report, schema: Schema) -> Annotation:
    spans = [Span(mention.begin, mention.end) for mention in report.mentions]
    frames = [
        replace(frame, object=clique.object)
        for clique in inherit(report.frames, schema)
        for frame in read_frames(Found(report.mentions, spans, [clique]), report.text, schema)
    ]
    for step in domain_named(schema.name).conventions:
        frames = step(frames, Source(report.segmented(), report.mentions, schema))
    return Annotation(report.mentions, frames)


def nearest_trigger(mentions: Sequence[Labelled], schema: Schema) -> list[Clique]:
    """Each attribute joins the nearest trigger that can take it, unless a nearer one has its place there."""
    frames = {index: [index] for index, mention in enumerate(mentions) if schema.kind(mention.label).trigger}
    nearest = []
    for index, mention in enumerate(mentions):
        takers = (trigger for trigger in frames if schema.compatible(mention.label, mentions[trigger].label))
        gaps = [(max(mention.begin - mentions[t].end, mentions[t].begin - mention.end), t, index) for t in takers]
        nearest += [min(gaps)] if gaps else []
    for _, trigger, index in sorted(nearest):
        if all(schema.compatible(mentions[index].label, mentions[member].label) for member in frames[trigger]):
            frames[trigger].append(index)
    cliques = []
    for members in frames.values():
        labels = [mentions[member].label for member in members]
        frame_type = str(schema.kind(labels[0]).trigger)
        cliques.append(Clique(frame_type, tuple(members), schema.defaults(frame_type) | stated_by(labels, schema)))
    return inherit(cliques, schema)
