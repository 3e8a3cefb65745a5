"""The server's Prometheus metrics. A route is labelled by its name, since a path holds a patient's id."""

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._requests = Counter(
            "chartline_http_requests_total", "Requests answered.", ["route", "status"], registry=self.registry
        )
        self._seconds = Histogram(
            "chartline_http_request_seconds", "The time until an answer began.", ["route"], registry=self.registry
        )

    def observe(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, str(status)).inc()
        self._seconds.labels(route).observe(seconds)
