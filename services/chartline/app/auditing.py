"""Writes to the access log for commands and the Python API, whose user is the one who is logged in."""

import getpass
import logging
import os
import socket
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from chartline.records.decision import Decision
from chartline.records.errors import InputError

if TYPE_CHECKING:
    from chartline.store import Store, Subject


class Audit:
    """Its methods block. Call them before showing what was read, and after making a change."""

    def __init__(self, store: "Store", via: Literal["command", "python"] = "command") -> None:
        from chartline.store import AccessLog

        self._log = None if store.database.is_read_only else AccessLog(store)
        self._address = f"{via}@{socket.gethostname()}"
        self._remark = " (restricted allowed)" if store.allow_restricted else ""
        if self._log is None:
            logging.getLogger("chartline").warning("the database is read-only, so the access log will lack this use")

    def record(self, action: str, subjects: Iterable["Subject | str | None"]) -> None:
        from chartline.store import Subject

        if self._log:
            named = (Subject(each) if isinstance(each, str) else each for each in subjects)
            self._log.record(_login(), self._address, action + self._remark, named)

    def decided(self, action: str, decisions: Sequence[Decision]) -> None:
        from chartline.store import subjects_of

        # A site's rule names no patient.
        self.record(action, subjects_of(decisions) or [None for _ in decisions[:1]])


def signature(author: str | None) -> str:
    try:
        return getpass.getuser() if author is None else author
    except (KeyError, OSError):
        raise InputError("a decision must be signed: give --author") from None


def _login() -> str:
    """The account's name comes before the environment's, which anyone can set."""
    with suppress(ImportError, KeyError):
        import pwd

        return pwd.getpwuid(os.getuid()).pw_name
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return f"uid {os.getuid()}"
