"""The way into the stream, for `chartline publish` and the listeners."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from chartline.records.errors import InputError
from chartline.records.note import Note
from chartline.streaming.codec import encode
from chartline.streaming.messages import now
from chartline.streaming.sender import SIZE_SETTINGS, Sender
from chartline.streaming.settings import StreamSettings


class NotePublisher:
    """Connects when it is first used, and again after an outage. Threads may share it."""

    def __init__(self, settings: StreamSettings) -> None:
        self._topic = settings.names.notes
        self._sender = Sender(settings)
        self._last_stamp = 0
        self._stamping = threading.Lock()

    def publish(self, note: Note) -> None:
        """Blocks until the broker has the note. Raises InputError if it is too large, or OutageError."""
        for refusal in self.publish_all([note]):
            raise refusal

    def publish_all(self, notes: Sequence[Note]) -> list[InputError]:
        """Blocks until the broker has the notes, and returns an error for each that is too large.

        Raises OutageError, after which sending them all again is safe.
        """
        taken = self._sender.send([encode(self._topic, note.patient_id, self._stamped(note)) for note in notes])
        return [
            InputError(f"note {note.note_id} is too large for the topic {self._topic}: raise {SIZE_SETTINGS}")
            for note, message in zip(notes, taken, strict=True)
            if message is None
        ]

    def close(self) -> None:
        self._sender.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _stamped(self, note: Note) -> Note:
        if note.received_at is not None:
            return note
        with self._stamping:
            self._last_stamp = max(now(), self._last_stamp + 1)
            return replace(note, received_at=self._last_stamp)
