"""Joins a message that was sent in fragments: each but the last ends in DSC, whose pointer the next has in MSH-14."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from chartline.files import limits
from chartline.formats.hl7v2.message import parse_header
from chartline.formats.hl7v2.notes import read_message
from chartline.formats.items import Fault, Item, ReadOptions
from chartline.records.errors import InputError

_LINES = re.compile(rb"\r\n|\r|\n")
_CUT_SHORT = "the message is continued (DSC), but its next fragment has not come, so none of it was read"
_NO_START = "the message continues another (MSH-14) that has not come: send all of its fragments, in order"


@dataclass(slots=True, repr=False)
class _Fragment:
    content: bytes
    place: str
    is_joined: bool = False


class Fragments:
    """Holds fragments in memory. A start is kept once it is joined, since its last fragment may be sent again."""

    def __init__(self) -> None:
        # Both by sender and pointer, oldest first.
        self._starts: dict[tuple[str, ...], _Fragment] = {}
        self._early: dict[tuple[str, ...], _Fragment] = {}

    def read(self, content: bytes, place: str, options: ReadOptions) -> Iterator[Item]:
        """The items of the message that this completes, if it does."""
        try:
            header = parse_header(content)
        except InputError as error:
            yield Fault(place, str(error))
            return
        sender, separator = (header.raw(3), header.raw(4)), header.syntax.field.encode("latin-1")
        if header.value(14) and (start := self._starts.get((*sender, header.value(14)))):
            start.is_joined, content = True, _joined(start.content, content)
        elif header.value(14) and not _begins_a_message(content, separator):
            yield from _hold(self._early, (*sender, header.value(14)), _Fragment(content, place), _NO_START)
            return
        content, pointer = _without_pointer(content, separator)
        if len(content) > limits.MESSAGE_BYTES:
            yield Fault(place, str(limits.too_large("the continued message", limits.MESSAGE_BYTES)))
        elif pointer:
            yield from _hold(self._starts, (*sender, pointer), _Fragment(content, place), _CUT_SHORT)
            if early := self._early.pop((*sender, pointer), None):
                yield from self.read(early.content, early.place, options)
        else:
            yield from read_message(content, place, options)

    def refuse_early(self) -> Iterator[Item]:
        """Gives up on the fragments whose start has not come."""
        while self._early:
            yield Fault(self._early.pop(next(iter(self._early))).place, _NO_START)

    def finish(self) -> Iterator[Item]:
        yield from self.refuse_early()
        yield from (Fault(start.place, _CUT_SHORT) for start in self._starts.values() if not start.is_joined)


def _hold(held: dict[tuple[str, ...], _Fragment], key: tuple[str, ...], new: _Fragment, cause: str) -> Iterator[Item]:
    """Gives a Fault for each fragment that must make room."""
    old = held.pop(key, None)
    held[key] = old if old and old.content == new.content else new
    dropped = [old] if old and held[key] is new else []
    while len(held) > 1 and sum(len(each.content) for each in held.values()) > limits.MESSAGE_BYTES:
        dropped.append(held.pop(next(iter(held))))
    return (Fault(each.place, cause) for each in dropped if not each.is_joined)


def _begins_a_message(content: bytes, separator: bytes) -> bool:
    """Some senders fill MSH-14 in a first fragment too, or in a whole message."""
    segments = [line.split(separator, 2) for line in _LINES.split(content)]
    set_ids = [fields[1] for fields in segments if fields[0] == b"OBX" and len(fields) > 1]
    return any(fields[0] == b"PID" for fields in segments) and set_ids[:1] in ([], [b"1"])


def _without_pointer(content: bytes, separator: bytes) -> tuple[bytes, str]:
    """The message without its DSC segment, and that segment's pointer if it is one to a fragment."""
    stripped = content.rstrip()
    start = max(stripped.rfind(b"\r"), stripped.rfind(b"\n")) + 1
    name, pointer, style, *_ = (*stripped[start:].split(separator), b"", b"")
    # The style I offers more answers to a query.
    if name != b"DSC" or style == b"I":
        return content, ""
    # A bare ADD says that the segment before it goes on in the next fragment.
    return re.sub(rb"[\r\n]ADD\W?$", b"", stripped[:start].rstrip(b"\r\n")), pointer.strip().decode("latin-1")


def _joined(start: bytes, following: bytes) -> bytes:
    return start + b"\r" + b"".join(_LINES.split(following.lstrip(), maxsplit=1)[1:])
