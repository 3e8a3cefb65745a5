"""The default runner, on kafka-python: poll, process, produce, flush, commit."""

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

from kafka import KafkaConsumer, OffsetAndMetadata, errors
from kafka.structs import MemberState

from chartline.records.errors import OutageError
from chartline.streaming.cluster import READING
from chartline.streaming.connection import open_client, translated_errors
from chartline.streaming.messages import Incoming, from_record, next_offsets
from chartline.streaming.runner import Job

_POLL_MS = 500
_COMMIT_TIMEOUT_MS = 5000
# A member polls at least twice a second, whatever it is doing, so a rebalance need not wait long for one.
_REBALANCE_SECONDS = 60


def consume(job: Job) -> None:
    """Blocks until the worker is to stop and the batch in hand is committed. Raises Stopped or ChartlineError."""
    with ThreadPoolExecutor(1, thread_name_prefix="chartline-batch") as pool:
        member = _Member(job)
        try:
            while not job.status.stopping.is_set():
                if messages := member.poll():
                    member.stay_until(pool.submit(job.process, messages))
                    member.commit(next_offsets(messages))
        finally:
            # Ends a batch that is waiting out an outage, if we leave because of an error.
            job.status.stopping.set()
            member.leave()


class _Member:
    """A member of the consumer group. After trouble with the broker it joins anew, from the committed offsets."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._consumer: Any = None
        self._uncommitted: dict[int, int] = {}
        self._committed: dict[int, int] = {}
        self._last_stable = 0.0

    def poll(self, hold: bool = False) -> list[Incoming]:
        """With `hold`, only keep the membership alive."""
        status = self._job.status
        status.beat()
        try:
            with translated_errors(self._job.settings):
                messages = self._poll(hold)
        except OutageError as error:
            status.report("group", str(error))
            self.leave()
            status.stopping.wait(1)
            return []
        return messages

    def stay_until(self, batch: Future[None]) -> None:
        """Keep polling, but take nothing, until the batch is done. Raises what the batch raised."""
        wait([batch], timeout=1)
        while not batch.done():
            self.poll(hold=True)
        batch.result()

    def commit(self, offsets: dict[int, int]) -> None:
        """What cannot be committed now is tried again at the next poll. At worst it is delivered again."""
        self._uncommitted |= offsets
        if self._consumer is None or not self._uncommitted:
            return
        entries = {
            where: OffsetAndMetadata(self._uncommitted[where.partition], "", -1)
            for where in self._consumer.assignment()
            if where.partition in self._uncommitted
        }
        with suppress(OutageError), translated_errors(self._job.settings):
            self._consumer.commit(entries, timeout_ms=_COMMIT_TIMEOUT_MS)
            self._committed, self._uncommitted = self._committed | self._uncommitted, {}

    def leave(self) -> None:
        consumer, self._consumer = self._consumer, None
        if consumer is not None:
            with suppress(errors.KafkaError):
                consumer.close(autocommit=False, timeout_ms=_COMMIT_TIMEOUT_MS)

    def _poll(self, hold: bool) -> list[Incoming]:
        consumer = self._consumer or self._join()
        (consumer.pause if hold else consumer.resume)(*consumer.assignment())
        fetched = self._fetch()
        if consumer.group_metadata().state == MemberState.STABLE:
            self._last_stable = time.monotonic()
            self._job.status.report("group", None)
            self.commit({})
        elif time.monotonic() - self._last_stable > 2 * _REBALANCE_SECONDS:
            raise OutageError(f"the consumer group {self._job.group} cannot be joined")
        if not hold:
            if not fetched:
                self._pass_markers()
            return [from_record(record, record.timestamp) for records in fetched.values() for record in records]
        # A partition that came in a rebalance was not paused yet.
        for where, records in fetched.items():
            consumer.seek(where, records[0].offset)
        return []

    def _pass_markers(self) -> None:
        """A feed's transaction ends with a marker, which takes an offset and would stand as lag for ever."""
        for where in self._consumer.assignment():
            committed = self._committed.get(where.partition, 0)
            if committed < (self._consumer.highwater(where) or 0):
                with suppress(errors.NoOffsetForPartitionError):
                    if (position := self._consumer.position(where, _POLL_MS) or 0) > committed:
                        self._uncommitted[where.partition] = position

    def _fetch(self) -> dict[Any, list[Any]]:
        try:
            return dict(self._consumer.poll(_POLL_MS))
        except errors.NoOffsetForPartitionError as error:
            # From 0, not from the earliest offset that is left: a group's own offsets expire too.
            for where in error.args[0]:
                self._consumer.seek(where, 0)
        except errors.OffsetOutOfRangeError as error:
            for where, offset in error.args[0].items():
                first = self._job.after_expired(where.partition, offset)
                self._consumer.seek(where, first)
                self._uncommitted[where.partition] = first
        return {}

    def _join(self) -> Any:
        job, session_ms = self._job, int(self._job.options.session_seconds * 1000)
        self._consumer = open_client(
            KafkaConsumer,
            job.settings,
            client_id=job.options.client_id,
            group_id=job.group,
            max_poll_records=job.options.batch_size,
            fetch_max_bytes=job.settings.max_message_bytes,
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=min(3000, session_ms // 4),
            max_poll_interval_ms=_REBALANCE_SECONDS * 1000,
            metadata_max_age_ms=60_000,
            metrics_enabled=False,
            **READING,
        )
        self._consumer.subscribe([job.topic])
        self._last_stable = time.monotonic()
        return self._consumer
