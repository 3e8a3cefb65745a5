"""Tells a lesion's size today from the size that it had, and from the amount by which it has changed."""

import re
from collections import defaultdict
from collections.abc import Sequence

from chartline.languages import language_of
from chartline.records.folding import fold
from chartline.records.frame import Frame, FrameMention
from chartline.stages.frames.domains.breast.frames import LESION, is_current, mention_of, with_field, without
from chartline.stages.frames.domains.breast.sites import site_agreement
from chartline.stages.frames.domains.domain import Source
from chartline.stages.note_context import sentence_at

_REACH = 80
# "(+4 mm)" and "(-4 mm)". The sign may be inside the mention or just before it.
_SIGNED = re.compile(r"(?:\( ?[+−-]|[,;] ?\+) ?\Z")
_FROM_FIRST_DIGIT = re.compile(r"\d.*", re.DOTALL)


class _Size:
    """A size in a report, and what the words around it say."""

    def __init__(self, mention: FrameMention, source: Source) -> None:
        self._text, self._words = source.document.note.text, language_of(source.document).frames.sizes
        sentence = sentence_at(source.document, mention.begin)
        self.mention = mention
        self.before = fold(self._text[max(sentence.begin, mention.begin - _REACH) : mention.begin])
        self.after = fold(self._text[mention.end : min(sentence.end, mention.end + _REACH)])

    def leads_to(self, other: "_Size") -> bool:
        """Whether the two are the ends of a change: "has grown from 8 mm to 12 mm"."""
        if not 0 < other.mention.begin - self.mention.end <= _REACH or not self._words.change_from.search(self.before):
            return False
        return bool(self._words.change_to.fullmatch(fold(self._text[self.mention.end : other.mention.begin])))

    @property
    def is_difference(self) -> bool:
        if _SIGNED.search(self.before + _FROM_FIRST_DIGIT.sub("", self.mention.text)):
            return True
        return bool(self._words.difference_before.search(self.before) or self._words.difference_after.match(self.after))

    @property
    def is_present(self) -> bool:
        return bool(self._words.present_before.search(self.before))

    def is_earlier(self, others: Sequence["_Size"]) -> bool:
        """`others` are the other sizes of the same lesion."""
        if any(self.leads_to(other) for other in others):
            return True
        if self._words.earlier_before.search(self.before) or self._words.earlier_after.match(self.after):
            # "Which measured 14 mm, is stable" still does.
            return bool(others) or not self._words.unchanged.search(self.after)
        if self.is_present:
            return False
        # Some reports tell all in the past tense, so that alone does not make a size earlier.
        superseded = any(other.is_present for other in others) or self._words.changed.search(self.after)
        return bool(superseded and self._words.past_before.search(self.before))


def drop_differences(frames: list[Frame], source: Source) -> list[Frame]:
    """Take no size from "has grown by 4 mm", and no operation from the word for that growth."""
    growth, text = language_of(source.document).frames.sizes.growth, source.document.note.text
    kept = []
    for frame, size, others in _with_sizes(frames, source):
        trigger = frame.trigger
        if frame.type != LESION and growth.match(fold(text[trigger.begin : trigger.end + _REACH])):
            continue
        if size is None or not size.is_difference or any(size.leads_to(other) for other in others):
            kept.append(frame)
        elif all(other.is_difference for other in others):
            kept.append(_as_of_today(without(frame, "size_mm", "size")))
    return kept


def date_sizes(frames: list[Frame], source: Source) -> list[Frame]:
    """In "the mass, which measured 14 mm, measures 8 mm", the first frame is earlier and the second is current."""
    dated = []
    for frame, size, others in _with_sizes(frames, source):
        if size is None:
            dated.append(frame)
        elif size.is_earlier(others):
            dated.append(with_field(frame, "temporality", "before"))
            if is_current(frame, LESION) and not others:
                # The lesion is still there, though the report gives it no new size.
                dated.append(without(frame, "size_mm", "size"))
        elif _is_latest(frame, size, others):
            dated.append(_as_of_today(frame))
        else:
            dated.append(frame)
    return dated


def _is_latest(frame: Frame, size: _Size, others: Sequence[_Size]) -> bool:
    """Whether the size is today's, because it takes the place of an earlier one."""
    if size.is_present:
        return any(other.is_earlier([size]) for other in others)
    # "In 2019 it had grown from 5 to 8 mm" is all in the past.
    return mention_of(frame, "temporality") is None and any(other.leads_to(size) for other in others)


def _as_of_today(frame: Frame) -> Frame:
    if is_current(frame, LESION):
        return frame
    return with_field(without(frame, "temporality", "temporality"), "temporality", "overlap")


def _with_sizes(frames: Sequence[Frame], source: Source) -> list[tuple[Frame, _Size | None, list[_Size]]]:
    """Each frame with its size, and with the other sizes that its trigger has in the same place."""
    sizes = [_Size(mention, source) if (mention := mention_of(frame, "size")) else None for frame in frames]
    by_trigger = defaultdict(list)
    for frame, size in zip(frames, sizes, strict=True):
        if size and frame.type == LESION:
            by_trigger[frame.trigger.begin].append((frame, size))
    found: list[tuple[Frame, _Size | None, list[_Size]]] = []
    for frame, size in zip(frames, sizes, strict=True):
        if size is None or frame.type != LESION:
            found.append((frame, None, []))
            continue
        siblings = by_trigger[frame.trigger.begin]
        others = [other for twin, other in siblings if other.mention != size.mention and _in_one_place(frame, twin)]
        found.append((frame, size, others))
    return found


def _in_one_place(one: Frame, other: Frame) -> bool:
    sides = {one.fields.get("laterality"), other.fields.get("laterality")}
    return sides != {"left", "right"} and site_agreement(one.fields, other.fields) is not None
