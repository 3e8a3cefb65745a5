"""What the streaming tests share: notes, a feed, and workers in threads."""

import json
import os
import random
import string
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from kafka import KafkaAdminClient, KafkaProducer
from kafka.admin import ConfigResource
from typer.testing import CliRunner

from chartline.cli.main import app
from chartline.records.document import Document
from chartline.records.errors import OutageError
from chartline.streaming.cluster import Cluster
from chartline.streaming.codec import decode
from chartline.streaming.dead_letters import DeadLetters
from chartline.streaming.messages import Incoming
from chartline.streaming.runner import WorkerOptions
from chartline.streaming.settings import StreamSettings
from chartline.streaming.topics import create_topics
from chartline.streaming.worker import Worker

MARKER = "zqxmarkerwort"
SOAK = os.environ.get("CHARTLINE_SOAK") == "true"
# In seconds. Only a failing test waits this long.
PATIENCE = 1800 if SOAK else 300


def note(note_id: str, text: str = f"She has had {MARKER} fever since 3/12/2024.", **fields) -> dict:
    return {"patient_id": "p1", "note_id": note_id, "created_at": "2024-06-15", "text": text} | fields


def incompressible(length: int) -> str:
    return f"{MARKER} " + "".join(random.Random(0).choices(string.ascii_letters + " " * 8, k=length))


def incoming(value: bytes | None, headers=None, offset: int = 0) -> Incoming:
    return Incoming("topic", 0, offset, 1_700_000_000_000, None, value, headers or {})


def eventually(condition, what: str, patience: float = PATIENCE):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)
    return result


def retry(action):
    """Repeat it while the broker, just after its start or a member's leaving, is not yet able."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return action()
        except OutageError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def chartline(*arguments, env=None) -> str:
    """Run a command in this process and give its standard output."""
    result = CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


class Stream:
    """A set of topics of its own on the shared broker."""

    def __init__(self, brokers: str, partitions: int = 2, **settings) -> None:
        self.settings = StreamSettings(brokers=brokers, topic_prefix=f"t{uuid.uuid4().hex[:8]}", **settings)
        self.names = self.settings.names
        self.env = {"CHARTLINE_BROKERS": brokers, "CHARTLINE_TOPIC_PREFIX": self.names.prefix}
        self.cluster = Cluster(self.settings)
        create_topics(self.settings, partitions)

    def close(self) -> None:
        self.cluster.close()
        with self.admin() as admin:
            admin.delete_topics([*self.names.topics, self.names.bookmarks])

    def admin(self) -> KafkaAdminClient:
        return KafkaAdminClient(bootstrap_servers=self.settings.brokers)

    def producer(self, **options) -> KafkaProducer:
        return KafkaProducer(bootstrap_servers=self.settings.brokers, max_request_size=2**23, **options)

    def feed(self, *values: bytes | dict, partition: int | None = None, **options) -> None:
        """Publish as a feed does that has nothing of ours, and gives no key."""
        with self.producer(**options) as producer:
            raw = [value if isinstance(value, bytes) else json.dumps(value).encode() for value in values]
            for future in [producer.send(self.names.notes, value, partition=partition) for value in raw]:
                future.get(60)

    def cap(self, topic: str, size: int) -> None:
        with self.admin() as admin:
            resource = ConfigResource("topic", topic, {"max.message.bytes": str(size)})
            admin.alter_configs([resource])
            setting = lambda: admin.describe_configs([resource])["topic"][topic]["max.message.bytes"]["value"]  # noqa: E731
            eventually(lambda: setting() == str(size), "the cap is set")

    def messages(self, topic: str) -> list[Incoming]:
        extents = self.cluster.extents(topic).items()
        return [message for partition, held in extents for message in self.cluster.read(topic, partition, held)]

    def count(self, topic: str) -> int:
        return sum(map(len, retry(lambda: self.cluster.extents(topic)).values()))

    def outputs(self, stage: str) -> list[Document]:
        return [decode(Document, message) for message in self.messages(self.names.output(stage))]

    def lag(self, stage: str) -> int:
        return sum(retry(lambda: self.cluster.lag(self.names.group(stage), self.names.input(stage))).values())

    def drain(self, *stages: str, patience: float = PATIENCE) -> None:
        for stage in stages:
            eventually(lambda stage=stage: self.lag(stage) == 0, f"{stage} has committed everything", patience)

    def letters(self) -> list:
        with DeadLetters(self.settings) as box:
            return list(box.letters())

    @contextmanager
    def worker(self, step, settings=None, **options) -> Iterator["WorkerThread"]:
        thread = WorkerThread(
            Worker(step, settings or self.settings, WorkerOptions(**{"session_seconds": 3} | options))
        )
        thread.start()
        try:
            yield thread
        finally:
            thread.worker.stop()
            thread.join(PATIENCE)
        assert not thread.is_alive()
        assert thread.error is None


class WorkerThread(threading.Thread):
    def __init__(self, worker: Worker) -> None:
        super().__init__(daemon=True)
        self.worker, self.status, self.error = worker, worker.status, None

    def run(self) -> None:
        try:
            self.worker.run()
        except Exception as error:
            self.error = error

    def metric(self, name: str) -> float:
        families = self.status.metrics.registry.collect()
        return sum(sample.value for family in families for sample in family.samples if sample.name == name)

    def take_error(self) -> str:
        self.join(PATIENCE)
        error, self.error = self.error, None
        return str(error)
