"""The conventions of BI-RADS: the letter of category 4, and the side that a report's overall score is about."""

import re
from collections import defaultdict

from chartline.records.frame import FieldValue, Frame
from chartline.stages.frames.domains.breast.frames import (
    LESION,
    RISK_SCORE,
    is_current,
    mention_of,
    with_field,
    without,
)
from chartline.stages.frames.domains.domain import Source
from chartline.stages.note_context import sentence_at, sentence_index

_SIDES: frozenset[FieldValue] = frozenset({"left", "right"})
# A report's overall score is that of its worse side. Only these say that neither side has anything to follow up.
_REASSURING = (1, 2)
_INCOMPLETE, _SUSPICIOUS = 0, 4
# The sorts of lesion that do not raise a score.
_BENIGN_SORTS = frozenset({"cyst", "collection"})
# "4B", "4 b", "4-B", "4 (4B)". A lone "A" before a longer word is an article or a preposition.
_SUBCATEGORY = re.compile(r"\D*?(?:4|IV)(?:(?: ?\()?4?([abc])|[ -]([bc]|a(?![ \t]+\w\w)))(?![\w'’])", re.IGNORECASE)
_LONGEST_SUFFIX = 12


def add_subcategories(frames: list[Frame], source: Source) -> list[Frame]:
    """Give a score of 4 its `subcategory`: A, B or C."""
    return [_with_subcategory(frame, source.document.note.text) for frame in frames]


def _with_subcategory(frame: Frame, text: str) -> Frame:
    if frame.type != RISK_SCORE or frame.fields.get("score") != _SUSPICIOUS:
        return frame
    found = _SUBCATEGORY.match(text, frame.trigger.begin, frame.trigger.end + _LONGEST_SUFFIX)
    return with_field(frame, "subcategory", (found[1] or found[2]).upper()) if found else frame


def side_scores(frames: list[Frame], source: Source) -> list[Frame]:
    """A worrying score that names no side is about the side with the finding. If that is unclear, it has no side."""
    sides_of_trigger = defaultdict(set)
    for frame in frames:
        if _is_overall_score(frame):
            sides_of_trigger[frame.trigger.begin].add(frame.fields.get("laterality"))
    kept = []
    for frame in frames:
        if not _is_overall_score(frame) or sides_of_trigger[frame.trigger.begin] != _SIDES:
            kept.append(frame)
        elif sides := _sides_meant(frame, frames, source):
            if frame.fields["laterality"] in sides:
                kept.append(frame)
        elif frame.fields["laterality"] == "left":
            kept.append(without(frame, "laterality", "laterality"))
    return kept


def _is_overall_score(frame: Frame) -> bool:
    worrying = is_current(frame, RISK_SCORE) and frame.fields.get("score") not in _REASSURING
    return worrying and mention_of(frame, "laterality") is None


def _sides_meant(score: Frame, frames: list[Frame], source: Source) -> set[FieldValue]:
    """Those of the findings in its sentence; else the only side that has no other score, or has a finding."""
    sorts_of = source.schema.frames[LESION].sorts_of
    lesions = [frame for frame in frames if is_current(frame, LESION)]
    worrying = [frame for frame in lesions if not sorts_of(frame.trigger.text) <= _BENIGN_SORTS]
    sentence = sentence_at(source.document, score.trigger.begin)
    if beside := _sides_of([frame for frame in worrying if sentence.begin <= frame.trigger.begin < sentence.end]):
        # "Bilateral masses, BI-RADS 3" is about both.
        return beside
    own_scores = [frame for frame in frames if is_current(frame, RISK_SCORE) and mention_of(frame, "laterality")]
    same = [frame for frame in own_scores if frame.fields.get("score") == score.fields.get("score")]
    if same:
        return _sides_of(same)
    possible = set(_SIDES) - _sides_of(own_scores)
    for sides in (possible, possible & _sides_of(lesions), possible & _sides_of(worrying)):
        if len(sides) == 1:
            return sides
    # An examination can be incomplete on both sides, as when the breasts are dense.
    return possible if score.fields.get("score") == _INCOMPLETE else set()


def side_biopsies(frames: list[Frame], source: Source) -> list[Frame]:
    """A planned biopsy whose sentence names no side is not on the side that has a reassuring score."""
    scores = [frame for frame in frames if is_current(frame, RISK_SCORE)]
    worrying = _sides_of([frame for frame in scores if frame.fields.get("score") not in _REASSURING])
    cleared = _sides_of(scores) - worrying
    if not worrying:
        return frames
    sided = []
    for frame in frames:
        misplaced = frame.fields.get("laterality") in cleared and _is_biopsy_without_own_side(frame, source)
        sided.append(without(frame, "laterality", "laterality") if misplaced else frame)
    return sided


def _is_biopsy_without_own_side(frame: Frame, source: Source) -> bool:
    if (frame.fields.get("procedure"), frame.fields.get("temporality")) != ("biopsy", "after"):
        return False
    side, document = mention_of(frame, "laterality"), source.document
    return side is None or sentence_index(document, side.begin) != sentence_index(document, frame.trigger.begin)


def _sides_of(frames: list[Frame]) -> set[FieldValue]:
    return {frame.fields["laterality"] for frame in frames if "laterality" in frame.fields}
