"""Gets the tokens for Kafka's OAUTHBEARER sign-in, by OAuth's client credentials grant."""

import threading
import time
from functools import cache

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.requests_client import OAuth2Session
from kafka.net.sasl.oauth import AbstractTokenProvider

from chartline.records.errors import ChartlineError, OutageError

_TIMEOUT_SECONDS = 10
# A token is replaced once this share of its life has passed.
_USED_SHARE = 0.75


class TokenSource(AbstractTokenProvider):  # type: ignore[misc]
    """Thread-safe."""

    def __init__(self, url: str, client_id: str, secret: str, scope: str | None, extensions: str) -> None:
        self._url, self._credentials, self._scope, self._extensions = url, (client_id, secret), scope, extensions
        self._token, self._good_until, self._lock = "", 0.0, threading.Lock()

    def token(self) -> str:
        """Blocks. Raises OutageError if the provider is away, and ChartlineError if it refuses."""
        with self._lock:
            if time.monotonic() >= self._good_until:
                self._fetch()
            return self._token

    def extensions(self) -> dict[str, str]:
        pairs = (pair.partition("=") for pair in self._extensions.split(",") if pair)
        return {name.strip(): value.strip() for name, _, value in pairs}

    def _fetch(self) -> None:
        try:
            with OAuth2Session(*self._credentials, scope=self._scope, default_timeout=_TIMEOUT_SECONDS) as client:
                given = client.fetch_token(self._url, grant_type="client_credentials")
            self._token = given["access_token"]
        except AuthlibBaseError as error:
            remedy = "check CHARTLINE_KAFKA_USERNAME, CHARTLINE_KAFKA_PASSWORD and CHARTLINE_KAFKA_OAUTH_SCOPE"
            raise ChartlineError(f"{self._url} gives no token for Kafka ({error.error}): {remedy}") from None
        except (requests.RequestException, ValueError, KeyError) as error:
            raise OutageError(f"{self._url} gives no token for Kafka ({type(error).__name__})") from None
        self._good_until = time.monotonic() + _USED_SHARE * float(given.get("expires_in", 60))


# A process opens several clients, which share one token.
token_source = cache(TokenSource)
