"""Takes in what readers give. One note that fails never stops the others."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from chartline.formats.items import Alias, Fault, Item, PassedOver
from chartline.records.document import Document
from chartline.records.errors import ChartlineError, InputError, describe
from chartline.records.note import Note

if TYPE_CHECKING:
    from chartline.stages.resources import Resources
    from chartline.store import Store

# Past this many, what is passed over is only counted.
_MOST_NAMED = 25
# In characters.
_HUGE_NOTE = 250_000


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
    """Annotates the notes. One that breaks a stage is left out and reported.

    Blocks. Raises ChartlineError for a failure that is not one note's, such as an outage or a broken installation.
    """
    try:
        return annotate_or_raise(notes, resources)
    except InputError as error:
        if len(notes) == 1:
            ledger.fail(f"note {notes[0].note_id}: {error}")
            return []
    return [document for note in notes for document in annotate_each([note], resources, ledger)]


def annotate_or_raise(notes: Sequence[Note], resources: "Resources") -> list[Document]:
    """Blocks. Raises InputError if one of the notes breaks a stage, and another ChartlineError if any note would."""
    from chartline.stages.pipeline import annotate_notes
    from chartline.stages.self_test import raise_if_broken

    try:
        return annotate_notes(notes, resources)
    except ChartlineError:
        raise
    except Exception as error:
        cause = describe(error)
    raise_if_broken(resources)
    raise InputError(f"a stage failed with {cause}")


@dataclass(slots=True)
class Ingested:
    stored: int = 0
    already_stored: int = 0
    # These three are of the notes stored.
    other_language: int = 0
    empty: int = 0
    words: int = 0


def ingest_batches(
    batches: Iterable[Sequence[Note]], store: "Store", resources: "Resources", ledger: Ledger, *, overlap: bool = True
) -> Ingested:
    """Blocks. With `overlap`, the encoder reads one batch while the rules and the store work on another."""
    lanes, turn = 2 if overlap else 1, threading.Lock()
    with ThreadPoolExecutor(lanes, thread_name_prefix="chartline-ingest") as pool:
        return share_out(batches, lambda batch: pool.submit(ingest_batch, batch, store, resources, turn), lanes, ledger)


def ingest_batch(
    batch: Sequence[Note], store: "Store", resources: "Resources", turn: AbstractContextManager[object]
) -> tuple[Ingested, list[str]]:
    """Blocks. One transaction, in `turn`; the model never runs on a stored note. Also gives each failure's cause."""
    failures: list[str] = []
    new = store.unseen(batch, resources.model.hash)
    documents = annotate_each(new, resources, Ledger(failures.append, failures.append))
    with turn:
        store.save(documents)
    counts = Ingested(stored=len(documents), already_stored=len(batch) - len(new))
    for document in (d for d in documents if d.note.status != "retracted"):
        words = len(document.note.text.split())
        counts.words += words
        counts.empty += not words
        counts.other_language += document.skipped is not None
    return counts, failures


def share_out(
    batches: Iterable[Sequence[Note]],
    start: Callable[[Sequence[Note]], Future[tuple[Ingested, list[str]]]],
    lanes: int,
    ledger: Ledger,
) -> Ingested:
    """Blocks. Keeps up to `lanes` batches under way, but never two with the same note, whose order would matter."""
    total = Ingested()
    under_way: dict[Future[tuple[Ingested, list[str]]], set[object]] = {}

    def finish_some() -> None:
        for future in wait(under_way, return_when=FIRST_COMPLETED).done:
            del under_way[future]
            counts, failures = future.result()
            for name, count in asdict(counts).items():
                setattr(total, name, getattr(total, name) + count)
            for cause in failures:
                ledger.fail(cause)

    for batch in batches:
        claims: set[object] = {(note.patient_id, note.source, note.note_id) for note in batch}
        if any(len(note.text) > _HUGE_NOTE for note in batch):
            claims.add("the memory for a huge note")
        while len(under_way) >= lanes or any(claims & held for held in under_way.values()):
            finish_some()
        under_way[start(batch)] = claims
    while under_way:
        finish_some()
    return total


def store_merge(store: "Store", alias: Alias) -> None:
    """Blocks. A resend changes nothing, and does not bring back a merge that a user has undone."""
    from chartline.store import UnknownPatientError

    try:
        decisions = store.decisions(alias.former_id)
    except UnknownPatientError:
        decisions = []
    if not any((d.patient_id, d.same_as) == (alias.former_id, alias.patient_id) for d in decisions):
        store.alias(alias.former_id, alias.patient_id, f"HL7 feed {alias.source}".strip(), "patient merge")
