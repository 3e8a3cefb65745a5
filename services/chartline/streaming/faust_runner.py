"""Runs a stage as a faust-streaming agent.

Faust's acknowledgements lose messages: `take` gives them in a `finally`, also after a failure, and messages that
it skips in a rebalance get them too. So they are turned off. The agent commits what it has processed, and reads
for itself any offsets that Faust passed over. Results go out through the same sender as with the other runner.
"""

import asyncio
import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import faust
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import IllegalStateError, KafkaError
from faust.transport.drivers import aiokafka as driver

from chartline.records.errors import OutageError
from chartline.streaming.cluster import READING, ExpiredError
from chartline.streaming.connection import REQUEST_TIMEOUT_MS
from chartline.streaming.messages import Incoming, from_record
from chartline.streaming.runner import Job

_TURN_SECONDS, _TURNS_BETWEEN_SWEEPS = 0.2, 25
_COMMIT_SECONDS, _STOP_SECONDS = 5, 15

# Faust names a class's log after its module, so our subclasses log under this one.
for _library in ("faust", "mode", "aiokafka", __name__):
    # Their logs can show messages' values. What they fail at comes to us as an exception.
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)


def consume(job: Job) -> None:
    """Blocks until the worker is to stop and the batch in hand is committed. Raises Stopped or ChartlineError."""
    with tempfile.TemporaryDirectory(prefix="chartline-faust-") as folder:
        job.status.retry("group", lambda: asyncio.run(_Agent(job).run(folder)))


class _Progress:
    """For each partition, the offset before which every message is done."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._done: dict[int, int] = {}
        self._settled: dict[int, int] = {}

    def uncommitted(self) -> dict[int, int]:
        return dict(self._done.copy().items() - self._settled.items())

    def settle(self, offsets: dict[int, int]) -> None:
        self._settled |= offsets

    def check_start(self) -> None:
        """Faust would move on from an expired offset without a word."""
        for partition, held in self._job.cluster.extents(self._job.topic).items():
            if not held.start <= (offset := self._committed(partition)) <= held.stop:
                self._advance(partition, self._job.after_expired(partition, offset))

    def pass_markers(self, partitions: set[int]) -> None:
        """A feed's transaction ends with a marker, which takes an offset and would stand as lag for ever."""
        cluster, topic = self._job.cluster, self._job.topic
        with suppress(OutageError, ExpiredError):
            for partition, held in cluster.extents(topic).items():
                if partition in partitions and (done := self._done.get(partition, held.stop)) < held.stop:
                    self._advance(partition, cluster.next_record(topic, partition, range(done, held.stop)))

    def process(self, messages: Sequence[Incoming]) -> None:
        whole = self._job.status.retry("batch", lambda: list(self._without_gaps(messages)))
        self._job.process(whole)
        for message in whole:
            self._advance(message.partition, message.offset + 1)

    def _without_gaps(self, messages: Sequence[Incoming]) -> Iterator[Incoming]:
        expected = dict(self._done)
        for message in messages:
            partition, first = message.partition, expected.get(message.partition, 0)
            if first < message.offset:
                yield from self._read(partition, max(first, self._committed(partition)), message.offset)
            expected[partition] = max(first, message.offset + 1)
            yield message

    def _read(self, partition: int, first: int, end: int) -> list[Incoming]:
        read = partial(self._job.cluster.read, self._job.topic, partition)
        try:
            return list(read(range(first, end)))
        except ExpiredError:
            return list(read(range(self._job.after_expired(partition, first), end)))

    def _committed(self, partition: int) -> int:
        return self._job.cluster.committed(self._job.group, self._job.topic).get(partition, (0, ""))[0]

    def _advance(self, partition: int, offset: int) -> None:
        self._done[partition] = max(offset, self._done.get(partition, 0))


