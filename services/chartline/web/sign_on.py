"""Single sign-on: the viewer's code flow, and the user that a session or a provider's token stands for.

The server keeps no session. What it must remember goes to the browser encrypted, so any replica can answer.
"""

import hmac
import secrets
import threading
import time
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwe import JWERegistry
from joserfc.jwk import OctKey

from chartline.web.provider import Claims, Provider, RefusedTokenError
from chartline.web.users import Rights, User, is_name, rights_of

_SESSION, _ATTEMPT = "session.", "attempt."
_SESSION_SECONDS, _ATTEMPT_SECONDS = 8 * 3600, 600
_SEALING = {"alg": "dir", "enc": "A256GCM"}
_MOST_REMEMBERED = 10_000


class _Checked(NamedTuple):
    user: User
    until: float
    # Some providers give a new one at each use.
    refresh_token: str | None = None


class SignOn:
    """Thread-safe. Its methods block, and raise RefusedTokenError, or OutageError while the provider is away."""

    def __init__(
        self,
        provider: Provider,
        groups: Mapping[str, Rights],
        name_claim: str = "preferred_username",
        groups_claim: str = "groups",
        recheck_seconds: float = 60,
    ) -> None:
        """The provider is asked about a token again once `recheck_seconds` have passed."""
        self.provider, self._groups, self._recheck_seconds = provider, groups, recheck_seconds
        self._name_claim, self._groups_claim = name_claim, groups_claim
        own = provider.registration
        self._key = OctKey.import_key(hmac.digest(own.client_secret.encode(), own.issuer.encode(), "sha256"))
        self._checked: dict[bytes, _Checked] = {}
        self._refreshing = threading.Lock()

    def start(self, redirect_uri: str) -> tuple[str, str]:
        """The provider's page, and the attempt that the browser must bring back."""
        attempt = {name: secrets.token_urlsafe(48) for name in ("state", "nonce", "verifier")}
        sealed = self._sealed(_ATTEMPT, attempt | {"redirect_uri": redirect_uri}, time.time() + _ATTEMPT_SECONDS)
        return self.provider.sign_in_url(redirect_uri, **attempt), sealed

    def finish(self, sealed_attempt: str, code: str, state: str) -> str:
        """The session's token."""
        attempt = self._opened(_ATTEMPT, sealed_attempt)
        if not hmac.compare_digest(state.encode(errors="replace"), attempt["state"].encode()):
            raise RefusedTokenError("it answers another sign-in")
        tokens = self.provider.tokens_for_code(code, attempt["redirect_uri"], attempt["verifier"])
        claims = self.provider.identity(tokens.get("id_token", ""), attempt["nonce"])
        refresh_token = tokens.get("refresh_token")
        session = {"name": self._name(claims), "groups": self._groups_in(claims), "refresh": refresh_token}
        return self._sealed(_SESSION, session, time.time() + _SESSION_SECONDS if refresh_token else claims["exp"])

    def user(self, token: str) -> User:
        digest = sha256(token.encode(errors="replace")).digest()
        known = self._checked.get(digest)
        if known is not None and time.time() < known.until:
            return known.user
        if len(self._checked) > _MOST_REMEMBERED:
            self._checked.clear()
        if token.startswith(_SESSION):
            # A page sends several requests at once, and a refresh token may be good only once.
            with self._refreshing:
                self._checked[digest] = checked = self._of_session(token, self._checked.get(digest))
        else:
            claims = self.provider.bearer(token)
            user = self._user(self._name(claims), self._groups_in(claims))
            self._checked[digest] = checked = _Checked(user, self._until(claims))
        return checked.user

    def _of_session(self, token: str, known: _Checked | None) -> _Checked:
        """A refresh fails once the provider has ended the session, and gives the user's groups as they now are."""
        if known is not None and time.time() < known.until:
            return known
        session = self._opened(_SESSION, token)
        groups, refresh_token = session["groups"], known.refresh_token if known else session["refresh"]
        if refresh_token:
            tokens = self.provider.refreshed(refresh_token)
            refresh_token = tokens.get("refresh_token") or refresh_token
            if "id_token" in tokens:
                groups = self._groups_in(self.provider.identity(tokens["id_token"]))
        return _Checked(self._user(session["name"], groups), self._until(session), refresh_token)

    def _user(self, name: str, groups: list[str]) -> User:
        return User(name, True, rights_of(groups, self._groups))

    def _until(self, claims: Claims) -> float:
        soon = time.time() + self._recheck_seconds
        return min(soon, float(claims.get("exp", soon)))

    def _name(self, claims: Claims) -> str:
        names = (claims.get(claim) for claim in (self._name_claim, "sub", "client_id"))
        if (name := next((each for each in names if isinstance(each, str) and is_name(each)), None)) is None:
            raise RefusedTokenError("it names no user")
        return name

    def _groups_in(self, claims: Claims) -> list[str]:
        """Those that have a role here. The claim may be nested, as in `realm_access.roles`."""
        found: Any = claims
        for part in [self._groups_claim] if self._groups_claim in claims else self._groups_claim.split("."):
            found = found.get(part) if isinstance(found, Mapping) else None
        listed = found if isinstance(found, list) else [found]
        return [name for name in listed if isinstance(name, str) and name in self._groups]

    def _sealed(self, kind: str, claims: Claims, until: float) -> str:
        return kind + jwt.encode(
            _SEALING, {**claims, "kind": kind, "exp": int(until)}, self._key, registry=JWERegistry()
        )

    def _opened(self, kind: str, sealed: str) -> Claims:
        try:
            claims = jwt.decode(
                sealed.removeprefix(kind), self._key, registry=JWERegistry(algorithms=[*_SEALING.values()])
            ).claims
            jwt.JWTClaimsRegistry(kind={"essential": True, "value": kind}).validate(claims)
        except (JoseError, ValueError, TypeError):
            raise RefusedTokenError("it has expired, or is not this server's") from None
        return claims
