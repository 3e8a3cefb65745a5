"""Finds a message that kills its worker, as by exhausting its memory, and would do so again at every restart.

The first messages that a process takes from a partition are run one by one. Before each, a count is raised beside
the offset of a consumer group kept for this purpose; afterwards it is cleared. Only a death leaves it standing.
"""

from chartline.streaming.cluster import Cluster
from chartline.streaming.messages import Incoming


class CrashLedger:
    """Every method blocks, and raises OutageError if the broker is away."""

    def __init__(self, cluster: Cluster, group: str) -> None:
        self._cluster, self._group = cluster, f"{group}.attempts"
        self._last_counted: Incoming | None = None

    def deaths(self, message: Incoming) -> int | None:
        """How many workers died on this message; None if the count is taken by a later one, which must keep it."""
        if message is self._last_counted:
            # We have outlived our attempt, but an outage may have kept us from clearing it.
            return 0
        offset, remark = self._cluster.committed(self._group, message.topic).get(message.partition, (0, ""))
        count = int(remark) if remark.isdecimal() else 0
        if offset == message.offset:
            return count
        if count and offset > message.offset:
            return None
        return 0

    def write(self, message: Incoming, deaths: int) -> None:
        self._last_counted = message
        self._cluster.commit(self._group, message.topic, message.partition, message.offset, str(deaths))
