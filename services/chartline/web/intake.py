"""The routes that take notes."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial

from anyio import to_thread
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from chartline.records.annotated import annotations_to_json
from chartline.records.document import Document
from chartline.records.errors import InputError
from chartline.records.note import Note, note_from_mapping
from chartline.stages.batches import batches
from chartline.store import Subject, note_key
from chartline.web.context import Call, Caller
from chartline.web.errors import documented, failure
from chartline.web.roles import READING, allow
from chartline.web.shapes import AnnotatedNote, note_schema, request_body
from chartline.web.users import Role

router = APIRouter(tags=["notes"], responses=documented(403, 413, 415))

_JSON, _JSON_LINES = "application/json", "application/x-ndjson"
_NOTE = note_schema("patient_id", "note_id", "created_at", "text")


@dataclass(frozen=True, slots=True)
class Rejection:
    # In the list, or the line, from 1.
    position: int
    cause: str


@dataclass(frozen=True, slots=True)
class Receipt:
    accepted: int
    rejected: list[Rejection]


@router.post(
    "/annotate", response_model=AnnotatedNote, openapi_extra=request_body({_JSON: note_schema("created_at", "text")})
)
@allow(*READING, Role.FEED)
async def annotate(call: Caller, request: Request, explain: bool = False) -> Response:
    """What `chartline annotate` prints for one note. With `explain`, each event has `rules`. Nothing is stored."""
    _media_type(request, _JSON)
    note = _note(_parsed(await request.body()), patient_id="-", note_id="-")
    run = call.backend.explain if explain else call.backend.annotate
    (document,) = await to_thread.run_sync(run, [note], limiter=call.services.model_turn)
    return JSONResponse(annotations_to_json(document, explain=explain))


@router.post(
    "/notes",
    response_model=Receipt,
    responses={202: {"model": Receipt, "description": "Kafka has the notes."}},
    openapi_extra=request_body(
        {_JSON: {"anyOf": [_NOTE, {"type": "array", "items": _NOTE}]}, _JSON_LINES: {"type": "string"}}
    ),
)
@allow(Role.FEED)
async def add_notes(call: Caller, request: Request) -> Response:
    """Store a note, a list of notes or JSON Lines, or publish them if the server has brokers. Safe to repeat.

    If some cannot be read, the others are still taken, and the answer is 422 with `accepted` and `rejected` added.
    """
    as_lines = _media_type(request, _JSON, _JSON_LINES) == _JSON_LINES
    take = partial(_take, call, await request.body(), as_lines)
    receipt = await to_thread.run_sync(take, limiter=None if call.backend.publish else call.services.model_turn)
    for first in receipt.rejected[:1]:
        return failure(422, f"note {first.position}: {first.cause}", **asdict(receipt))
    return JSONResponse(asdict(receipt), 202 if call.backend.publish else 200)


def _take(call: Call, body: bytes, as_lines: bool) -> Receipt:
    notes: list[Note] = []
    positions: dict[int, int] = {}
    rejected: list[Rejection] = []
    for position, item in _items(body, as_lines):
        try:
            notes.append(_note(_parsed(item) if isinstance(item, bytes) else item))
            positions[id(notes[-1])] = position
        except InputError as error:
            rejected.append(Rejection(position, str(error)))
    call.store.check_allowed({name for note in notes for name in (note.patient_id, note.moved_from)})
    accepted = 0
    for batch in batches(notes):
        faults = dict(_publish(call, batch) if call.backend.publish else _store(call, batch))
        taken = [note for note in batch if id(note) not in faults]
        call.record("send note", [Subject(*note_key(note)) for note in taken])
        accepted += len(taken)
        rejected += [Rejection(positions[note], cause) for note, cause in faults.items()]
    return Receipt(accepted, sorted(rejected, key=lambda rejection: rejection.position))


def _publish(call: Call, notes: list[Note]) -> Iterator[tuple[int, str]]:
    assert call.backend.publish is not None
    for note in notes:
        try:
            call.backend.publish(note)
        except InputError as error:
            yield id(note), str(error)


def _store(call: Call, notes: list[Note]) -> Iterator[tuple[int, str]]:
    documents: list[Document] = []
    for note in notes:
        try:
            documents += call.backend.annotate([note])
        except InputError as error:
            yield id(note), str(error)
    call.store.save(documents)


def _items(body: bytes, as_lines: bool) -> list[tuple[int, object]]:
    if as_lines:
        return [(number, line) for number, line in enumerate(body.splitlines(), start=1) if line.strip()]
    parsed = _parsed(body)
    return list(enumerate(parsed if isinstance(parsed, list) else [parsed], start=1))


def _media_type(request: Request, *accepted: str) -> str:
    """No form of another site can send these types without the browser asking first."""
    given = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if given not in accepted:
        raise HTTPException(415, f"send the header Content-Type: {' or '.join(accepted)}")
    return given


def _parsed(data: bytes) -> object:
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise InputError(f"it is not JSON, at character {error.pos + 1}") from None
    except (ValueError, RecursionError):
        raise InputError("it is not JSON in UTF-8 of a sensible depth") from None


def _note(item: object, **defaults: str) -> Note:
    if not isinstance(item, dict):
        raise InputError("a note is a JSON object")
    return note_from_mapping(defaults | item)
