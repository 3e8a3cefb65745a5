"""Groups a stream of notes into batches that keep the model busy and memory flat."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from chartline.records.note import Note

_MOST_NOTES, _MOST_CHARACTERS = 64, 100_000


def batches(notes: Iterable[Note]) -> Iterator[list[Note]]:
    """In order. A patient's notes stay together where they can, so that copied text is encoded, and merged, once."""
    batch: list[Note] = []
    for note in notes:
        batch.append(note)
        if _fullness(batch) >= 1:
            last_run = list(takewhile(lambda other: other.patient_id == batch[-1].patient_id, reversed(batch)))
            cut = len(batch) - len(last_run) if _fullness(last_run) < 0.5 else len(batch)
            yield batch[:cut]
            del batch[:cut]
    if batch:
        yield batch


def _fullness(notes: Sequence[Note]) -> float:
    return max(len(notes) / _MOST_NOTES, sum(len(note.text) for note in notes) / _MOST_CHARACTERS)
