"""Stores a feed's merges, unlinks and moves. A merge becomes an alias, which users see and may undo."""

import logging
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, and_, insert, or_, select, update

from chartline.records.decision import Decision
from chartline.records.patient_change import MERGE, MOVE, UNLINK, PatientChange
from chartline.store import tables
from chartline.store.database import insert_missing
from chartline.store.deciding import apply_aliases, now
from chartline.store.deriving import Deriver
from chartline.store.erasure import erased_among
from chartline.store.identifiers import Filing
from chartline.store.ownership import Move
from chartline.store.people import lock_people, person_of
from chartline.store.revisions import Stamps
from chartline.store.rows import decision_to_row, digest_of_change
from chartline.store.saving import warn_of_strangers
from chartline.store.winners import lock_related, order_of_change, refresh, stored_revisions

_changes, _decisions = tables.patient_changes.c, tables.decisions.c
_log = logging.getLogger(__name__)

# How the author of a feed's alias begins. FHIR is one of HL7's standards too.
_FEED = "HL7 feed"


def apply(connection: Connection, changes: Sequence[PatientChange], stamps: Stamps, deriver: Deriver) -> list[str]:
    """Returns every id of each person concerned. The caller writes alone."""
    filing = Filing(connection, {each for change in changes for each in (change.former, change.patient)})
    concerned: set[str] = set()
    for change in changes:
        pair = filing.patient_id(change.former), filing.patient_id(change.patient)
        if erased_among(connection, pair):
            _log.warning("a %s names an erased patient, and is dropped", change.kind)
            continue
        concerned.update(name for person in lock_people(connection, pair) for name in person.patient_ids)
        row = {name: getattr(change, name) for name in ("kind", "source", "happened_at", *Move._fields[2:])}
        row |= {"former_id": pair[0], "patient_id": pair[1], "digest": digest_of_change(change)}
        row["received_at"] = change.received_at or stamps.next()
        if connection.scalar(insert_missing(connection, tables.patient_changes).returning(_changes.digest), row):
            _take_effect(connection, change, *pair)
    filing.write()
    people = lock_related(connection, concerned)
    refresh(connection, people, set(), deriver)
    warn_of_strangers(filing)
    return sorted(name for person in people for name in person.patient_ids)


def _take_effect(connection: Connection, change: PatientChange, former_id: str, patient_id: str) -> None:
    if change.kind == MOVE:
        if former_id != patient_id and not _finds_notes(connection, change, former_id):
            _log.warning(
                "a move of an account or visit fits no note so far: it will take such notes as they come, "
                "but release 0.1.0 stored notes without their account"
            )
    elif former_id != patient_id:
        _follow_latest(connection, former_id, patient_id)


def _finds_notes(connection: Connection, change: PatientChange, former_id: str) -> bool:
    move = Move(former_id, "", change.account, change.visit, None, None)
    stored = stored_revisions(connection, [person_of(connection, former_id)])
    return any(move.takes(each.feed.account if each.feed else None, each.encounter_id) for each in stored)


def _follow_latest(connection: Connection, one: str, other: str) -> None:
    """Makes the feed's aliases between two ids say what the latest of its merges and unlinks says."""
    sent = select(tables.patient_changes).where(_between(_changes.former_id, _changes.patient_id, one, other))
    history = sorted(connection.execute(sent.where(_changes.kind != MOVE)), key=order_of_change)
    latest, author = history[-1], f"{_FEED} {history[-1].source}".strip()
    decided = select(tables.decisions).where(_between(_decisions.patient_id, _decisions.same_as, one, other))
    aliases = connection.execute(decided.order_by(_decisions.id)).all()
    wanted = (latest.former_id, latest.patient_id) if latest.kind == MERGE else None
    in_force = [alias for alias in aliases if alias.undone_at is None]
    outdated = [a.id for a in in_force if a.author.startswith(_FEED) and (a.patient_id, a.same_as) != wanted]
    if outdated:
        undo = update(tables.decisions).where(_decisions.id.in_(outdated))
        connection.execute(undo.values(undone_by=author, undone_at=now()))
    was_refused = bool(aliases) and not (aliases[-1].undone_by or _FEED).startswith(_FEED)
    is_new = wanted is not None and not was_refused and not any((a.patient_id, a.same_as) == wanted for a in in_force)
    if is_new:
        signed = {"author": author, "reason": "patient merge", "made_at": now()}
        alias = Decision(kind="alias", patient_id=latest.former_id, same_as=latest.patient_id, **signed)  # type: ignore[arg-type]
        connection.execute(insert(tables.decisions), decision_to_row(alias))
    if outdated or is_new:
        apply_aliases(connection, (one, other))
    if latest.kind == UNLINK and person_of(connection, one).id == person_of(connection, other).id:
        _log.warning(
            "two patients that a feed has unlinked are still one person, through a user's alias or other merges: "
            "`chartline decisions list` shows them, and `chartline decisions undo` parts them"
        )


def _between(first: Any, second: Any, one: str, other: str) -> Any:
    return or_(and_(first == one, second == other), and_(first == other, second == one))