class _Agent:
    """One life of a Faust app. If Faust crashes, as it does on some outages, another is started."""

    def __init__(self, job: Job) -> None:
        self._job, self._progress = job, _Progress(job)
        self._busy = asyncio.Lock()
        self._failure: BaseException | None = None
        self._ending = False

    async def run(self, folder: str) -> None:
        job, status = self._job, self._job.status
        await asyncio.to_thread(self._progress.check_start)
        app = _app(job, folder)
        topic = app.topic(job.topic, key_serializer="raw", value_serializer="raw", acks=False, allow_empty=True)
        app.agent(topic, name=job.group)(self._work)
        starting = asyncio.create_task(app.start())
        turns = 0
        try:
            while not (status.stopping.is_set() or self._failure):
                status.beat()
                if reason := app.crash_reason or (starting.done() and starting.exception()):
                    raise OutageError(f"Faust lost Kafka at {job.settings.brokers} ({type(reason).__name__})")
                if starting.done():
                    status.report("group", None)
                    await self._commit(app)
                    if (turns := turns + 1) % _TURNS_BETWEEN_SWEEPS == 0 and not self._busy.locked():
                        async with self._busy:
                            await asyncio.to_thread(self._progress.pass_markers, _owned(app))
                await asyncio.sleep(_TURN_SECONDS)
        finally:
            self._ending = True
            async with self._busy:
                await self._commit(app)
            starting.cancel()
            with suppress(Exception):
                await asyncio.wait_for(app.stop(), _STOP_SECONDS)
        if self._failure:
            raise self._failure

    async def _work(self, stream: Any) -> None:
        async for events in stream.take_events(self._job.options.batch_size, within=_TURN_SECONDS):
            messages = [from_record(event.message, round(event.message.timestamp * 1000)) for event in events]
            async with self._busy:
                if not (self._ending or self._failure):
                    self._failure = await asyncio.to_thread(self._processed, messages)

    def _processed(self, messages: Sequence[Incoming]) -> BaseException | None:
        """Faust would log an agent's exception and start the agent again, on the next batch."""
        try:
            self._progress.process(messages)
        except BaseException as error:
            return error
        return None

    async def _commit(self, app: Any) -> None:
        """What cannot be committed now is tried again at the next turn. At worst it is delivered again."""
        offsets, thread = self._progress.uncommitted(), app.consumer._thread
        if not offsets or thread._consumer is None or app.rebalancing:
            return
        owned = _owned(app) & offsets.keys()
        entries = {TopicPartition(self._job.topic, partition): offsets[partition] for partition in owned}
        with suppress(KafkaError, IllegalStateError, TimeoutError, RuntimeError):
            if entries:
                committing = asyncio.run_coroutine_threadsafe(thread._consumer.commit(entries), thread.thread_loop)
                await asyncio.wait_for(asyncio.wrap_future(committing), _COMMIT_SECONDS)
            self._progress.settle(offsets)


def _owned(app: Any) -> set[int]:
    return {where.partition for where in app.consumer.assignment()}


class _AwaitedTokens(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, source: Any) -> None:
        self._source = source

    async def token(self) -> Any:
        return await asyncio.to_thread(self._source.token)

    def extensions(self) -> Any:
        return self._source.extensions()


def _connection(job: Job) -> dict[str, Any]:
    arguments = job.settings.connection()
    if source := arguments.get("sasl_oauth_token_provider"):
        arguments["sasl_oauth_token_provider"] = _AwaitedTokens(source)
    return arguments


def _app(job: Job, folder: str) -> Any:
    session_ms = int(job.options.session_seconds * 1000)

    class ConsumerThread(driver.AIOKafkaConsumerThread):
        """Faust's own settings cannot leave out a feed's aborted transactions."""

        def _create_worker_consumer(self, transport: Any) -> Any:
            return AIOKafkaConsumer(
                client_id=job.options.client_id,
                group_id=job.group,
                max_poll_records=job.options.batch_size,
                fetch_max_bytes=job.settings.max_message_bytes,
                session_timeout_ms=session_ms,
                heartbeat_interval_ms=min(3000, session_ms // 4),
                request_timeout_ms=REQUEST_TIMEOUT_MS + session_ms,
                # Faust stops fetching while its buffer is full, which may last as long as an outage.
                max_poll_interval_ms=2**31 - 1,
                rebalance_timeout_ms=REQUEST_TIMEOUT_MS,
                retry_backoff_ms=250,
                **_connection(job),
                **READING | {"auto_offset_reset": "earliest"},
            )

    class Consumer(driver.Consumer):
        def _new_consumer_thread(self) -> Any:
            return ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    class Boot(faust.App.BootStrategy):  # type: ignore[misc, valid-type]
        enable_kafka_producer = False

    class App(faust.App):
        BootStrategy = Boot

    app: Any = App(
        job.group,
        broker=[f"kafka://{address}" for address in job.settings.brokers.split(",")],
        datadir=folder,
        web_enabled=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        stream_wait_empty=False,
        stream_buffer_maxsize=2 * job.options.batch_size,
        loop=asyncio.get_running_loop(),
    )
    app.finalize()
    app.transport.Consumer = Consumer
    return app
