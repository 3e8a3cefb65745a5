"""Brings stored annotations and timelines up to date. Its only state is the pipeline's name beside each note."""

from chartline.app.intake import Ledger, annotate_each
from chartline.app.progress import Tracker
from chartline.stages.batches import batches
from chartline.stages.resources import Resources
from chartline.store import Store, UnknownPatientError


class Reprocessing:
    """One run, over one patient or all. Its counts stay true if it is interrupted."""

    def __init__(self, store: Store, resources: Resources, patient_id: str | None) -> None:
        self._store, self._resources, self._patient_id = store, resources, patient_id
        self.outdated = self.annotated = self.rebuilt = 0

    def run(self, ledger: Ledger, track: Tracker, *, force: bool) -> None:
        """With `force`, also annotates notes that are up to date. Blocks; raises ChartlineError."""
        if force:
            self._store.expire(self._patient_id)
        self._annotate(ledger, track)
        self._rebuild(track)

    def _annotate(self, ledger: Ledger, track: Tracker) -> None:
        bundle = self._resources.model.hash
        self.outdated, notes = self._store.outdated(bundle, self._patient_id)
        self._store.promote(bundle)
        for batch in batches(track(notes, self.outdated, "Notes")):
            documents = annotate_each(batch, self._resources, ledger)
            self._store.save(documents)
            self.annotated += len(documents)

    def _rebuild(self, track: Tracker) -> None:
        patient_ids = [self._patient_id] if self._patient_id else self._store.patient_ids()
        for patient_id in track(patient_ids, len(patient_ids), "Timelines"):
            try:
                if self._store.rebuild(patient_id, only_if_outdated=True):
                    self.rebuilt += 1
            except UnknownPatientError:  # Erased since the list was read.
                continue
