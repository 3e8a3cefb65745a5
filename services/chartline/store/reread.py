"""Finds the messages that release 0.1.0 stored and that have since been sent again, so that each counts once.

That release kept a message's text but not its meaning, such as that it corrects one part of a report.
"""

from collections import defaultdict
from collections.abc import Sequence

from chartline.records.feed import PARTS, WHOLE
from chartline.store.versions import Revision, TextOf


def stored_twice(revisions: Sequence[Revision], text_of: TextOf) -> dict[Revision, Revision]:
    """Each revision that must not count, with the one that stands for the same message."""
    by_stamp: dict[tuple[object, ...], list[Revision]] = defaultdict(list)
    for each in revisions:
        by_stamp[each.patient_id, each.source, each.note_id, each.updated_at or each.version].append(each)
    twins: dict[Revision, Revision] = {}
    for group in by_stamp.values():
        earlier, later = [each for each in group if not each.feed], [each for each in group if each.feed]
        pairs = [(old, new) for old in earlier for new in later if _are_one_message(old, new, text_of)]
        if len(dict(pairs)) == len(earlier):
            twins |= dict(pairs)
        else:
            # Only their order of receipt ranks the old ones, and a resent report must not pass its correction.
            twins |= {new: old for old, new in pairs if _is_plain_original(new)}
    return twins


def _are_one_message(old: Revision, new: Revision, text_of: TextOf) -> bool:
    if old.first_received_at > new.first_received_at:
        return False
    before, now = (_lines(text_of(each.id)) for each in (old, new))
    if not before or not now:
        return not before and not now and (new.effect == PARTS or old.is_retraction == new.is_retraction)
    # An observation's name now stands before its text, on that line or above it.
    bare = {line if line in before else line.partition(": ")[2] or line for line in now}
    return before <= bare and all(line.endswith(":") for line in bare - before)


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines()} - {""}


def _is_plain_original(revision: Revision) -> bool:
    return revision.effect == WHOLE and not revision.is_correction and revision.confidentiality != "restricted"
