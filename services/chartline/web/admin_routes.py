"""The routes about the caller and the server."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from chartline.store import AccessRecord
from chartline.web.context import Caller, Limit, Page
from chartline.web.roles import allow
from chartline.web.users import Role

router = APIRouter(tags=["server"])


@dataclass(frozen=True, slots=True)
class Me:
    name: str
    # Whether the name is a person's own. Others sign each decision with a name of their choice.
    personal: bool
    roles: list[Role]
    # Whether they may read restricted notes.
    restricted: bool
    # How many patient ids are on their list, or null if they may see everyone.
    patients: int | None


@router.get("/me")
@allow(*Role)
async def me(call: Caller) -> Me:
    """The name under which the access log records the caller, and what they may do."""
    user, rights = call.user, call.user.rights
    listed = None if rights.patients is None else len(rights.patients)
    return Me(user.name, user.personal, sorted(rights.roles), call.store.allow_restricted, listed)


@router.get("/access-log")
@allow(Role.ADMIN)
def access_log(
    call: Caller,
    patient_id: str | None = None,
    user: str | None = None,
    after: Annotated[int | None, Query(ge=0, lt=2**63, description="The `next` of the page before.")] = None,
    limit: Limit = 50,
) -> Page[AccessRecord]:
    """What `chartline access-log` prints, newest first."""
    if patient_id is not None:
        call.store.check_allowed([patient_id])
    elif call.user.rights.patients is not None:
        raise HTTPException(403, "you have a list of patients: give the patient_id of one of them")
    records = call.services.log.latest(limit + 1, patient_id, user, after)
    call.record("read access log", [patient_id] if patient_id else [None, *(r.patient_id for r in records[:limit])])
    return Page(records[:limit], str(records[limit - 1].id) if records[limit:] else None)
