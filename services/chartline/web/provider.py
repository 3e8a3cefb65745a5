"""Speaks to an OpenID Connect provider, and checks what it has signed."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlencode, urlsplit

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.requests_client import OAuth2Session
from joserfc import jwt
from joserfc.errors import InvalidKeyIdError, JoseError
from joserfc.jwk import KeySet

from chartline.records.errors import ChartlineError, InputError, OutageError

Claims = Mapping[str, Any]

# Public-key algorithms only: with a shared key, whoever can check a token can make one.
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_TIMEOUT_SECONDS, _LEEWAY_SECONDS = 10, 30
_LOOPBACK = [("http", name) for name in ("localhost", "127.0.0.1", "::1")]
# The keys are read again after the first, or after the second if a token names one that is not among them.
_KEY_SECONDS, _UNKNOWN_KEY_SECONDS = 600, 10


class RefusedTokenError(ChartlineError):
    """Its message says why, and repeats nothing of the token."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Registration:
    """How Chartline is known to the provider."""

    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    # What an API token must name in `aud`.
    audience: str
    scopes: str = "openid profile"


class Provider:
    """Thread-safe. Its methods block, and raise RefusedTokenError, or OutageError while the provider is away."""

    def __init__(self, registration: Registration) -> None:
        """Raises InputError."""
        issuer = urlsplit(registration.issuer)
        if issuer.scheme != "https" and (issuer.scheme, issuer.hostname) not in _LOOPBACK:
            raise InputError("--oidc-issuer is an https:// address, such as https://login.example.org/realms/hospital")
        self.registration = registration
        self._keys: tuple[float, KeySet] | None = None

    def sign_in_url(self, redirect_uri: str, state: str, nonce: str, verifier: str) -> str:
        with self._client() as client:
            endpoint = self._endpoints["authorization_endpoint"]
            options = {"redirect_uri": redirect_uri, "nonce": nonce, "scope": self.registration.scopes}
            return str(client.create_authorization_url(endpoint, state, code_verifier=verifier, **options)[0])

    def sign_out_url(self) -> str | None:
        endpoint = self._endpoints.get("end_session_endpoint")
        query = urlencode({"client_id": self.registration.client_id})
        return endpoint and f"{endpoint}{'&' if '?' in endpoint else '?'}{query}"

    def tokens_for_code(self, code: str, redirect_uri: str, verifier: str) -> Claims:
        with self._client() as client:
            options = {"code": code, "redirect_uri": redirect_uri, "code_verifier": verifier}
            return dict(
                client.fetch_token(self._endpoints["token_endpoint"], grant_type="authorization_code", **options)
            )

    def refreshed(self, refresh_token: str) -> Claims:
        with self._client() as client:
            return dict(client.refresh_token(self._endpoints["token_endpoint"], refresh_token))

    def identity(self, id_token: str, nonce: str | None = None) -> Claims:
        claims = self._verified(id_token, self.registration.client_id)
        if claims.get("azp", self.registration.client_id) != self.registration.client_id:
            raise RefusedTokenError("it was issued to another application")
        if nonce is not None and claims.get("nonce") != nonce:
            raise RefusedTokenError("it answers another sign-in")
        return claims

    def bearer(self, token: str) -> Claims:
        """A signed token is checked here. The provider is then asked about it, if it answers such questions."""
        is_signed = token.count(".") == 2
        claims = self._verified(token, self.registration.audience) if is_signed else {}
        endpoint = self._endpoints.get("introspection_endpoint")
        if endpoint is None:
            if not is_signed:
                raise RefusedTokenError("it is not a signed token")
            return claims
        with self._client() as client:
            answer = client.introspect_token(endpoint, token, token_type_hint="access_token")
            answer.raise_for_status()
            said: Claims = answer.json()
        if said.get("active") is not True:
            raise RefusedTokenError("the provider has withdrawn it, or does not know it")
        if not is_signed:
            with _as_refusal():
                jwt.JWTClaimsRegistry(aud={"essential": True, "value": self.registration.audience}).validate(dict(said))
        return {**said, **claims}

    def _verified(self, token: str, audience: str) -> Claims:
        rules = jwt.JWTClaimsRegistry(
            leeway=_LEEWAY_SECONDS,
            iss={"essential": True, "value": self._endpoints["issuer"]},
            aud={"essential": True, "value": audience},
            exp={"essential": True},
        )
        with _as_refusal():
            try:
                claims = jwt.decode(token, self._key_set(_KEY_SECONDS), _ALGORITHMS).claims
            except InvalidKeyIdError:
                claims = jwt.decode(token, self._key_set(_UNKNOWN_KEY_SECONDS), _ALGORITHMS).claims
            rules.validate(claims)
        return claims

    def _key_set(self, oldest_seconds: float) -> KeySet:
        if self._keys is None or time.monotonic() - self._keys[0] > oldest_seconds:
            listed = self._fetched(self._endpoints["jwks_uri"])["keys"]
            signing = [key for key in listed if key.get("use", "sig") == "sig"]
            self._keys = time.monotonic(), KeySet.import_key_set({"keys": signing})
        return self._keys[1]

    @cached_property
    def _endpoints(self) -> Claims:
        issuer = self.registration.issuer.rstrip("/")
        found = self._fetched(f"{issuer}/.well-known/openid-configuration")
        if str(found.get("issuer")).rstrip("/") != issuer:
            raise OutageError(f"the sign-on provider calls itself {found.get('issuer')}: check --oidc-issuer")
        return found

    def _fetched(self, url: str) -> Claims:
        with self._as_outage():
            answer = requests.get(url, timeout=_TIMEOUT_SECONDS)
            answer.raise_for_status()
            return dict(answer.json())

    @contextmanager
    def _client(self) -> Iterator[Any]:
        own = self.registration
        options: dict[str, Any] = {"code_challenge_method": "S256", "default_timeout": _TIMEOUT_SECONDS}
        with self._as_outage(), OAuth2Session(own.client_id, own.client_secret, **options) as client:
            try:
                yield client
            except AuthlibBaseError as error:
                raise RefusedTokenError(f"the provider answers {error.error}") from None

    @contextmanager
    def _as_outage(self) -> Iterator[None]:
        try:
            yield
        except (requests.RequestException, ValueError) as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"answers {status}: check the --oidc options" if status else f"fails: {type(error).__name__}"
            raise OutageError(f"the sign-on provider {self.registration.issuer} {cause}") from None


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except JoseError as error:
        claim = getattr(error, "claim", None)
        causes = {"exp": "it has expired", "aud": "it is for another application", "iss": "it has another issuer"}
        fallback = "it has expired" if error.error == "expired_token" else "the provider did not sign it as it is"
        raise RefusedTokenError(causes.get(claim or "", fallback)) from None
    except (ValueError, TypeError):
        raise RefusedTokenError("it cannot be read") from None
