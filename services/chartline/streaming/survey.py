"""Looks at the stream from outside its groups: who works on each stage, how far they are, and where notes wait."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version

from kafka import TopicPartition

from chartline.records.document import Document
from chartline.records.errors import InputError
from chartline.records.note import Note
from chartline.records.patient_change import PatientChange
from chartline.stages.pipeline import STAGE_NAMES
from chartline.streaming.bookmarks import bookmarked
from chartline.streaming.cluster import Cluster
from chartline.streaming.codec import decode_feed, decode_for_stage
from chartline.streaming.dead_letters import DeadLetter
from chartline.streaming.messages import Incoming
from chartline.streaming.registry import registry_of
from chartline.streaming.settings import StreamSettings

_CLIENT_ID = re.compile(r"chartline_(?P<version>[^_]+)_(?P<bundle>[0-9a-f]*)")


def client_id(bundle: str) -> str:
    """The broker lists a group's members by this, so it tells their versions with no other channel."""
    return f"chartline_{version('chartline')}_{bundle}"


@dataclass(frozen=True, slots=True)
class Member:
    # Both are empty for a consumer that does not say. `timeline` has no bundle.
    version: str
    bundle: str


@dataclass(frozen=True, slots=True)
class Progress:
    """For each partition of a stage's topic, the offsets that it has finished and those that wait."""

    done: Mapping[int, range]
    waiting: Mapping[int, range]
    # How many messages were deleted before the stage read them.
    expired: int

    @property
    def lag(self) -> int:
        return sum(map(len, self.waiting.values()))

    @property
    def position(self) -> int:
        return sum(offsets.stop for offsets in self.done.values())


class Survey(Cluster):
    """Every method that asks the broker blocks, and raises OutageError if it is away."""

    def __init__(self, settings: StreamSettings) -> None:
        super().__init__(settings)
        self.settings, self._names, self._registry = settings, settings.names, registry_of(settings)

    def brokers(self) -> int:
        with self._admin.use() as admin:
            return len(admin.describe_cluster()["brokers"])

    def members(self, stage: str) -> list[Member]:
        group = self._names.group(stage)
        with self._admin.use() as admin:
            members = admin.describe_groups([group])[group]["members"]
        named = (_CLIENT_ID.fullmatch(member["client_id"]) for member in members)
        return [Member(name["version"], name["bundle"]) if name else Member("", "") for name in named]

    def progress(self, stage: str) -> Progress:
        # In this order, a message that is not among those waiting has its result in the next topic.
        committed = self.committed(self._names.group(stage), self._names.input(stage))
        done, waiting, expired = {}, {}, 0
        for partition, held in self.extents(self._names.input(stage)).items():
            offset = committed.get(partition, (0, ""))[0]
            if partition not in committed and held.start:
                offset = min(held.start, bookmarked(self, self.settings, self._names.group(stage), partition))
            border = min(max(offset, held.start), held.stop)
            done[partition], waiting[partition] = range(held.start, border), range(border, held.stop)
            expired += max(0, held.start - offset)
        return Progress(done, waiting, expired)

    def messages(self, stage: str, stretches: Mapping[int, range]) -> Iterator[Incoming]:
        for partition, offsets in stretches.items():
            yield from self.read(self._names.input(stage), partition, offsets)

    def since(self, stage: str, stretches: Mapping[int, range], timestamp_ms: int) -> dict[int, range]:
        """The parts of these stretches that the broker took at that time or later."""
        asked = {TopicPartition(self._names.input(stage), each): timestamp_ms for each in stretches if stretches[each]}
        with self._admin.use() as admin:
            found = admin.list_partition_offsets(asked) if asked else {}
        return {
            where.partition: range(max(first.offset, stretches[where.partition].start), stretches[where.partition].stop)
            for where, first in found.items()
            if first is not None and first.offset >= 0
        }

    def records_in(self, stage: str, message: Incoming) -> list[Note | PatientChange] | None:
        """None for a message that the stage cannot read either."""
        try:
            if stage != STAGE_NAMES[0]:
                record = decode_for_stage(message)
                return [record.note if isinstance(record, Document) else record]
            items = decode_feed(message, self._registry, self.settings.day_first)
        except InputError:
            return None
        return [item for item in items if isinstance(item, Note | PatientChange)]

    def notes_in(self, stage: str, message: Incoming) -> list[Note]:
        return [record for record in self.records_in(stage, message) or () if isinstance(record, Note)]

    def records_of(self, letter: DeadLetter) -> list[Note | PatientChange]:
        """Empty if it cannot be read, or was too large to keep."""
        original = Incoming(letter.topic, letter.partition, letter.offset, 0, letter.key, letter.value, letter.headers)
        return self.records_in(letter.stage, original) or []
