"""Users, their roles, and the files that give them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from chartline.records.errors import InputError
from chartline.records.note import LONGEST_ID

SHORTEST_TOKEN = 16
_RESTRICTED, _PATIENTS = "restricted", "patients="


class Role(StrEnum):
    READER = "reader"
    REVIEWER = "reviewer"
    FEED = "feed"
    ADMIN = "admin"


_ROLE_WORDS = f"a role is one of {', '.join(Role)}, and {_RESTRICTED} may be added"


@dataclass(frozen=True, slots=True, kw_only=True)
class Rights:
    roles: frozenset[Role] = frozenset()
    # Whether they may read restricted notes. None leaves that to the server's --allow-restricted.
    restricted: bool | None = False
    # The only patients whom they may see or send. None is everyone.
    patients: frozenset[str] | None = field(default=None, repr=False)


ALL_ROLES = Rights(roles=frozenset(Role), restricted=None)


@dataclass(frozen=True, slots=True)
class User:
    name: str
    # Whether the name is a person's own. Others sign each decision with a name of their choice.
    personal: bool
    rights: Rights = ALL_ROLES


LOCAL_USER = User("local", personal=False)
TOKEN_USER = User("token", personal=False)


def rights_of(member_of: Iterable[str], groups: Mapping[str, Rights]) -> Rights:
    """Roles add up. A list of patients binds them all, since a role given for some must not spread to everyone."""
    rights = [groups[name] for name in member_of if name in groups]
    lists = [each.patients for each in rights if each.patients is not None]
    return Rights(
        roles=frozenset(role for each in rights for role in each.roles),
        restricted=any(each.restricted for each in rights),
        patients=frozenset(name for names in lists for name in names) if lists else None,
    )


def read_tokens(shared: str | None, file: Path | None) -> dict[str, User]:
    """Each line of the file is `NAME TOKEN [ROLES] [patients=FILE]`. Raises InputError, which repeats no token."""
    tokens = {} if shared is None else {_checked(shared.strip(), "the token"): TOKEN_USER}
    if file is None:
        return tokens
    for place, line in _lines(file):
        (*words, token), rights = _split_rights(line.split(), 2, file, place)
        if not is_name(name := " ".join(words)):
            raise InputError(f"{place}: give a user's name, a space and their token")
        if words[1:] and _has_mistyped_role(words[1:], token, rights):
            raise InputError(f"{place}: what follows the token is not understood: {_ROLE_WORDS}")
        if _checked(token, f"{place}: the token") in tokens:
            raise InputError(f"{place}: that token is already another user's")
        if rights.restricted and not rights.roles:
            raise InputError(f"{place}: give a role beside {_RESTRICTED}")
        tokens[token] = User(name, True, rights if rights.roles else replace(ALL_ROLES, patients=rights.patients))
    if not any(user.personal for user in tokens.values()):
        raise InputError(f"{file} holds no token")
    return tokens


def read_groups(file: Path) -> dict[str, Rights]:
    """Each line is `GROUP ROLES [patients=FILE]`. Raises InputError."""
    groups: dict[str, Rights] = {}
    for place, line in _lines(file):
        words, rights = _split_rights(line.split(), 1, file, place)
        if not rights.roles and not rights.restricted:
            raise InputError(f"{place}: give a group's name, a space and its roles: {_ROLE_WORDS}")
        if (name := " ".join(words)) in groups:
            raise InputError(f"{place}: that group is already listed")
        groups[name] = rights
    if not groups:
        raise InputError(f"{file} holds no group")
    return groups


def is_name(name: str) -> bool:
    return 0 < len(name.strip()) <= LONGEST_ID and name.isprintable()


def _split_rights(words: list[str], fewest_before: int, file: Path, place: str) -> tuple[list[str], Rights]:
    """Rights are read from the end, since a name may have several words."""
    named, patients = set[str](), None
    while len(words) > fewest_before:
        parts = set(words[-1].lower().split(",")) - {""}
        if words[-1].startswith(_PATIENTS) and patients is None:
            patients = frozenset(line for _, line in _lines(file.parent / words[-1].removeprefix(_PATIENTS)))
        elif parts <= {*Role, _RESTRICTED}:
            named |= parts
        else:
            break
        words = words[:-1]
    roles = frozenset(role for role in Role if role in named)
    return words, Rights(roles=roles, restricted=_RESTRICTED in named, patients=patients)


def _has_mistyped_role(later_names: Sequence[str], token: str, rights: Rights) -> bool:
    """Taken for the token, a mistyped role would be easy to guess, have every role, and put the true one in the log."""
    follows_a_token = any(len(word) >= SHORTEST_TOKEN and re.search("[0-9]", word) for word in later_names)
    is_a_word = not rights.roles and len(token) < SHORTEST_TOKEN and not re.search("[0-9]", token)
    parts = token.lower().split(",")
    return follows_a_token or is_a_word or "=" in token.rstrip("=") or any(role in parts for role in Role)


def _lines(file: Path) -> Iterator[tuple[str, str]]:
    """Each line that is neither blank nor a comment, after its place."""
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{file} cannot be read: {getattr(error, 'strerror', 'it is not UTF-8')}") from None
    for number, line in enumerate(map(str.strip, lines), start=1):
        if line and not line.startswith("#"):
            yield f"{file}, line {number}", line


def _checked(token: str, what: str) -> str:
    if not re.fullmatch("[!-~]+", token):
        raise InputError(f"{what} must be ASCII, with no space, and not empty: `openssl rand -hex 32` makes one")
    return token
