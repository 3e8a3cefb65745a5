"""Files of HL7 v2 messages: one after another, in a batch, or still in their MLLP frames."""

import re
from collections.abc import Iterable, Iterator

from chartline.files import limits
from chartline.files.decoding import original_bytes
from chartline.formats.hl7v2.fragments import Fragments
from chartline.formats.items import Fault, Item, PassedOver, ReadOptions, read_together

_FRAME_MARKS = re.compile(r"(\x1c(?=[\r\n\x0b]|$)|\x0b(?=\ufeff?(?:MSH|FHS|BHS)\W))")
_HEADER = re.compile(r"[\s\ufeff]*(MSH|FHS|BHS)([^\w\s])[^\w\s]{2,5}?\2")
_TRAILER = re.compile(r"(BTS|FTS)(\||\s*$)")


def read_messages(lines: Iterable[str], name: str, options: ReadOptions) -> Iterator[Item]:
    """`lines` may hold undecoded bytes as surrogates, since each message names its own character set."""
    return read_together(lambda shared, pending: _read(lines, name, shared, pending.of(Fragments)), options)


def _read(lines: Iterable[str], name: str, options: ReadOptions, fragments: Fragments) -> Iterator[Item]:
    number = 0
    for number, (line, content) in enumerate(_messages(lines), 1):
        place = f"{name}, message {number} at line {line}"
        if isinstance(content, str):
            yield Fault(place, content)
        else:
            yield from fragments.read(content, place, options)
    if not number:
        yield PassedOver(name, "it holds no HL7 message")


def _messages(lines: Iterable[str]) -> Iterator[tuple[int, bytes | str]]:
    """Each message with its first line's number. In place of a broken one comes the cause."""
    parts: list[str] = []
    start, size, framed = 1, 0, False

    def finished(cut: bool) -> Iterator[tuple[int, bytes | str]]:
        nonlocal size
        if size > limits.MESSAGE_BYTES:
            yield start, str(limits.too_large("the message", limits.MESSAGE_BYTES))
        elif parts:
            yield start, "the MLLP frame is cut short" if cut else original_bytes("".join(parts))
        parts.clear()
        size = 0

    for number, line in enumerate(lines, 1):
        for piece in _FRAME_MARKS.split(line):
            header = _HEADER.match(piece)
            if piece in ("\x0b", "\x1c"):
                yield from finished(cut=framed and piece == "\x0b")
                framed = piece == "\x0b"
            elif header or _TRAILER.match(piece):
                yield from finished(cut=False)
                if header and header[1] == "MSH":
                    start, size = number, len(piece)
                    parts.append(piece[header.start(1) :])
            # Lines between messages may be comments; a stray segment is reported.
            elif parts or (piece.strip("\x1a \t\r\n") and not piece.startswith("#")):
                start, size = start if parts else number, size + len(piece)
                if size <= limits.MESSAGE_BYTES:
                    parts.append(piece.rstrip("\x1a"))
    yield from finished(cut=framed)
