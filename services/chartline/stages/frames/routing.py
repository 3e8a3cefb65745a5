"""Decides whether a note is a report of the kind that a schema describes."""

from chartline.records.folding import fold
from chartline.records.note import Note
from chartline.stages.frames.schema import Routing

_OPENING = 400
_TITLE_INDENT, _LONGEST_TITLE = 45, 80
_CHARACTERS_FOR_A_SIGN = 300


def is_report(note: Note, routing: Routing) -> bool:
    """Whether the note's type says so, or else its text has the subject and either a title or enough signs."""
    note_type = fold(note.note_type or "")
    named = routing.note_types.search(note_type) is not None
    if named != bool(routing.other_note_types and routing.other_note_types.search(note_type)):
        return named
    text = fold(note.text)
    if routing.subject and not routing.subject.search(text):
        return False
    opening = text.lstrip()[:_OPENING].splitlines()
    titles = [line for line in opening if (title := routing.titles.search(line)) and title.start() <= _TITLE_INDENT]
    if routing.other_notes and any(routing.other_notes.match(line[:_OPENING]) for line in text.splitlines()):
        # A report may borrow a heading from a clinic note, but then its title comes first and stands alone.
        first = opening[0]
        return first in titles and len(first) <= _LONGEST_TITLE and not routing.other_notes.match(first)
    signs = sum(len(sign.findall(text)) for sign in routing.signs)
    return bool(titles) or signs >= max(1, len(text) / _CHARACTERS_FOR_A_SIGN)
