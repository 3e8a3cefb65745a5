"""Who may call the server, and under which names it may be called."""

import hashlib
import hmac
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from pathlib import Path

from chartline.records.errors import InputError
from chartline.records.note import LONGEST_ID

SHORTEST_TOKEN = 16
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_HOST = re.compile(r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+?)\.?)(?::[0-9]{1,5})?")


@dataclass(frozen=True, slots=True)
class User:
    name: str
    # Whether the name is a person's own. Others sign each decision with a name of their choice.
    personal: bool


LOCAL_USER = User("local", personal=False)
TOKEN_USER = User("token", personal=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Access:
    tokens: Mapping[str, User] = field(default_factory=dict, repr=False)
    trusted_proxies: Sequence[IPv4Network | IPv6Network] = ()
    user_header: str = "X-Forwarded-User"
    # Names besides loopback's and the server's own address.
    hosts: Sequence[str] = ()
    max_body_bytes: int = 8 * 1024 * 1024

    @property
    def is_open(self) -> bool:
        return not self.tokens and not self.trusted_proxies

    def user(self, peer: str, authorization: str, proxy_names: Sequence[str]) -> User | None:
        """`peer` is the address of the connection itself, never one that a header claims."""
        if self.is_open:
            return LOCAL_USER
        # Of two names, one may be the client's own, passed on by the proxy.
        if len(proxy_names) == 1 and _is_name(proxy_names[0]) and self._is_trusted(peer):
            return User(proxy_names[0].strip(), personal=True)
        scheme, _, token = authorization.partition(" ")
        given = _digest(token.strip())
        found = [user for known, user in self.tokens.items() if hmac.compare_digest(_digest(known), given)]
        return found[0] if found and scheme.lower() == "bearer" else None

    def answers_to(self, host_header: str, own_address: str) -> bool:
        """Refusing other names stops a web page whose own name is made to point here."""
        name = host_name(host_header)
        return name is not None and name in (*_LOOPBACK_NAMES, own_address, *self.hosts)

    def _is_trusted(self, peer: str) -> bool:
        try:
            address = ip_address(peer)
        except ValueError:
            return False
        if isinstance(address, IPv6Address):
            address = address.ipv4_mapped or address
        return any(address in network for network in self.trusted_proxies)


def host_name(host: str) -> str | None:
    """A Host header's name, in lower case and without its port. None if it is no host."""
    match = _HOST.fullmatch(host.lower())
    return match and (match["v6"] or match["name"])


def read_hosts(given: Sequence[str]) -> list[str]:
    """Raises InputError."""
    names = [host_name(host) for host in _listed(given)]
    if None in names:
        raise InputError("an allowed host is a name or an address, such as chartline.example.org, with no scheme or *")
    return list(filter(None, names))


def read_proxies(given: Sequence[str]) -> list[IPv4Network | IPv6Network]:
    """Raises InputError."""
    try:
        networks = [ip_network(network, strict=False) for network in _listed(given)]
    except ValueError:
        raise InputError("a trusted proxy is an address or a network, such as 10.0.4.7 or 10.0.4.0/24") from None
    if any(network.prefixlen == 0 for network in networks):
        raise InputError("a trusted proxy cannot be every address: anyone could then give any user name")
    return networks


def read_tokens(shared: str | None, file: Path | None) -> dict[str, User]:
    """Each line of the file is a user's name and then their token. Raises InputError, which repeats no token."""
    tokens = {} if shared is None else {_checked(shared.strip(), "the token"): TOKEN_USER}
    if file is None:
        return tokens
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{file} cannot be read: {getattr(error, 'strerror', 'it is not UTF-8')}") from None
    for number, line in enumerate(lines, start=1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        *words, token = line.split()
        if not _is_name(name := " ".join(words)):
            raise InputError(f"{file}, line {number}: give a user's name, a space and their token")
        if _checked(token, f"{file}, line {number}: the token") in tokens:
            raise InputError(f"{file}, line {number}: that token is already another user's")
        tokens[token] = User(name, personal=True)
    if not any(user.personal for user in tokens.values()):
        raise InputError(f"{file} holds no token")
    return tokens


def _checked(token: str, what: str) -> str:
    if not re.fullmatch("[!-~]+", token):
        raise InputError(f"{what} must be ASCII, with no space, and not empty: `openssl rand -hex 32` makes one")
    return token


def _listed(given: Sequence[str]) -> list[str]:
    return [item.strip() for items in given for item in items.split(",") if item.strip()]


def _is_name(name: str) -> bool:
    return 0 < len(name.strip()) <= LONGEST_ID and name.isprintable()


def _digest(token: str) -> bytes:
    """Digests have one length, so comparing them does not give away a token's."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
