"""Applies a message that corrects, deletes or appends some observations of a report, and leaves the others."""

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from chartline.records.feed import Feed, Part


class Piece(NamedTuple):
    """A part of one revision's text."""

    revision: int
    part: Part

    def text(self, text_of: Callable[[int], str]) -> str:
        return text_of(self.revision)[self.part.begin : self.part.end]


def pieces_of(revision: int, feed: Feed | None, text_of: Callable[[int], str]) -> tuple[Piece, ...]:
    """Those with text. A revision that lists no parts is one piece, which no observation names."""
    parts = feed.parts if feed and feed.parts else (Part("\0", "", 0, len(text_of(revision))),)
    return tuple(Piece(revision, part) for part in parts if part.end > part.begin)


def amended(
    before: Sequence[Piece],
    sent: Sequence[Piece],
    parts: Sequence[Part],
    known: Collection[tuple[str, str]],
    whole: int,
    text_of: Callable[[int], str],
) -> tuple[Piece, ...] | None:
    """The report after the message, or None if the message proves to be a whole report itself.

    `sent` are those of the message's `parts` that have text. `known` are the keys that the report has ever had, and
    `whole` is its last whole revision.
    """
    changing = [part for part in parts if not part.appended]
    corrections = [piece for piece in sent if not piece.part.appended]
    # A message that keeps a part without sending it cannot be the whole report.
    may_be_whole = not any(part.appended and part.begin == part.end for part in parts)
    if may_be_whole and changing and not any(_is_same_part(part, *key) for part in changing for key in known):
        return None
    kept = [piece for piece in before if not any(_names(part, piece) for part in changing)]
    if corrections and all(piece.part.attachment for piece in kept):
        # All of the text is corrected, so a rendition of the old text must go too.
        return None
    original = [piece for piece in before if piece.revision == whole]
    if may_be_whole and _repeats_unchanged_part(original, corrections, text_of):
        return None
    after: list[Piece] = []
    for piece in before:
        if piece in kept:
            after.append(piece)
        else:
            after += [new for new in corrections if _names(new.part, piece) and new not in after]
    after += [new for new in corrections if new not in after]
    for addition in (piece for piece in sent if piece.part.appended):
        _append(after, addition, text_of)
    return tuple(after)


def _is_same_part(part: Part, code: str, sub_id: str) -> bool:
    """A part with no sub-id is the whole observation."""
    return part.code == code and (part.sub_id == sub_id or not part.sub_id or not sub_id)


def _names(part: Part, piece: Piece) -> bool:
    return _is_same_part(part, piece.part.code, piece.part.sub_id)


def _repeats_unchanged_part(
    original: Sequence[Piece], corrections: Sequence[Piece], text_of: Callable[[int], str]
) -> bool:
    """A sender that marks even unchanged parts as corrected is sending the whole report."""
    if len({(piece.part.code, piece.part.sub_id) for piece in corrections}) < 2:
        return False
    return any(
        _names(new.part, old) and new.text(text_of) == old.text(text_of) for new in corrections for old in original
    )


def _append(pieces: list[Piece], addition: Piece, text_of: Callable[[int], str]) -> None:
    """After the last piece of its key, or else at the end. A resend adds nothing."""
    same = [index for index, piece in enumerate(pieces) if _names(addition.part, piece)]
    lines = f"\n{addition.text(text_of)}\n"
    if not any(lines in f"\n{pieces[index].text(text_of)}\n" for index in same):
        pieces.insert(same[-1] + 1 if same else len(pieces), addition)


def joined(pieces: Sequence[Piece], text_of: Callable[[int], str]) -> str:
    """Lines of one observation follow one another, and a blank line parts two observations."""
    text = pieces[0].text(text_of)
    for previous, piece in pairwise(pieces):
        text += ("\n" if previous.part.code == piece.part.code else "\n\n") + piece.text(text_of)
    return text
