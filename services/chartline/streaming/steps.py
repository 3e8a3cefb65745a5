"""What a worker does with its documents: an annotation stage, or the last stage, which stores them."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from chartline.records.document import Document
from chartline.records.errors import ChartlineError, OutageError
from chartline.records.feed import ASSEMBLED
from chartline.records.note import Note
from chartline.records.patient_change import PatientChange
from chartline.stages.pipeline import ANNOTATION_STAGES, STAGE_NAMES, TIMELINE, run_stage
from chartline.stages.resources import Resources
from chartline.stages.self_test import raise_if_broken
from chartline.streaming.messages import now


@dataclass(frozen=True, slots=True)
class TimelineChanged:
    patient_id: str
    changed_at: int


class Step(Protocol):
    name: str

    def run(self, documents: Sequence[Document]) -> Sequence[Document] | Sequence[TimelineChanged | Note]:
        """One document for each that is given; or else events, and assembled notes that need annotating.

        Blocks; raises OutageError if a server is at fault.
        """
        ...

    def change_patients(self, changes: Sequence[PatientChange]) -> Sequence[PatientChange | TimelineChanged | Note]:
        """As `run`. An annotation stage passes each change on."""
        ...

    def check(self) -> None:
        """Blocks; raises OutageError unless the servers that `run` needs are healthy. Any thread may call it."""
        ...


class UnansweredError(Exception):
    """The model's server gave no answer for these notes, though it answers for others."""


class AnnotationStep:
    def __init__(self, name: str, resources: Resources, check_graphs: Callable[[Sequence[str]], None] | None) -> None:
        self.name = name
        self._resources, self._check_graphs = resources, check_graphs
        position = STAGE_NAMES.index(name)
        # Without its vectors, a note goes through the earlier stages again.
        first = 0 if ANNOTATION_STAGES[position].reads_vectors else position
        called = {graph for stage in ANNOTATION_STAGES[first : position + 1] for graph in stage.graphs}
        self._graphs = [graph for graph in resources.model.bundle.graphs if graph.partition("_")[0] in called]

    def run(self, documents: Sequence[Document]) -> list[Document]:
        try:
            return run_stage(self.name, documents, self._resources)
        except OutageError:
            self.check()
            raise UnansweredError from None
        except ChartlineError:
            raise
        except Exception:
            # A broken installation must stop the worker, and not turn every note into a dead letter.
            raise_if_broken(self._resources, self.name)
            raise

    def change_patients(self, changes: Sequence[PatientChange]) -> Sequence[PatientChange]:
        return changes

    def check(self) -> None:
        if self._check_graphs is not None:
            self._check_graphs(self._graphs)


class TimelineStore(Protocol):
    def save(self, documents: Sequence[Document]) -> list[str]:
        """The patients concerned, also on a repeat: a crash may have kept the first event from being sent."""
        ...

    def change_patients(self, changes: Sequence[PatientChange]) -> list[str]: ...

    def unannotated(self, patient_ids: Sequence[str]) -> list[Note]: ...

    def ping(self) -> None: ...


def _events(patient_ids: Sequence[str]) -> list[TimelineChanged]:
    return [TimelineChanged(patient_id, now()) for patient_id in patient_ids]


class TimelineStep:
    """Opens the store when it is first needed, so that a worker can start while the database is away."""

    name = TIMELINE

    def __init__(self, open_store: Callable[[], TimelineStore]) -> None:
        self._open_store = open_store
        self._store: TimelineStore | None = None
        self._opening = threading.Lock()

    def run(self, documents: Sequence[Document]) -> list[TimelineChanged | Note]:
        store = self._opened()
        patients = store.save(documents)
        # A note that comes back and is still unannotated must not go round for ever.
        are_back = all(each.note.feed and each.note.feed.effect == ASSEMBLED for each in documents)
        return [*_events(patients), *([] if are_back else store.unannotated(patients))]

    def change_patients(self, changes: Sequence[PatientChange]) -> list[TimelineChanged | Note]:
        store = self._opened()
        patients = store.change_patients(changes)
        return [*_events(patients), *store.unannotated(patients)]

    def check(self) -> None:
        self._opened().ping()

    def _opened(self) -> TimelineStore:
        with self._opening:
            if self._store is None:
                self._store = self._open_store()
            return self._store
