"""Takes in what readers give. One note that fails never stops the others."""

import ctypes
import platform
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

from chartline.formats.items import Fault, Item, PassedOver
from chartline.records.document import Document
from chartline.records.errors import ChartlineError, InputError, describe
from chartline.records.note import Note
from chartline.records.patient_change import PatientChange

if TYPE_CHECKING:
    from chartline.stages.resources import Resources
    from chartline.store import Store

# Past this many, what is passed over is only counted.
_MOST_NAMED = 25
# In characters.
_HUGE_NOTE = 250_000
_CHANGES_AT_ONCE = 100


class Ledger:
    """Accounts for everything in the input that is not a good note."""

    def __init__(
        self, on_fault: Callable[[str], object], on_passing: Callable[[str], object], *, keeps_changes: bool = False
    ) -> None:
        """Without `keeps_changes`, changes of patients are passed over."""
        self._on_fault, self._on_passing, self._keeps_changes = on_fault, on_passing, keeps_changes
        self._reasons: Counter[str] = Counter()
        self._unnamed: Counter[str] = Counter()
        self.faults = 0
        # Their order among the notes does not matter, so they are applied after them.
        self.changes: list[PatientChange] = []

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
            elif self._keeps_changes:
                self.changes.append(item)
            else:
                self._pass_over(
                    PassedOver(f"from {item.source}", "a change of patients is not a note; ingest stores it")
                )
        for reason, count in self._unnamed.items():
            self._on_passing(f"{count:,} more: {reason}")

    def fail(self, cause: object) -> None:
        self.faults += 1
        self._on_fault(str(cause))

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


def annotate_to_show(
    notes: Sequence[Note], resources: "Resources", ledger: Ledger, allow_restricted: bool
) -> list[Document]:
    """As `annotate_each`, but a restricted note is given back as skipped, with no annotations, unless it is allowed."""
    return [
        Document(document.note, skipped="it is restricted, and --allow-restricted was not given")
        if document.note.confidentiality == "restricted" and not allow_restricted
        else document
        for document in annotate_each(notes, resources, ledger)
    ]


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
    # Their patients are erased.
    dropped: int = 0
    # These three are of the notes stored.
    other_language: int = 0
    empty: int = 0
    words: int = 0


def ingest_batches(
    batches: Iterable[Sequence[Note]], store: "Store", resources: "Resources", ledger: Ledger, *, overlap: bool = True
) -> Ingested:
    """Blocks. With `overlap`, the encoder reads one batch while the rules and the store work on another."""
    lanes, turn = 2 if overlap else 1, threading.Lock()

    # Threads that ran the rules at once would hand Python's lock back and forth at every array and row.
    @contextmanager
    def out_of_turn() -> Iterator[None]:
        turn.release()
        try:
            yield
        finally:
            turn.acquire()

    def in_turn(batch: Sequence[Note]) -> tuple[Ingested, list[str]]:
        if not store.has_one_writer:
            # While one batch waits for the database's server, the other may run its rules.
            return ingest_batch(batch, store, resources, turn)
        with turn:
            return ingest_batch(batch, store, replace(resources, while_encoding=out_of_turn), nullcontext())

    with ThreadPoolExecutor(lanes, thread_name_prefix="chartline-ingest") as pool:
        return share_out(batches, lambda batch: pool.submit(in_turn, batch), lanes, ledger)


def ingest_batch(
    batch: Sequence[Note], store: "Store", resources: "Resources", turn: AbstractContextManager[object]
) -> tuple[Ingested, list[str]]:
    """Blocks. One transaction, in `turn`; the model never runs on a stored note. Also gives each failure's cause."""
    failures: list[str] = []
    new = store.unseen(batch, resources.model.hash)
    documents = annotate_each(new, resources, Ledger(failures.append, failures.append))
    if _has_a_huge_note(new):
        _give_memory_back()
    with turn:
        store.save(documents)
    taken = set(map(id, new))
    passed = [note for note in batch if id(note) not in taken]
    dropped = len(store.of_erased_patients(passed)) if passed else 0
    counts = Ingested(stored=len(documents), already_stored=len(batch) - len(new) - dropped, dropped=dropped)
    for document in (d for d in documents if d.note.status != "retracted"):
        words = len(document.note.text.split())
        counts.words += words
        counts.empty += not words
        counts.other_language += document.skipped is not None
    return counts, failures


def _has_a_huge_note(notes: Iterable[Note]) -> bool:
    return any(len(note.text) > _HUGE_NOTE for note in notes)


def _give_memory_back() -> None:
    """The GNU C library keeps what the stages' arrays have freed, and Python cannot put the store's objects there."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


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
        if _has_a_huge_note(batch):
            claims.add("the memory for a huge note")
        while len(under_way) >= lanes or any(claims & held for held in under_way.values()):
            finish_some()
        under_way[start(batch)] = claims
    while under_way:
        finish_some()
    return total


def finish_ingest(store: "Store", resources: "Resources", ledger: Ledger) -> None:
    """Blocks. Applies the ledger's changes of patients, and annotates the notes that corrections have reassembled."""
    from chartline.stages.batches import batches

    for start in range(0, len(ledger.changes), _CHANGES_AT_ONCE):
        store.change_patients(ledger.changes[start : start + _CHANGES_AT_ONCE])
    for batch in batches(store.unannotated()):
        store.save(annotate_each(batch, resources, ledger))
