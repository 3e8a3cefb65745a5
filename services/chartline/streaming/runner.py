"""What the two runners share. A runner takes batches from a group, has them processed, and then commits them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from chartline.streaming.bookmarks import bookmarked
from chartline.streaming.cluster import Cluster, ExpiredError
from chartline.streaming.messages import Incoming
from chartline.streaming.settings import StreamSettings
from chartline.streaming.status import Status, log


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkerOptions:
    runner: str = "kafka"
    batch_size: int = 32
    # How long a dead worker's partitions wait for another.
    session_seconds: float = 15
    skip_expired: bool = False
    metrics_host: str = "127.0.0.1"
    metrics_port: int = 0
    # The name under which it joins its group, where `chartline status` reads its versions.
    client_id: str = "chartline"


@dataclass(frozen=True, slots=True)
class Job:
    topic: str
    group: str
    process: Callable[[Sequence[Incoming]], None]
    settings: StreamSettings
    options: WorkerOptions
    cluster: Cluster
    status: Status

    def after_expired(self, partition: int, offset: int) -> int:
        """Where to go on from when an offset is no longer held. Raises ExpiredError if notes may be lost."""
        held = self.cluster.extents(self.topic)[partition]
        first = held.start
        if offset == 0 and first <= bookmarked(self.cluster, self.settings, self.group, partition) <= held.stop:
            # From the first that is held, not from the bookmark, which may be that of an earlier topic of this name.
            log.info("Kafka has forgotten the offset of partition %d: reading again from %d", partition, first)
            return first
        if not self.options.skip_expired:
            raise ExpiredError(self.topic, partition, offset)
        log.warning(
            "offset %d of %s, partition %d, has expired: going on from %d", offset, self.topic, partition, first
        )
        return first
