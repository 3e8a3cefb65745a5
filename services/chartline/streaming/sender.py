"""Sends messages and waits until every in-sync replica has them."""

import zlib
from collections.abc import Sequence
from typing import Any

from kafka import KafkaProducer, errors

from chartline.records.errors import OutageError
from chartline.streaming.connection import REQUEST_TIMEOUT_MS, Connection
from chartline.streaming.messages import Outgoing
from chartline.streaming.settings import StreamSettings

SIZE_SETTINGS = "the topic's max.message.bytes and CHARTLINE_MAX_MESSAGE_BYTES"

_DELIVERY_TIMEOUT_MS = REQUEST_TIMEOUT_MS + 5000
# What is sent together travels together, so the next stage gets one batch and commits once. The client splits a
# batch that the broker refuses for its size.
_BATCH_BYTES, _LINGER_MS = 1024 * 1024, 5
_TOO_LARGE = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)
_WRITING = {
    "acks": "all",
    # Duplicates do no harm, and a refused message would break an idempotent producer's sequence.
    "enable_idempotence": False,
    "max_in_flight_requests_per_connection": 1,
    "delivery_timeout_ms": _DELIVERY_TIMEOUT_MS,
    "max_block_ms": 5000,
    "metrics_enabled": False,
}


def missing_topic(topic: str) -> OutageError:
    return OutageError(f"the topic {topic} does not exist: run `chartline topics create`")


class Sender:
    def __init__(self, settings: StreamSettings) -> None:
        self._most_bytes = settings.max_message_bytes
        batching = {"batch_size": min(_BATCH_BYTES, self._most_bytes), "linger_ms": _LINGER_MS}
        self._plain = Connection(KafkaProducer, settings, **_WRITING, **batching, max_request_size=self._most_bytes)
        # The client would hold a message against its limit before compressing it. The broker does so afterwards.
        self._compressing = Connection(
            KafkaProducer, settings, **_WRITING, max_request_size=2**31 - 1, compression_type="gzip"
        )

    def send(self, messages: Sequence[Outgoing]) -> list[Outgoing | None]:
        """For each message, what the broker took: itself, a smaller stand-in, or None if all were too large.

        The smallest form is compressed if it does not fit otherwise.
        Blocks. Raises OutageError, after which some of the messages may have arrived.
        """
        taken: list[Outgoing | None] = [None] * len(messages)
        waiting = dict(enumerate(messages))
        refused: dict[int, Outgoing] = {}
        with self._plain.use() as producer:
            while waiting:
                futures = {index: _submit(producer, message) for index, message in waiting.items()}
                for index, future in futures.items():
                    message = waiting.pop(index)
                    if _fitted(future):
                        taken[index] = message
                    elif message.smaller is not None:
                        waiting[index] = message.smaller()
                    else:
                        refused[index] = message
        for index, message in refused.items():
            if _compressed_size(message) <= self._most_bytes:
                with self._compressing.use() as producer:
                    taken[index] = message if _fitted(_submit(producer, message)) else None
        return taken

    def close(self) -> None:
        self._plain.close()
        self._compressing.close()


def _compressed_size(message: Outgoing) -> int:
    return len(zlib.compress(b"".join([message.key or b"", message.value or b"", *message.headers.values()])))


def _submit(producer: Any, message: Outgoing) -> Any:
    try:
        return producer.send(message.topic, message.value or b"", message.key, list(message.headers.items()))
    except _TOO_LARGE:
        return None
    except errors.KafkaTimeoutError:
        raise OutageError(
            f"Kafka does not answer, or has no topic {message.topic} (`chartline topics create` makes it)"
        ) from None


def _fitted(future: Any) -> bool:
    # A refusal for size shows only here, on the message's own future.
    try:
        return future is not None and future.get(_DELIVERY_TIMEOUT_MS / 1000 + 5) is not None
    except _TOO_LARGE:
        return False
