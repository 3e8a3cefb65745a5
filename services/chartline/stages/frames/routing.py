"""Decides whether a note is a report of the kind that a schema describes."""

from chartline.records.folding import fold
from chartline.records.note import Note
from chartline.stages.frames.schema import Routing

_OPENING = 400
_TITLE_INDENT = 45
_CHARACTERS_FOR_A_SIGN = 300


def is_report(note: Note, routing: Routing) -> bool:
    """By its type if that settles it; else by its subject together with its title or its wording."""
    note_type = fold(note.note_type or "")
    if routing.other_note_types and routing.other_note_types.search(note_type):
        return False
    if routing.note_types.search(note_type):
        return True
    text = fold(note.text)
    if routing.subject and not routing.subject.search(text):
        return False
    if routing.other_notes and any(routing.other_notes.match(line[:_OPENING]) for line in text.splitlines()):
        return False
    for line in text[:_OPENING].splitlines():
        if (title := routing.titles.search(line)) and title.start() <= _TITLE_INDENT:
            return True
    signs = sum(len(sign.findall(text)) for sign in routing.signs)
    return signs > 0 and signs >= len(text) / _CHARACTERS_FOR_A_SIGN
