"""Sends messages and waits until every in-sync replica has them."""

from collections.abc import Sequence
from typing import Any

from kafka import KafkaProducer, errors

from chartline.records.errors import OutageError
from chartline.streaming.connection import REQUEST_TIMEOUT_MS, Connection
from chartline.streaming.messages import Outgoing
from chartline.streaming.settings import StreamSettings

SIZE_SETTINGS = "the topic's max.message.bytes and CHARTLINE_MAX_MESSAGE_BYTES"

_DELIVERY_TIMEOUT_MS = REQUEST_TIMEOUT_MS + 5000
_TOO_LARGE = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)


def missing_topic(topic: str) -> OutageError:
    return OutageError(f"the topic {topic} does not exist: run `chartline topics create`")


class Sender:
    def __init__(self, settings: StreamSettings) -> None:
        self._producer = Connection(
            KafkaProducer,
            settings,
            acks="all",
            # Duplicates do no harm, and a refused message would break an idempotent producer's sequence.
            enable_idempotence=False,
            max_in_flight_requests_per_connection=1,
            max_request_size=settings.max_message_bytes,
            delivery_timeout_ms=_DELIVERY_TIMEOUT_MS,
            max_block_ms=5000,
            metrics_enabled=False,
        )

    def send(self, messages: Sequence[Outgoing]) -> list[Outgoing | None]:
        """For each message, what the broker took: itself, a smaller stand-in, or None if all were too large.

        Blocks. Raises OutageError, after which some of the messages may have arrived.
        """
        taken: list[Outgoing | None] = [None] * len(messages)
        waiting = dict(enumerate(messages))
        with self._producer.use() as producer:
            while waiting:
                futures = {index: _submit(producer, message) for index, message in waiting.items()}
                for index, future in futures.items():
                    message = waiting.pop(index)
                    if _fitted(future):
                        taken[index] = message
                    elif message.smaller is not None:
                        waiting[index] = message.smaller()
        return taken

    def close(self) -> None:
        self._producer.close()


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
