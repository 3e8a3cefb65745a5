"""Keeps the frames of the notes that count, and the lesions that they follow."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from chartline.records.document import Document
from chartline.records.frame import Frame, frame_from_json, frame_to_json
from chartline.stages.frames.domains.breast.lesion_tracking import Followed, Report, follow
from chartline.stages.timeline import NoteRef
from chartline.store import tables
from chartline.store.database import in_parts

_frames = tables.frames.c


class FrameChange:
    """One change to a person's notes. It costs no query unless a note goes, or one with frames comes."""

    def __init__(self, connection: Connection, person_id: str, refs: Mapping[int, NoteRef], current: set[int]) -> None:
        self._connection, self._person_id, self._refs = connection, person_id, refs
        self._revisions = {_key(refs[revision]): revision for revision in current}
        self._changed = False

    def drop(self, revisions: Sequence[int]) -> None:
        for part in in_parts(revisions):
            gone = self._connection.execute(delete(tables.frames).where(_frames.revision_id.in_(part)))
            self._changed |= gone.rowcount > 0

    def add(self, document: Document) -> None:
        if document.frames:
            owner = {"revision_id": self._revisions[_key(document.note)], "person_id": self._person_id}
            rows = [_frame_to_row(frame) | owner | {"position": at} for at, frame in enumerate(document.frames)]
            self._connection.execute(insert(tables.frames), rows)
            self._changed = True

    def write(self) -> None:
        if not self._changed:
            return
        self._connection.execute(delete(tables.sightings).where(tables.sightings.c.person_id == self._person_id))
        rows = [
            {
                name: getattr(lesion, name)
                for name in ("label", "organ", "laterality", "quadrant", "clock", "distance_mm")
            }
            | {
                name: getattr(seen, name)
                for name in ("size_mm", "score", "subcategory", "resolved", "begin", "end", "text")
            }
            | {"lesion_id": lesion.id, "person_id": self._person_id, "revision_id": self._revisions[_key(seen)]}
            for lesion in stored_follow_up(self._connection, self._person_id, self._refs).lesions
            for seen in lesion.observations
        ]
        if rows:
            self._connection.execute(insert(tables.sightings), rows)


def stored_follow_up(connection: Connection, person_id: str, refs: Mapping[int, NoteRef]) -> Followed:
    query = select(tables.frames).where(_frames.person_id == person_id).order_by(_frames.position)
    frames: dict[NoteRef, list[Frame]] = {}
    for row in connection.execute(query).mappings():
        frames.setdefault(refs[row["revision_id"]], []).append(frame_from_json(dict(row)))
    return _follow(frames)


def follow_up_of(documents: Iterable[Document]) -> Followed:
    return _follow({NoteRef.of(document.note): document.frames for document in documents if document.frames})


def _follow(frames: Mapping[NoteRef, Sequence[Frame]]) -> Followed:
    return follow(Report(date.fromordinal(note.day).isoformat(), *_key(note), frames[note]) for note in sorted(frames))


def _key(note: Any) -> tuple[str, str, str]:
    return note.patient_id, note.source, note.note_id


def _frame_to_row(frame: Frame) -> dict[str, Any]:
    common = {name: frame.fields.get(name) for name in ("laterality", "temporality", "subcategory")}
    score = frame.fields.get("score")
    return frame_to_json(frame) | common | {"score": score if isinstance(score, int) else None}
