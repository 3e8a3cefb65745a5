"""The way into the stream, for `chartline publish` and the listeners."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from chartline.records.errors import InputError
from chartline.records.note import Note
from chartline.records.patient_change import PatientChange
from chartline.streaming.codec import encode, patient_of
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

    def publish(self, record: Note | PatientChange) -> None:
        """Blocks until the broker has it. Raises InputError if it is too large, or OutageError."""
        for refusal in self.publish_all([record]):
            raise refusal

    def publish_all(self, records: Sequence[Note | PatientChange]) -> list[InputError]:
        """Blocks until the broker has them, and returns an error for each that is too large.

        Raises OutageError, after which sending them all again is safe.
        """
        taken = self._sender.send([encode(self._topic, patient_of(each), self._stamped(each)) for each in records])
        return [
            InputError(f"{_named(record)} is too large for the topic {self._topic}: raise {SIZE_SETTINGS}")
            for record, message in zip(records, taken, strict=True)
            if message is None
        ]

    def close(self) -> None:
        self._sender.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _stamped(self, record: Note | PatientChange) -> Note | PatientChange:
        if record.received_at is not None:
            return record
        with self._stamping:
            self._last_stamp = max(now(), self._last_stamp + 1)
            return replace(record, received_at=self._last_stamp)


def _named(record: Note | PatientChange) -> str:
    return f"note {record.note_id}" if isinstance(record, Note) else f"a {record.kind}"
