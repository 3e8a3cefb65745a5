"""Puts refused requests in the access log."""

import logging
import time
from urllib.parse import unquote

from anyio import to_thread
from starlette.datastructures import QueryParams
from starlette.types import Scope

from chartline.records.errors import ChartlineError
from chartline.store import AccessLog, Subject

# Anyone can be refused, and must not be able to fill the database.
_MOST_STRANGERS_A_MINUTE = 60


class Refusals:
    def __init__(self, log: AccessLog) -> None:
        self._log = log
        self._minute = self._strangers = 0

    async def record(self, scope: Scope) -> None:
        """The refusal stands even if the database is away."""
        user, address = scope.get("user"), (scope.get("client") or ("",))[0]
        if user is None and not self._has_room():
            return
        route = getattr(scope.get("endpoint"), "__name__", "request").replace("_", " ")
        action = f"refused {route}" if user else "refused sign-in"
        try:
            await to_thread.run_sync(self._log.record, user.name if user else "", address, action, [_subject(scope)])
        except ChartlineError as error:
            logging.getLogger("chartline.web").error("a refusal is not in the access log: %s", error)

    def _has_room(self) -> bool:
        minute = int(time.monotonic() // 60)
        self._strangers = self._strangers + 1 if minute == self._minute else 1
        self._minute = minute
        return self._strangers <= _MOST_STRANGERS_A_MINUTE


def _subject(scope: Scope) -> Subject | None:
    in_path = {name: unquote(value) for name, value in scope.get("path_params", {}).items()}
    in_query = QueryParams(scope["query_string"]).get("patient_id") if scope.get("user") else None
    patient_id = scope.get("refused_patient") or in_path.get("patient_id") or in_query
    return Subject(patient_id, None, in_path.get("note_id")) if patient_id else None
