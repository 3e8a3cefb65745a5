"""The one list of stages. The in-process pipeline, the workers, the topics and the manifests all follow it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from chartline.records.document import Document
from chartline.records.note import Note
from chartline.stages.containment.stage import link_times
from chartline.stages.coreference.stage import chain_mentions
from chartline.stages.dct.stage import relate_to_note_time
from chartline.stages.frames.stage import find_frames
from chartline.stages.ner.stage import find_mentions
from chartline.stages.resources import Resources
from chartline.stages.segmentation.stage import segment


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    function: Callable[[Sequence[Document], Resources], list[Document]]
    # The bundle's graphs that it calls. A name also stands for those that extend it, such as `frames_thyroid`.
    graphs: tuple[str, ...] = ()
    reads_vectors: bool = False


ANNOTATION_STAGES = (
    Stage("segmentation", lambda documents, _: segment(documents)),
    Stage("ner", find_mentions, ("encoder",)),
    Stage("dct", relate_to_note_time, ("dct",), reads_vectors=True),
    Stage("containment", link_times, ("containment",), reads_vectors=True),
    Stage("coreference", chain_mentions, ("coreference",), reads_vectors=True),
    Stage("frames", find_frames, ("frames",)),
)
# The last stage turns a patient's documents into entries. It runs inside the store's transaction.
TIMELINE = "timeline"
STAGE_NAMES = (*(stage.name for stage in ANNOTATION_STAGES), TIMELINE)


def annotate_notes(notes: Sequence[Note], resources: Resources) -> list[Document]:
    """Run every annotation stage. Blocks; raises OutageError if the model's server is away."""
    return _run_first(len(ANNOTATION_STAGES), notes, resources)


def run_stage(name: str, documents: Sequence[Document], resources: Resources) -> list[Document]:
    """Run one annotation stage. Blocks; raises OutageError if the model's server is away.

    A document whose vectors were dropped, or were made by another bundle, goes through the earlier stages again.
    """
    position = STAGE_NAMES.index(name)
    stage, done = ANNOTATION_STAGES[position], list(documents)
    readable = [index for index, document in enumerate(done) if document.skipped is None]
    stale = [index for index in readable if _is_stale(done[index], stage, resources.model.hash)]
    for index, document in zip(stale, _run_first(position, [done[i].note for i in stale], resources), strict=True):
        done[index] = document
    readable = [index for index in readable if done[index].skipped is None]
    keep_vectors = any(later.reads_vectors for later in ANNOTATION_STAGES[position + 1 :])
    for index, document in zip(readable, stage.function([done[i] for i in readable], resources), strict=True):
        done[index] = document if keep_vectors else replace(document, vectors=None)
    return done


def _is_stale(document: Document, stage: Stage, bundle: str) -> bool:
    if stage.reads_vectors:
        return document.vectors is None or document.bundle != bundle
    # A note is stored under one bundle's name, so `reprocess` would never find one that two had shared.
    return bool(stage.graphs) and document.bundle not in ("", bundle)


def _run_first(count: int, notes: Sequence[Note], resources: Resources) -> list[Document]:
    if not notes:
        return []
    documents = [Document(note) for note in notes]
    for stage in ANNOTATION_STAGES[:count]:
        documents = run_stage(stage.name, documents, resources)
    return documents
