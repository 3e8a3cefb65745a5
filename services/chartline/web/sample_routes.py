"""The routes of the review queue."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from chartline.store import LARGEST_SAMPLE, Report, Sample, Waiting, draw_sample, progress_of, sample_numbered, samples
from chartline.web.context import Caller
from chartline.web.errors import documented
from chartline.web.roles import READING, allow
from chartline.web.users import Role

router = APIRouter(prefix="/samples", tags=["review"])


class NewSample(BaseModel):
    model_config = ConfigDict(extra="forbid")

    concept: str | None = Field(None, max_length=200, description="A key or a name. By default, every entry.")
    size: int = Field(50, ge=1, le=LARGEST_SAMPLE)
    seed: int | None = Field(1, description="Null takes the least certain entries.")


@dataclass(frozen=True, slots=True)
class Queue:
    samples: list[Sample]
    report: Report | None
    # The next entry to judge.
    next: Waiting | None


@router.get("")
@allow(*READING)
def queue(call: Caller, number: int | None = None, after: int = 0) -> Queue:
    """The samples, with the report of one (by default the newest) and its first unjudged entry after a position."""
    drawn = samples(call.store)
    if not drawn and number is None:
        return Queue([], None, None)
    report, waiting = progress_of(call.store, sample_numbered(call.store, number))
    following = next((item for item in waiting if item.position > after), waiting[0] if waiting else None)
    call.record("read sample", [following.patient_id if following else None])
    return Queue(drawn, report, following)


@router.post("", status_code=201, responses=documented(413))
@allow(Role.REVIEWER)
def new_sample(call: Caller, body: NewSample) -> Sample:
    """Draws from the facts that nobody has judged."""
    sample = draw_sample(call.store, body.concept, body.size, body.seed)
    call.record("draw sample", [None])
    return sample
