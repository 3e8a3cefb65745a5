"""Recognises a document whose file has moved. Its id is its name and a hash of its path, so the move changed it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from chartline.store.versions import Revision, TextOf

_FROM_A_PATH = re.compile(r"(.*)-[0-9a-f]{8}", re.DOTALL)

# A patient, a source and a note's id.
_Key = tuple[str, str, str]


def first_ids(revisions: Sequence[Revision], text_of: TextOf) -> dict[Revision, str]:
    """For each revision of a file that has been in several places, the id that the file had first."""
    places: dict[_Key, set[_Key]] = {}
    for copies in _copies(revisions, text_of):
        joined = {place for copy in copies for place in places.get(_key(copy), {_key(copy)})}
        places |= dict.fromkeys(joined, joined)
    moved = sorted((r for r in revisions if _key(r) in places), key=lambda r: (r.first_received_at, r.note_id))
    first: dict[_Key, str] = {}
    return {each: first.setdefault(min(places[_key(each)]), each.note_id) for each in moved}


def _key(revision: Revision) -> _Key:
    return revision.patient_id, revision.source, revision.note_id


def _copies(revisions: Sequence[Revision], text_of: TextOf) -> Iterator[list[Revision]]:
    """Groups that agree on the patient, source, file name, date and text."""
    namesakes: dict[tuple[str, ...], list[Revision]] = defaultdict(list)
    for revision in revisions:
        if revision.has_text and (named := _FROM_A_PATH.fullmatch(revision.note_id)):
            namesakes[revision.patient_id, revision.source, named[1], revision.created_at].append(revision)
    for group in (each for each in namesakes.values() if _may_have_moved(each)):
        by_text: dict[str, list[Revision]] = defaultdict(list)
        for revision in group:
            by_text[text_of(revision.id)].append(revision)
        yield from (copies for text, copies in by_text.items() if text.strip() and _may_have_moved(copies))


def _may_have_moved(group: Sequence[Revision]) -> bool:
    """A sender's own ids may look like a file's. One known file is enough, as release 0.1.0 marked none."""
    return len({each.note_id for each in group}) > 1 and any(each.file_name for each in group)
