"""Messages that a stage gave up on: the record, and listing, replaying and dismissing them.

The topic is the only state. A replay or a dismissal appends a record that closes the letter.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

from chartline.records.errors import InputError
from chartline.streaming.cluster import Cluster, ExpiredError
from chartline.streaming.codec import decode, encode
from chartline.streaming.messages import RECEIVED_HEADER, Incoming, Outgoing, now
from chartline.streaming.sender import SIZE_SETTINGS, Sender
from chartline.streaming.settings import StreamSettings


@dataclass(frozen=True, slots=True, kw_only=True)
class DeadLetter:
    stage: str
    cause: str
    topic: str
    partition: int
    offset: int
    failed_at: int
    received_at: int
    state: str = "open"
    patient_id: str | None = field(default=None, repr=False)
    note_id: str | None = None
    source: str | None = None
    key: bytes | None = field(default=None, repr=False)
    value: bytes | None = field(default=None, repr=False)
    headers: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    @property
    def id(self) -> str:
        return f"{self.stage}-{self.partition}-{self.offset}"

    def without_original(self) -> Self:
        return replace(self, key=None, value=None, headers={})


def dead_letter(topic: str, stage: str, message: Incoming, ids: Mapping[str, str], cause: str) -> Outgoing:
    """If the original's bytes make it too large, it refers to them by their offset alone."""
    letter = DeadLetter(
        stage=stage,
        cause=cause,
        topic=message.topic,
        partition=message.partition,
        offset=message.offset,
        failed_at=now(),
        received_at=message.received_at,
        patient_id=ids.get("patient_id"),
        note_id=ids.get("note_id"),
        source=ids.get("source"),
        key=message.key,
        value=message.value or b"",
        headers=message.headers,
    )
    return replace(
        encode(topic, letter.id, letter), smaller=lambda: encode(topic, letter.id, letter.without_original())
    )


class DeadLetters:
    """Every method blocks, and raises OutageError if the broker is away."""

    def __init__(self, settings: StreamSettings) -> None:
        self._topic = settings.names.dead_letters
        self._cluster, self._sender = Cluster(settings), Sender(settings)

    def letters(self) -> Iterator[DeadLetter]:
        """Each letter once, however often it was delivered, with its present state. Later letters are left out."""
        extents = self._cluster.extents(self._topic)
        closed = {letter.id: letter.state for letter in self._records(extents) if letter.state != "open"}
        seen = set()
        for letter in self._records(extents):
            if letter.id not in seen:
                seen.add(letter.id)
                yield replace(letter, state=closed.get(letter.id, "open"))

    def original(self, letter: DeadLetter) -> Outgoing:
        """The message as it was, with its first stamp. Raises InputError if it is held by offset and has expired."""
        if letter.value is None:
            found = []
            with suppress(ExpiredError):
                found = list(
                    self._cluster.read(letter.topic, letter.partition, range(letter.offset, letter.offset + 1))
                )
            if not found:
                raise InputError(f"{letter.id}: the original has expired from {letter.topic}; send the note again")
            letter = replace(letter, key=found[0].key, value=found[0].value, headers=found[0].headers)
        stamp = {RECEIVED_HEADER: str(letter.received_at).encode()}
        return Outgoing(letter.topic, letter.key, letter.value, {**letter.headers, **stamp})

    def replay(self, letter: DeadLetter) -> None:
        """Give the original to its stage again. Raises InputError if it has expired or is too large."""
        if self._sender.send([self.original(letter)]) == [None]:
            raise InputError(f"{letter.id} is too large for the topic {letter.topic}: raise {SIZE_SETTINGS}")
        self._close(letter, "replayed")

    def dismiss(self, letter: DeadLetter) -> None:
        self._close(letter, "dismissed")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cluster.close()
        self._sender.close()

    def _close(self, letter: DeadLetter, state: str) -> None:
        self._sender.send([encode(self._topic, letter.id, replace(letter.without_original(), state=state))])

    def _records(self, extents: Mapping[int, range]) -> Iterator[DeadLetter]:
        for partition, offsets in extents.items():
            for message in self._cluster.read(self._topic, partition, offsets):
                # Something that another program wrote here must not hide the letters.
                with suppress(InputError):
                    yield decode(DeadLetter, message)
