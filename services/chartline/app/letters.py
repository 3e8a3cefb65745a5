"""Decides whether a dead letter's bytes may be shown."""

import logging
from contextlib import ExitStack

from chartline.app.auditing import Audit
from chartline.app.settings import DEFAULT_DB, existing_store
from chartline.records.errors import InputError
from chartline.store import Browser, Store, Subject, UnknownPatientError
from chartline.streaming.dead_letters import DeadLetter
from chartline.streaming.inspecting import Inspection, inspect_message
from chartline.streaming.messages import Incoming, Outgoing
from chartline.streaming.registry import Registry

_RESTRICTED = "it is, or may be, a restricted note: give --allow-restricted"


def readable_original(
    letter: DeadLetter, original: Outgoing, registry: Registry | None, db: str, allow_restricted: bool
) -> bytes:
    """Blocks. Raises InputError if it is withheld."""
    message = Incoming(letter.topic, letter.partition, letter.offset, 0, original.key, original.value, original.headers)
    found = inspect_message(message, registry)
    refusal = _RESTRICTED if found.may_be_restricted and not allow_restricted else None
    with ExitStack() as stack:
        try:
            store = stack.enter_context(existing_store(db, None, allow_restricted))
        except InputError:
            if db != DEFAULT_DB:
                raise
            logging.getLogger("chartline").warning("with no --db, erasures are not checked and nothing is logged")
        else:
            refusal = _refusal_by(store, letter, found) or refusal
            subjects = [Subject(name, letter.source, letter.note_id) for name in sorted(found.patient_ids)]
            Audit(store).record("refused dead letter" if refusal else "read dead letter", subjects or [None])
    if refusal:
        raise InputError(f"{letter.id} is withheld, since {refusal}")
    return original.value or b""


def _refusal_by(store: Store, letter: DeadLetter, found: Inspection) -> str | None:
    # Feeds key their messages by patient, which names one whose message cannot be read.
    ids = found.patient_ids or {(letter.key or b"").decode(errors="replace")}
    if store.of_erased_patients(found.notes) or any(map(store.is_erased, ids)):
        return "its patient has been erased"
    keys = [(note.patient_id, note.source, note.note_id) for note in found.notes]
    keys += [(name, letter.source or "", letter.note_id) for name in ids if letter.note_id]
    for key in keys:
        # A revision that says nothing of its confidentiality keeps the stored one's restriction.
        try:
            if Browser(store).is_withheld(key):
                return _RESTRICTED
        except UnknownPatientError:
            continue
    return None
