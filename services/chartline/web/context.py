"""What the routes are given: the parts that the command wires together, the caller, and common parameters."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Generic, Literal, TypeVar
from urllib.parse import unquote

from anyio import CapacityLimiter
from fastapi import Depends, Path, Query, Request
from pydantic import AfterValidator

from chartline.records.dates import bounds
from chartline.records.document import Document
from chartline.records.entry import Filters, Timeline
from chartline.records.errors import InputError
from chartline.records.note import Note, storable
from chartline.store import AccessLog, Browser, Store, Subject
from chartline.web.users import User

T = TypeVar("T")

Category = Literal["problem", "test", "treatment", "occurrence"]


@dataclass(frozen=True, slots=True)
class Download:
    """A format in which a timeline can be fetched."""

    media_type: str
    extension: str
    # Takes a timeline, with the store and the filters with which it was read. Blocks.
    write: Callable[[Timeline, Store, Filters], str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Backend:
    store: Store
    # Runs every stage. Blocks, and raises InputError if a note breaks one.
    annotate: Callable[[Sequence[Note]], list[Document]]
    # The same, and the documents keep the rules' votes.
    explain: Callable[[Sequence[Note]], list[Document]]
    # If given, notes are sent on with it and not stored here. Blocks, and raises InputError for one that it refuses.
    publish: Callable[[Note], None] | None = None
    # Writes rows as CSV in which no cell is a formula.
    spreadsheet: Callable[[Iterable[Iterable[object]]], str]
    # By the format's name.
    downloads: Mapping[str, Download]


class Services:
    def __init__(self, backend: Backend) -> None:
        self.backend, self.log = backend, AccessLog(backend.store)
        # The model uses every core, so its callers queue, and do so without holding a thread that a reader needs.
        self.model_turn = CapacityLimiter(1)


class Call:
    """One request. Read through its `store` and `browser`, which hold to the user's rights."""

    def __init__(self, request: Request) -> None:
        self.services: Services = request.app.state.services
        self.backend: Backend = self.services.backend
        self.user: User = request.scope["user"]
        rights, whole = self.user.rights, self.backend.store
        restricted = whole.allow_restricted if rights.restricted is None else rights.restricted
        self.store: Store = whole.seen_with(restricted, rights.patients)
        self.browser = Browser(self.store)
        self._address = request.client.host if request.client else ""

    def record(self, action: str, subjects: Iterable[Subject | str | None]) -> None:
        """Blocks. It comes before the answer, so that nothing is shown that the log lacks."""
        named = (Subject(subject) if isinstance(subject, str) else subject for subject in subjects)
        self.services.log.record(self.user.name, self._address, action, named)


async def _call(request: Request) -> Call:
    return Call(request)


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    items: Sequence[T]
    # The `after` of the next page, or null on the last.
    next: str | None
    total: int | None = None


def page_of(items: Sequence[T], after: int, limit: int) -> Page[T]:
    end = after + limit
    return Page(items[after:end], str(end) if end < len(items) else None, len(items))


def _unescaped(segment: str) -> str:
    return storable(unquote(segment))


Caller = Annotated[Call, Depends(_call)]
Id = Annotated[str, Path(description="Percent-encoded, a slash as %2F."), AfterValidator(_unescaped)]
Limit = Annotated[int, Query(ge=1, le=500, description="The most items on a page.")]
_AFTER = "The `next` of the page before."
AfterCount = Annotated[int, Query(ge=0, description=_AFTER)]
AfterId = Annotated[str | None, Query(description=_AFTER)]


async def _filters(
    all: Annotated[
        bool, Query(description="Add negated, hypothetical, generic, rejected and relatives' events.")
    ] = False,
    since: Annotated[str | None, Query(description="From this year, month or day.", examples=["2024-03"])] = None,
    until: Annotated[str | None, Query(description="Up to this year, month or day.", examples=["2025"])] = None,
    category: Annotated[list[Category] | None, Query(description="Only this category; may be repeated.")] = None,
    concept: Annotated[
        str | None, Query(max_length=200, description="Only this concept, by key or name, and its kinds.")
    ] = None,
    text: Annotated[str | None, Query(description="Only entries whose label or mentions hold these words.")] = None,
    min_confidence: Annotated[float, Query(ge=0, le=1)] = 0,
    min_salience: Annotated[float, Query(ge=0, le=1)] = 0,
) -> Filters:
    first, last = day_of(since, "since", 0), day_of(until, "until", 1)
    if first and last and last < first:
        raise InputError("until is before since")
    return Filters(
        all=all,
        since=first,
        until=last,
        categories=tuple(category or ()),
        concept=concept or None,
        text=text or None,
        min_confidence=min_confidence,
        min_salience=min_salience,
    )


def day_of(value: str | None, name: str, end: int) -> date | None:
    try:
        return bounds(value)[end] if value else None
    except ValueError:
        raise InputError(f"{name} must be a year, month or day, such as 2024-03") from None


Filtering = Annotated[Filters, Depends(_filters)]
