"""One stage as a member of its consumer group, with its probes and metrics."""

import threading
from collections.abc import Callable
from contextlib import closing, suppress

from chartline.records.errors import ChartlineError, describe
from chartline.streaming.bookmarks import Bookmark
from chartline.streaming.cluster import Cluster
from chartline.streaming.probes import serving_probes
from chartline.streaming.processor import Processor
from chartline.streaming.runner import Job, WorkerOptions
from chartline.streaming.settings import StreamSettings
from chartline.streaming.status import Status, Stopped, log
from chartline.streaming.steps import Step

_WATCH_SECONDS = 5


class Worker:
    def __init__(self, step: Step, settings: StreamSettings, options: WorkerOptions) -> None:
        self.status = Status(step.name)
        self._step, self._settings, self._options = step, settings, options
        self._topic, self._group = settings.names.input(step.name), settings.names.group(step.name)

    def run(self) -> None:
        """Blocks until `stop`. It waits out every outage; raises ChartlineError for what a person must mend."""
        settings, options, status = self._settings, self._options, self.status
        consume = _runner(options.runner)
        with (
            serving_probes(status, options.metrics_host, options.metrics_port) as port,
            Cluster(settings) as cluster,
            closing(Processor(self._step, settings, cluster, status)) as processor,
            suppress(Stopped),
        ):
            log.info("reading %s; probes and metrics on %s:%d", self._topic, options.metrics_host, port)
            try:
                status.retry("servers", lambda: self._check(cluster))
                threading.Thread(target=self._watch, name="chartline-watch", daemon=True).start()
                consume(Job(self._topic, self._group, processor.process, settings, options, cluster, status))
                if not status.is_waiting:
                    Bookmark(settings, self._group, self._topic).update(cluster)
            except Exception as error:
                # A traceback could quote a note.
                raise ChartlineError(describe(error)) from None
            finally:
                self.stop()
        log.info("stopped")

    def stop(self) -> None:
        """Finish and commit the batch in hand, then leave the group. Safe in a signal handler."""
        self.status.stopping.set()

    def _check(self, cluster: Cluster) -> None:
        for partition, messages in cluster.lag(self._group, self._topic).items():
            self.status.metrics.set_lag(partition, messages)
        self._step.check()

    def _watch(self) -> None:
        """Keeps readiness, lag and the bookmark true while the worker is idle, or busy with one long batch."""
        bookmark = Bookmark(self._settings, self._group, self._topic)
        with Cluster(self._settings) as cluster:
            while not self.status.stopping.wait(_WATCH_SECONDS):
                try:
                    self._check(cluster)
                    bookmark.update(cluster)
                except Exception as error:
                    self.status.report("servers", describe(error))
                else:
                    self.status.report("servers", None)


def _runner(name: str) -> Callable[[Job], None]:
    if name != "faust":
        from chartline.streaming import kafka_runner

        return kafka_runner.consume
    try:
        from chartline.streaming import faust_runner
    except ModuleNotFoundError:
        raise ChartlineError("--runner faust needs the extra `faust`: pip install '.[faust]'") from None
    return faust_runner.consume
