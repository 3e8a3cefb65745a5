"""Opens kafka-python's clients, and turns their errors into ours."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kafka import errors
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector

from chartline.records.errors import ChartlineError, OutageError
from chartline.streaming.settings import StreamSettings

REQUEST_TIMEOUT_MS = 20_000

_BOOTSTRAP_TIMEOUT_MS = 10_000
_REFUSALS = (errors.SaslAuthenticationFailedError, errors.UnsupportedSaslMechanismError, errors.AuthorizationError)
_BAD_SETTINGS = (errors.KafkaConfigurationError, errors.InvalidSessionTimeoutError, errors.UnsupportedCodecError)


# At DEBUG it logs messages' values, and in an outage it logs every attempt.
logging.getLogger("kafka").setLevel(logging.CRITICAL + 1)


class _Connections(KafkaConnectionManager):  # type: ignore[misc]
    """kafka-python only logs why a connection failed, and tries a refused password until it times out."""

    last_failure = ""
    _refusal: Exception | None = None

    def get_connection(self, *arguments: Any, **options: Any) -> Any:
        if self._refusal is not None:
            raise self._refusal
        connection = super().get_connection(*arguments, **options)
        if not connection.init_future.is_done:
            connection.init_future.add_errback(self._failed, connection)
        return connection

    def _failed(self, connection: Any, error: Exception) -> None:
        if isinstance(error, _REFUSALS):
            self._refusal = error
        elif "disconnected" in str(error) and connection.sasl_enabled and connection.broker_version:
            # The client drops a refusal that arrives together with the end of the connection.
            _Connections.last_failure = "it hangs up at the login: check CHARTLINE_KAFKA_PASSWORD"
        elif not isinstance(error, errors.KafkaTimeoutError | errors.RequestTimedOutError):
            _Connections.last_failure = str(error).replace("KafkaConnectionError: ", "")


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
        reason, _Connections.last_failure = _Connections.last_failure or type(error).__name__, ""
        raise OutageError(f"Kafka at {settings.brokers} does not answer ({reason})") from None


def open_client(kind: Any, settings: StreamSettings, **options: Any) -> Any:
    """A KafkaConsumer, KafkaProducer or KafkaAdminClient. Blocks; raises as `translated_errors` does."""
    networks: list[Any] = []

    def network(**configuration: Any) -> Any:
        selector = NetworkSelector(**configuration)
        networks.append(KafkaNetClient(selector, _Connections(selector, **configuration)))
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
