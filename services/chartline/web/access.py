"""Who may call the server, and under which names it may be called."""

import hashlib
import hmac
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from starlette.datastructures import Headers

from chartline.files.decoding import decode
from chartline.records.errors import InputError
from chartline.web.sign_on import SignOn
from chartline.web.users import ALL_ROLES, LOCAL_USER, Rights, User, is_name, rights_of

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_HOST = re.compile(r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+?)\.?)(?::[0-9]{1,5})?")


@dataclass(frozen=True, slots=True, kw_only=True)
class Access:
    tokens: Mapping[str, User] = field(default_factory=dict, repr=False)
    trusted_proxies: Sequence[IPv4Network | IPv6Network] = ()
    user_header: str = "X-Forwarded-User"
    groups_header: str = "X-Forwarded-Groups"
    # By the group's name. With none, a proxy's users have every role.
    groups: Mapping[str, Rights] = field(default_factory=dict)
    sign_on: SignOn | None = None
    # Names besides loopback's and the server's own address.
    hosts: Sequence[str] = ()
    max_body_bytes: int = 8 * 1024 * 1024

    @property
    def is_open(self) -> bool:
        return not self.tokens and not self.trusted_proxies and self.sign_on is None

    def user(self, peer: str, headers: Headers) -> User | None:
        """`peer` is the address of the connection itself, never one that a header claims.

        With single sign-on it blocks, and raises RefusedTokenError or OutageError.
        """
        if self.is_open:
            return LOCAL_USER
        names, groups = (_values(headers, name) for name in (self.user_header, self.groups_header))
        # Of two such headers, one may be the client's own, passed on by the proxy.
        if len(names) == 1 and is_name(names[0]) and self._is_trusted(peer):
            listed = _listed(groups) if len(groups) == 1 else []
            return User(names[0].strip(), True, rights_of(listed, self.groups) if self.groups else ALL_ROLES)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        given = _digest(token.strip())
        found = [user for known, user in self.tokens.items() if hmac.compare_digest(_digest(known), given)]
        if scheme.lower() != "bearer" or not token.strip():
            return None
        if found:
            return found[0]
        return self.sign_on.user(token.strip()) if self.sign_on else None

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


def _values(headers: Headers, name: str) -> list[str]:
    """Starlette reads a header as Latin-1, but proxies send names in UTF-8."""
    return [decode(value.encode("latin-1"), "latin-1") for value in headers.getlist(name)]


def _listed(given: Sequence[str]) -> list[str]:
    return [item.strip() for items in given for item in items.split(",") if item.strip()]


def _digest(token: str) -> bytes:
    """Digests have one length, so comparing them does not give away a token's."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
