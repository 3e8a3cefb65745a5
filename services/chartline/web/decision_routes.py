"""The routes that make, list and undo decisions."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, ConfigDict, Field

from chartline.records.decision import CORRECTABLE, Decision
from chartline.records.errors import InputError
from chartline.records.note import LONGEST_ID
from chartline.store import subjects_of
from chartline.web.context import AfterCount, Call, Caller, Limit, Page, page_of
from chartline.web.errors import documented
from chartline.web.roles import READING, allow, require
from chartline.web.users import Role

router = APIRouter(prefix="/decisions", tags=["decisions"], responses=documented(404))

Short = Annotated[str, Field(max_length=LONGEST_ID)]


class Signed(BaseModel):
    model_config = ConfigDict(extra="forbid")

    author: Short | None = Field(None, description="Not used if the caller has a token or user name of their own.")


class NewDecision(Signed):
    """An `alias` needs `same_as`. The other kinds need `entry_id`, for all its mentions, or a note and a span."""

    kind: Literal["confirm", "reject", "correct", "alias"]
    patient_id: Short
    entry_id: Short | None = None
    source: Short = ""
    note_id: Short | None = None
    begin: int | None = None
    end: int | None = None
    same_as: Short | None = None
    changes: dict[str, Short | None] = Field({}, description=f"Of: {', '.join(CORRECTABLE)}. Null clears a field.")
    reason: str = Field("", max_length=2000)


class Undoing(Signed):
    ids: list[int] = Field(min_length=1)


@router.get("")
@allow(*READING)
def decisions(call: Caller, patient_id: str | None = None, after: AfterCount = 0, limit: Limit = 50) -> Page[Decision]:
    """One patient's decisions, or everyone's, oldest first, each as active, stale or undone."""
    page = page_of(call.store.decisions(patient_id), after, limit)
    call.record("read decisions", [name for d in page.items for name in (d.patient_id, d.same_as) if name])
    return page


@router.post("", status_code=201, responses=documented(403, 413))
@allow(Role.REVIEWER, Role.ADMIN)
def decide(call: Caller, body: NewDecision) -> list[Decision]:
    """Confirm, reject or correct a mention or an entry, or say that two ids are one person."""
    require(call.user, _role_for(body.kind))
    names_span = any(value is not None for value in (body.note_id, body.begin, body.end))
    if [body.same_as is not None, body.entry_id is not None, names_span].count(True) != 1:
        raise InputError("give one of: entry_id; note_id, begin and end; same_as")
    if (body.kind == "alias") != (body.same_as is not None):
        raise InputError("an alias, and no other decision, has same_as")
    # The one time stamp is what shows that the decisions on an entry's mentions were one act.
    made_at = datetime.now(UTC).isoformat(timespec="microseconds")
    decision = Decision(**body.model_dump(exclude={"entry_id", "author"}), author=_author(call, body), made_at=made_at)
    made = call.store.decide([decision] if body.entry_id is None else _on_each_mention(call, decision, body.entry_id))
    call.record(body.kind, subjects_of(made))
    return made


@router.post("/undo", responses=documented(403, 413))
@allow(Role.REVIEWER, Role.ADMIN)
def undo(call: Caller, body: Undoing) -> list[Decision]:
    """The decisions stay on record. Undoing twice changes nothing."""
    undone = call.store.undo(
        list(dict.fromkeys(body.ids)),
        _author(call, body),
        lambda decision: require(call.user, _role_for(decision.kind)),
    )
    call.record("undo", subjects_of(undone))
    return undone


def _role_for(kind: str) -> Role:
    return Role.ADMIN if kind == "alias" else Role.REVIEWER


def _author(call: Call, body: Signed) -> str:
    return call.user.name if call.user.personal or body.author is None else body.author


def _on_each_mention(call: Call, decision: Decision, entry_id: str) -> list[Decision]:
    _, entry = call.browser.entry(decision.patient_id, entry_id)
    if entry is None:
        raise HTTPException(404, "that patient has no such entry: a new note may have merged it with another")
    return [
        replace(decision, patient_id=m.patient_id, source=m.source, note_id=m.note_id, begin=m.begin, end=m.end)
        for m in entry.mentions
    ]
