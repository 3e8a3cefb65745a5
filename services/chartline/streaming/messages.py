"""Kafka's messages, free of any client library."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

# The writer's schema, so that a reader from an earlier release can read the message.
SCHEMA_HEADER = "chartline.schema"
# The first stamp of a replayed message.
RECEIVED_HEADER = "chartline.received_at"
# Where Confluent's and Apicurio's serializers may put the id of a feed's schema.
CONFLUENT_HEADER = "__value_schema_id"
GLOBAL_ID_HEADER, CONTENT_ID_HEADER = "apicurio.value.globalId", "apicurio.value.contentId"
_KEPT_HEADERS = ("chartline.", CONFLUENT_HEADER, GLOBAL_ID_HEADER, CONTENT_ID_HEADER)


def now() -> int:
    """Microseconds since 1970."""
    return time.time_ns() // 1000


@dataclass(frozen=True, slots=True)
class Incoming:
    topic: str
    partition: int
    offset: int
    timestamp_ms: int
    key: bytes | None = field(repr=False)
    value: bytes | None = field(repr=False)
    headers: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    @property
    def received_at(self) -> int:
        """The stamp of a note that came without one. It is the same at each delivery.

        Adding the offset, as microseconds, orders the notes of one millisecond.
        """
        kept = self.headers.get(RECEIVED_HEADER, b"")
        return int(kept) if kept.isdigit() and len(kept) < 19 else max(self.timestamp_ms, 0) * 1000 + self.offset


@dataclass(frozen=True, slots=True)
class Outgoing:
    topic: str
    key: bytes | None = field(repr=False)
    value: bytes | None = field(repr=False)
    headers: Mapping[str, bytes] = field(repr=False)
    # Makes what is sent in its place if it is too large.
    smaller: Callable[[], "Outgoing"] | None = None


def from_record(record: Any, timestamp_ms: int) -> Incoming:
    """A message of either client library, which differ in the unit of their timestamps."""
    headers = {name: value for name, value in record.headers or () if name.startswith(_KEPT_HEADERS) and value}
    return Incoming(record.topic, record.partition, record.offset, timestamp_ms, record.key, record.value, headers)


def next_offsets(messages: Iterable[Incoming]) -> dict[int, int]:
    """For each partition, the offset to commit once these messages, which are in order, are done."""
    return {message.partition: message.offset + 1 for message in messages}
