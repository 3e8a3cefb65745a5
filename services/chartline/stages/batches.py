"""Groups a stream of notes into batches that keep the model busy and memory flat."""

from collections.abc import Iterable, Iterator

from chartline.records.note import Note

_MOST_NOTES, _MOST_CHARACTERS = 64, 100_000


def batches(notes: Iterable[Note]) -> Iterator[list[Note]]:
    batch: list[Note] = []
    characters = 0
    for note in notes:
        batch.append(note)
        characters += len(note.text)
        if len(batch) >= _MOST_NOTES or characters >= _MOST_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
