"""What a worker's threads share: whether it is to stop, what it is waiting for, and how it waits."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from chartline.records.errors import OutageError
from chartline.streaming.metrics import Metrics

log = logging.getLogger("chartline.worker")
Result = TypeVar("Result")

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 10.0
# The consuming loop turns every second or so, even through a slow batch or an outage.
_STALLED_SECONDS = 300


class Stopped(BaseException):
    """Ends a wait because the worker is to stop. What was in hand is not committed, so it comes again."""


class Status:
    def __init__(self, stage: str) -> None:
        self.metrics = Metrics(stage)
        self.stopping = threading.Event()
        self._problems = {"group": "joining the consumer group"}
        self._last_beat = time.monotonic()
        self.metrics.ready.set_function(lambda: not self.problems)

    @property
    def alive(self) -> bool:
        return time.monotonic() - self._last_beat < _STALLED_SECONDS

    @property
    def problems(self) -> list[str]:
        """Why the worker is not ready."""
        return ["stopping"] if self.stopping.is_set() else sorted(set(self._problems.copy().values()))

    @property
    def is_waiting(self) -> bool:
        """Whether a server was away when it was last asked."""
        return bool(self._problems)

    def beat(self) -> None:
        self._last_beat = time.monotonic()

    def report(self, subject: str, problem: str | None) -> None:
        """Set or clear a problem. Only changes are logged."""
        before = self.problems
        if problem is None:
            self._problems.pop(subject, None)
            if before and not self.problems:
                log.info("ready")
        else:
            self._problems[subject] = problem
            if problem not in before:
                log.warning("waiting: %s", problem)

    def retry(self, subject: str, attempt: Callable[[], Result]) -> Result:
        """Repeat `attempt`, with back-off, for as long as it raises OutageError. Raises Stopped."""
        seconds = _FIRST_PAUSE_SECONDS
        while True:
            try:
                result = attempt()
            except OutageError as error:
                self.report(subject, str(error))
                self.metrics.outage_retries.inc()
            else:
                self.report(subject, None)
                return result
            self.pause(seconds)
            seconds = min(2 * seconds, _LONGEST_PAUSE_SECONDS)

    def pause(self, seconds: float) -> None:
        self.beat()
        if self.stopping.wait(seconds):
            raise Stopped
