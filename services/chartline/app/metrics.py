"""Gives Prometheus the metrics of `serve` and `listen`, on a port of their own."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector, start_http_server

from chartline.formats.hl7v2.acknowledgement import Verdict
from chartline.records.errors import ChartlineError


@contextmanager
def serving_metrics(registry: CollectorRegistry, host: str, port: int) -> Iterator[None]:
    """Raises ChartlineError if the port cannot be had."""
    try:
        server, _ = start_http_server(port, host or "0.0.0.0", registry)
    except OSError as error:
        raise ChartlineError(f"cannot listen on {host}:{port} ({error.strerror}): change --metrics-port") from None
    with server:
        try:
            yield
        finally:
            server.shutdown()


class ListenerMetrics:
    """No label holds anything of a message."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._messages = Counter("chartline_mllp_messages_total", "Messages by answer.", ["code"], registry=registry)
        self._notes = Counter("chartline_mllp_notes_total", "Notes taken.", registry=registry)
        self._last = Gauge("chartline_mllp_last_message_timestamp_seconds", "When the last came.", registry=registry)

    def observe(self, verdict: Verdict) -> None:
        self._messages.labels(verdict.code).inc()
        self._notes.inc(verdict.notes)
        self._last.set_to_current_time()
