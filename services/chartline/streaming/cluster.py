"""Asks the broker about topics and groups, and reads stretches of a topic outside any group.

Every method blocks, and raises OutageError if the broker is away.
"""

import time
from collections.abc import Iterator
from typing import Any, Self

from kafka import IsolationLevel, KafkaAdminClient, KafkaConsumer, OffsetAndMetadata, OffsetSpec, TopicPartition, errors

from chartline.records.errors import ChartlineError, OutageError
from chartline.streaming.connection import REQUEST_TIMEOUT_MS, Connection
from chartline.streaming.messages import Incoming, from_record
from chartline.streaming.sender import missing_topic
from chartline.streaming.settings import StreamSettings

# How every consumer of ours reads. A missing offset is an error, since moving on would hide lost notes.
READING = {"auto_offset_reset": "none", "enable_auto_commit": False, "isolation_level": "read_committed"}


class ExpiredError(ChartlineError):
    def __init__(self, topic: str, partition: int, offset: int) -> None:
        super().__init__(
            f"offset {offset} of {topic}, partition {partition}, has expired, so notes may have been deleted unread: "
            "have the feed send them again, then start this worker once with --skip-expired"
        )


class Cluster:
    def __init__(self, settings: StreamSettings) -> None:
        self._admin = Connection(KafkaAdminClient, settings)
        self._reader = Connection(KafkaConsumer, settings, **READING)

    def has_topic(self, topic: str) -> bool:
        with self._admin.use() as admin:
            return topic in admin.list_topics()

    def extents(self, topic: str) -> dict[int, range]:
        """The offsets that each partition holds."""
        with self._admin.use() as admin:
            described = admin.describe_topics([topic])[0]
            if described["error_code"] == errors.UnknownTopicOrPartitionError.errno:
                raise missing_topic(topic)
            if described["error_code"]:
                raise errors.for_code(described["error_code"])(topic)
            partitions = [TopicPartition(topic, each["partition_index"]) for each in described["partitions"]]
            first, last = (
                admin.list_partition_offsets(dict.fromkeys(partitions, spec), IsolationLevel.READ_COMMITTED)
                for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
            )
        return {each.partition: range(first[each].offset, last[each].offset) for each in sorted(partitions)}

    def committed(self, group: str, topic: str) -> dict[int, tuple[int, str]]:
        """A group's offset, and the remark beside it, for each partition that has one."""
        with self._admin.use() as admin:
            offsets = admin.list_group_offsets(group)[group]
        return {
            where.partition: (entry.offset, entry.metadata)
            for where, entry in offsets.items()
            if where.topic == topic and entry.offset >= 0
        }

    def commit(self, group: str, topic: str, partition: int, offset: int, remark: str = "") -> None:
        """Set the offset of a group that has no members."""
        entry = {TopicPartition(topic, partition): OffsetAndMetadata(offset, remark, -1)}
        with self._admin.use() as admin:
            for error in admin.alter_group_offsets(group, entry).values():
                if error is not errors.NoError:
                    raise error(group)

    def lag(self, group: str, topic: str) -> dict[int, int]:
        committed = {partition: offset for partition, (offset, _) in self.committed(group, topic).items()}
        extents = self.extents(topic).items()
        return {partition: held.stop - max(held.start, committed.get(partition, 0)) for partition, held in extents}

    def read(self, topic: str, partition: int, offsets: range) -> Iterator[Incoming]:
        """Raises ExpiredError if the first offset is no longer held."""
        position = offsets.start
        while position < offsets.stop:
            records, position = self._fetch(TopicPartition(topic, partition), position)
            yield from (from_record(record, record.timestamp) for record in records if record.offset < offsets.stop)

    def next_record(self, topic: str, partition: int, offsets: range) -> int:
        """The first of these offsets that holds a message and not a transaction's marker; else their end."""
        return next((message.offset for message in self.read(topic, partition, offsets)), offsets.stop)

    def close(self) -> None:
        self._admin.close()
        self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _fetch(self, where: Any, offset: int) -> tuple[list[Any], int]:
        with self._reader.use() as consumer:
            if consumer.assignment() != {where} or consumer.position(where, REQUEST_TIMEOUT_MS) != offset:
                consumer.assign([where])
                consumer.seek(where, offset)
            deadline = time.monotonic() + REQUEST_TIMEOUT_MS / 1000
            while time.monotonic() < deadline:
                try:
                    records = consumer.poll(200).get(where, [])
                except errors.OffsetOutOfRangeError:
                    raise ExpiredError(where.topic, where.partition, offset) from None
                # The markers of a feed's transactions take offsets but are not records.
                if (position := consumer.position(where, REQUEST_TIMEOUT_MS) or 0) > offset:
                    return records, position
            raise OutageError(f"Kafka does not give offset {offset} of {where.topic}, partition {where.partition}")
