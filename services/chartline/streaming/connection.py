"""Opens kafka-python's clients, and turns their errors into ours."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kafka import errors
from kafka.net.compat import KafkaNetClient

from chartline.records.errors import ChartlineError, OutageError
from chartline.streaming.settings import StreamSettings

REQUEST_TIMEOUT_MS = 20_000

_BOOTSTRAP_TIMEOUT_MS = 10_000
_REFUSALS = (errors.SaslAuthenticationFailedError, errors.UnsupportedSaslMechanismError, errors.AuthorizationError)
_BAD_SETTINGS = (errors.KafkaConfigurationError, errors.InvalidSessionTimeoutError, errors.UnsupportedCodecError)


class _LastFailure(logging.Handler):
    """kafka-python only logs why a connection failed, such as for a certificate that is not trusted."""

    reason = ""

    def emit(self, record: logging.LogRecord) -> None:
        if str(record.msg).startswith("Connection failed"):
            self.reason = record.getMessage().removeprefix("Connection failed: ").replace("KafkaConnectionError: ", "")


_last_failure = _LastFailure()
_library_log = logging.getLogger("kafka")
# At DEBUG it logs messages' values, and in an outage it logs every attempt.
_library_log.setLevel(logging.ERROR)
_library_log.propagate = False
_library_log.addHandler(_last_failure)


@contextmanager
def translated_errors(settings: StreamSettings) -> Iterator[None]:
    """Raises ChartlineError for what only a person can mend, and OutageError for the rest."""
    try:
        yield
    except _REFUSALS as error:
        remedy = "check CHARTLINE_KAFKA_USERNAME, CHARTLINE_KAFKA_PASSWORD, the mechanism and the account's rights"
        raise ChartlineError(f"Kafka at {settings.brokers} refuses access ({error}): {remedy}") from None
    except _BAD_SETTINGS as error:
        raise ChartlineError(f"Kafka at {settings.brokers} cannot be used as it is set up: {error}") from None
    except errors.KafkaError as error:
        reason, _last_failure.reason = _last_failure.reason or type(error).__name__, ""
        raise OutageError(f"Kafka at {settings.brokers} does not answer ({reason})") from None


def open_client(kind: Any, settings: StreamSettings, **options: Any) -> Any:
    """A KafkaConsumer, KafkaProducer or KafkaAdminClient. Blocks; raises as `translated_errors` does."""
    networks: list[Any] = []

    def network(**configuration: Any) -> Any:
        networks.append(KafkaNetClient(**configuration))
        # A topic that the broker made by itself would have the wrong cap and retention.
        # The clients take an option for this, but do not pass it on.
        networks[0].cluster.config["allow_auto_create_topics"] = False
        return networks[0]

    timing = {"request_timeout_ms": REQUEST_TIMEOUT_MS, "bootstrap_timeout_ms": _BOOTSTRAP_TIMEOUT_MS}
    shared = settings.connection() | timing | {"client_id": "chartline", "reconnect_backoff_max_ms": 2000}
    try:
        with translated_errors(settings):
            return kind(**shared | options, kafka_client=network)
    except ChartlineError:
        # A client that fails to start would leave its thread and sockets behind, at each retry.
        for each in networks:
            each.close()
        raise


class Connection:
    """A client that is opened when it is first used, and again after an outage. One thread uses it at a time."""

    def __init__(self, kind: Any, settings: StreamSettings, **options: Any) -> None:
        self._kind, self._settings, self._options = kind, settings, options
        self._client: Any = None
        self._lock = threading.RLock()

    @contextmanager
    def use(self) -> Iterator[Any]:
        with self._lock:
            if self._client is None:
                self._client = open_client(self._kind, self._settings, **self._options)
            try:
                with translated_errors(self._settings):
                    yield self._client
            except OutageError:
                self.close()
                raise

    def close(self) -> None:
        with self._lock, suppress(errors.KafkaError):
            client, self._client = self._client, None
            if client is not None:
                client.close(**{"timeout": 0} if hasattr(client, "flush") else {})
