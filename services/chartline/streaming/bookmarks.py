"""Keeps a copy of each group's offsets in a topic, since Kafka forgets those of a group that is idle for a week.

Without the copy, messages that were read and then deleted could not be told from messages that were deleted unread.
"""

import time
from contextlib import closing, suppress

from chartline.records.errors import ChartlineError
from chartline.streaming.cluster import Cluster
from chartline.streaming.messages import Outgoing
from chartline.streaming.sender import Sender
from chartline.streaming.settings import StreamSettings

_SECONDS_BETWEEN_COPIES = 60


class Bookmark:
    """One group's, for one thread. A copy that is missing or old can only make a worker stop, never skip."""

    def __init__(self, settings: StreamSettings, group: str, topic: str) -> None:
        self._settings, self._group, self._topic = settings, group, topic
        self._copied: dict[int, int] = {}
        self._due = 0.0

    def update(self, cluster: Cluster) -> None:
        """Blocks. Copies the offsets if they have moved, at most once a minute."""
        if time.monotonic() < self._due:
            return
        # It is tried again, and the worker's own checks report an outage.
        with suppress(ChartlineError):
            offsets = {each: offset for each, (offset, _) in cluster.committed(self._group, self._topic).items()}
            if offsets and offsets != self._copied and cluster.has_topic(self._settings.names.bookmarks):
                self._due = time.monotonic() + _SECONDS_BETWEEN_COPIES
                self._send(offsets)
                self._copied = offsets

    def _send(self, offsets: dict[int, int]) -> None:
        topic = self._settings.names.bookmarks
        with closing(Sender(self._settings)) as sender:
            sender.send([Outgoing(topic, _key(self._group, each), b"%d" % offsets[each], {}) for each in offsets])


def _key(group: str, partition: int) -> bytes:
    return f"{group}/{partition}".encode()


def bookmarked(cluster: Cluster, settings: StreamSettings, group: str, partition: int) -> int:
    """The offset that the group is known to have reached, or 0. Blocks; raises OutageError."""
    topic, offset = settings.names.bookmarks, 0
    for part, held in cluster.extents(topic).items() if cluster.has_topic(topic) else ():
        for message in cluster.read(topic, part, held):
            if message.key == _key(group, partition) and (message.value or b"").isdigit():
                offset = int(message.value or b"")
    return offset
