"""Every Prometheus metric of a worker. No label holds anything of a note or a patient."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 7200)


class Metrics:
    def __init__(self, stage: str) -> None:
        self.registry = registry = CollectorRegistry()
        self._stage = stage
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str) -> Counter:
            return Counter(f"chartline_{name}", meaning, ["stage"], registry=registry).labels(stage)

        def histogram(name: str, meaning: str) -> Histogram:
            return Histogram(f"chartline_{name}", meaning, ["stage"], registry=registry, buckets=_SECONDS).labels(stage)

        self.messages = counter("messages_total", "Messages finished, dead letters and redeliveries included.")
        self.dead_letters = counter("dead_letters_total", "Messages sent to the dead-letter topic.")
        self.vectors_dropped = counter("vectors_dropped_total", "Messages that fitted only without their vectors.")
        self.outage_retries = counter("outage_retries_total", "Attempts that failed because a server was away.")
        self.batch_seconds = histogram("batch_seconds", "The time from taking a batch to having its results sent.")
        self.note_age_seconds = histogram("note_age_seconds", "The time from a note's entry to the end of this stage.")
        self.ready = Gauge("chartline_ready", "1 while /readyz passes.", ["stage"], registry=registry).labels(stage)
        self._lag = Gauge(
            "chartline_lag_messages",
            "Messages after the group's committed offset. Every replica reports every partition.",
            ["stage", "partition"],
            registry=registry,
        )

    def set_lag(self, partition: int, messages: int) -> None:
        self._lag.labels(self._stage, str(partition)).set(messages)
