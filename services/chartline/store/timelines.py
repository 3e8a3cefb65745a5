"""Reads a person's timeline."""

from collections import defaultdict

from sqlalchemy import Connection, func, select

from chartline.records.entry import Citation, Entry, Timeline
from chartline.records.tables import by_table
from chartline.stages.timeline import NoteRef, entries_of, events_of, in_time_order
from chartline.stages.timeline.reviewed_frames import with_reviewed_frames
from chartline.stages.timeline.selecting import Precedences
from chartline.stages.timeline.tables import build_rows
from chartline.store import tables
from chartline.store.deriving import Deriver, decisions_in_force, stored_documents
from chartline.store.frames import follow_up_of, stored_follow_up
from chartline.store.people import Person
from chartline.store.purged import claims_in
from chartline.store.revisions import counting, standing_of
from chartline.store.rows import entry_from_row
from chartline.store.table_rows import stored_rows
from chartline.vocabulary import has_local_files

_notes, _mentions = tables.notes.c, tables.mentions.c


def read_timeline(connection: Connection, person: Person, deriver: Deriver) -> Timeline:
    """With every entry. The reader's own vocabulary files and setting for restricted notes beat the writer's."""
    standing = standing_of(connection, person.patient_ids)
    visible = counting(standing, deriver.allow_restricted)
    other_words = has_local_files(deriver.matcher.vocabulary.fingerprint) and person.derived_with != deriver.stamp
    if not other_words and visible == {row.id for row in standing if row.counts}:
        refs = {row[0]: NoteRef.written_at(*row[1:5]) for row in standing}
        entries = _stored_entries(connection, person, refs)
        followed = stored_follow_up(connection, person.id, refs)
        rows = stored_rows(connection, person.id)
    else:
        documents = list(stored_documents(connection, sorted(visible)))
        decisions = decisions_in_force(connection, person, visible)
        followed = follow_up_of(with_reviewed_frames(document, decisions) for document in documents)
        events = events_of(
            (c for each in documents for c in claims_in(each, deriver.matcher, decisions)), deriver.matcher
        )
        last_day = max((document.note.day.toordinal() for document in documents), default=1)
        entries, rows = entries_of(events, deriver.matcher), build_rows(events, deriver.matcher, last_day)
    unread = select(_notes.id).join(tables.annotations).where(func.coalesce(tables.annotations.c.skipped, "") != "")
    skipped = connection.scalars(unread.where(_notes.patient_id.in_(person.patient_ids)))
    return Timeline(
        patient_id=person.id,
        aliases=tuple(name for name in person.patient_ids if name != person.id),
        note_count=len(visible),
        skipped_notes=len(visible.intersection(skipped)),
        entries=tuple(entries),
        lesions=followed.lesions,
        risk_scores=followed.risk_scores,
        **by_table(rows),
    )


def _stored_entries(connection: Connection, person: Person, refs: dict[int, NoteRef]) -> list[Entry]:
    columns = (_mentions.revision_id, _mentions.begin, _mentions.end, _mentions.text, _mentions.entry_id)
    rows = connection.execute(select(*columns, _mentions.follows).where(_mentions.person_id == person.id))
    citations = defaultdict(list)
    precedences: Precedences = {}
    for note, begin, end, text, entry_id, follows in sorted((refs[row[0]], *row[1:]) for row in rows):
        citations[entry_id].append(Citation(note.patient_id, note.source, note.note_id, begin, end, text))
        if follows:
            precedences[note.patient_id, note.source, note.note_id, begin] = list(map(int, follows.split()))
    stored = connection.execute(select(tables.entries).where(tables.entries.c.person_id == person.id)).mappings()
    return in_time_order((entry_from_row(row, citations[row["id"]]) for row in stored), precedences)
