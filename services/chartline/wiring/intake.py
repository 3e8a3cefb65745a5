"""Takes in what readers give. One note that fails never stops the others."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from chartline.formats.items import Alias, Fault, Item, PassedOver
from chartline.records.document import Document
from chartline.records.errors import ChartlineError, InputError
from chartline.records.note import Note

if TYPE_CHECKING:
    from chartline.stages.resources import Resources
    from chartline.store import Store

# Past this many, what is passed over is only counted.
_MOST_NAMED = 25


class Ledger:
    """Accounts for everything in the input that is not a good note."""

    def __init__(
        self,
        on_fault: Callable[[str], object],
        on_passing: Callable[[str], object],
        merge: Callable[[Alias], None] | None = None,
    ) -> None:
        """`merge` keeps a patient merge, or raises InputError. Without it, merges are passed over."""
        self._on_fault, self._on_passing, self._merge = on_fault, on_passing, merge
        self._reasons: Counter[str] = Counter()
        self._unnamed: Counter[str] = Counter()
        self.faults = self.merges = 0

    @property
    def passed_over(self) -> int:
        return self._reasons.total()

    def notes(self, items: Iterable[Item]) -> Iterator[Note]:
        for item in items:
            if isinstance(item, Note):
                yield item
            elif isinstance(item, Fault):
                self.fail(item)
            elif isinstance(item, PassedOver):
                self._pass_over(item)
            else:
                self._alias(item)
        for reason, count in self._unnamed.items():
            self._on_passing(f"{count:,} more: {reason}")

    def fail(self, cause: object) -> None:
        self.faults += 1
        self._on_fault(str(cause))

    def _alias(self, alias: Alias) -> None:
        if self._merge is None:
            self._pass_over(PassedOver(alias.place, "a patient merge is not a note; ingest stores it"))
            return
        try:
            self._merge(alias)
            self.merges += 1
        except InputError as error:
            self.fail(Fault(alias.place, str(error)))

    def _pass_over(self, item: PassedOver) -> None:
        self._reasons[item.reason] += 1
        if self.passed_over <= _MOST_NAMED or self._reasons[item.reason] == 1:
            self._on_passing(str(item))
        else:
            self._unnamed[item.reason] += 1


def annotate_each(notes: Sequence[Note], resources: "Resources", ledger: Ledger) -> list[Document]:
    """Blocks. A note on which a stage fails is left out and reported. Raises ChartlineError, as in an outage."""
    from chartline.stages.table import annotate_notes

    try:
        return annotate_notes(notes, resources)
    except ChartlineError:
        raise
    except Exception as error:
        # The error's own message may quote the note.
        kind = type(error).__name__
    if len(notes) > 1:
        return [document for note in notes for document in annotate_each([note], resources, ledger)]
    ledger.fail(f"note {notes[0].note_id}: a stage failed with {kind}")
    return []


@dataclass(slots=True)
class Ingested:
    stored: int = 0
    already_stored: int = 0
    # These three are of the notes stored.
    other_language: int = 0
    empty: int = 0
    words: int = 0


def ingest_batches(
    batches: Iterable[Sequence[Note]], store: "Store", resources: "Resources", ledger: Ledger
) -> Ingested:
    """Blocks. Each batch is one transaction, and the model never runs on a note that is stored already."""
    counts = Ingested()
    for batch in batches:
        new = store.unseen(batch, resources.model.hash)
        documents = annotate_each(new, resources, ledger)
        store.save(documents)
        counts.stored += len(documents)
        counts.already_stored += len(batch) - len(new)
        for document in (d for d in documents if d.note.status != "retracted"):
            words = len(document.note.text.split())
            counts.words += words
            counts.empty += not words
            counts.other_language += document.skipped is not None
    return counts


def store_merge(store: "Store", alias: Alias) -> None:
    """Blocks. A resend changes nothing, and does not bring back a merge that a user has undone."""
    from chartline.store import UnknownPatientError

    try:
        decisions = store.decisions(alias.former_id)
    except UnknownPatientError:
        decisions = []
    if not any((d.patient_id, d.same_as) == (alias.former_id, alias.patient_id) for d in decisions):
        store.alias(alias.former_id, alias.patient_id, f"HL7 feed {alias.source}".strip(), "patient merge")
