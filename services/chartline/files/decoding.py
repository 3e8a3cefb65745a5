"""The one way from bytes to text: the declared encoding, or else the one that charset_normalizer finds."""

import codecs
import io
import re
import string
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from chartline.files import limits
from chartline.records.errors import InputError

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# Other single-byte encodings cannot be told from Windows-1252 by a note's few accents, so they must be declared.
_DETECTED = ["utf_8", "utf_16", "utf_32", "cp1252"]
# The detector takes much punctuation for a sign of the wrong encoding, and would refuse every HL7 message.
_WITHOUT_PUNCTUATION = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
# How much of a file's start goes to the detector with a record, which may be too short to judge alone.
_CONTEXT_BYTES = 1000
_UTF8_ACCENT = re.compile(rb"[\xc2\xc3\xc5][\x80-\xbf]|\xe2[\x80-\x89][\x80-\xbf]")
# The é and è of a word, and the µ of a unit.
_DOS_ACCENT = re.compile(rb"[a-z][\x82\x8a]|\d ?\xe6[gGlLm]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_REMEDY = "save it as UTF-8, or name the encoding with --encoding"


def codec_named(name: str | None) -> str | None:
    """Python's name for a text encoding, or None if there is none."""
    try:
        b"    ".decode(name or "?", "replace")
        codec = codecs.lookup(name or "?").name
    except (LookupError, ValueError):
        return None
    return None if codec in ("unicode-escape", "raw-unicode-escape", "punycode") else codec


def marked_encoding(head: bytes) -> str | None:
    """The encoding that a byte-order mark declares."""
    return next((name for mark, name in _BYTE_ORDER_MARKS if head.startswith(mark)), None)


def text_of_head(head: bytes, encoding: str | None) -> str:
    """The start of a file, decoded well enough to tell its format. Raises InputError."""
    encoding = marked_encoding(head) or encoding or "utf-8"
    try:
        return head.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    except UnicodeError:
        raise InputError(f"the text is not {encoding}") from None


def decode(content: bytes, declared: str | None = None, *, context: bytes = b"") -> str:
    """The text of a document or record. `context` is other text of the same file. Raises InputError.

    Senders often mislabel UTF-8 as Latin-1, and the reverse. So valid UTF-8 is read as such, and a label of UTF-8 or
    ASCII on other bytes is ignored.
    """
    codec = marked_encoding(content) or codec_named(declared) or "utf-8"
    if not (codec.startswith(("utf-16", "utf-32")) and b"\0" in content):
        with suppress(UnicodeDecodeError):
            return content.decode("utf-8-sig")
    if codec in ("iso8859-1", "cp1252"):
        # What is labelled Latin-1 often holds Windows' quotes. Windows leaves five bytes undefined.
        return content.decode("cp1252", "replace")
    if codec in ("utf-8", "ascii"):
        codec = _detect(content, context)
    try:
        return content.decode(codec)
    except UnicodeError:
        raise _not_in(codec) from None


def _detect(content: bytes, context: bytes) -> str:
    import charset_normalizer

    sample = (content + context).translate(_WITHOUT_PUNCTUATION)
    match = charset_normalizer.from_bytes(sample, cp_isolation=_DETECTED).best()
    # The detector would take UTF-8 with a stray byte, and DOS text, for Windows-1252, and garble every accent.
    if match is None or _UTF8_ACCENT.search(content) or _DOS_ACCENT.search(content):
        raise InputError(f"the text is not UTF-8, and its encoding is unknown or mixed: {_REMEDY}")
    return match.encoding


def _not_in(encoding: str) -> InputError:
    return InputError(f"the text is cut short or is not {encoding}: {_REMEDY}")


class TextReader:
    """A stream's text, with its line ends untouched. Reading raises InputError if a declared encoding does not hold.

    With no declared encoding, bytes that are not UTF-8 come through as lone surrogates, and `decoded` turns them into
    text. So one bad record does not stop the stream.
    """

    def __init__(self, stream: IO[bytes], head: bytes, encoding: str | None) -> None:
        self._encoding = marked_encoding(head) or encoding or "utf-8"
        self._context = b"" if _UTF8_ACCENT.search(head) else b" " + head[:_CONTEXT_BYTES]
        self._text = io.TextIOWrapper(stream, self._encoding, "surrogateescape", newline="")

    def __enter__(self) -> "TextReader":
        return self

    def __exit__(self, *_: object) -> None:
        if not self._text.closed:
            self._text.detach()

    def read(self, characters: int) -> str:
        try:
            return self._text.read(characters)
        except UnicodeError:
            raise _not_in(self._encoding) from None

    def lines(self) -> Iterator[str]:
        """A line beyond the limit on messages is cut just past it, so that its length tells."""
        try:
            while line := self._text.readline(limits.MESSAGE_BYTES + 1):
                rest = line
                while len(rest) > limits.MESSAGE_BYTES and not rest.endswith(("\r", "\n")):
                    rest = self._text.readline(limits.MESSAGE_BYTES + 1)
                # Files that were joined end to end keep their byte-order marks.
                yield line.removeprefix("\ufeff")
        except UnicodeError:
            raise _not_in(self._encoding) from None

    def decoded(self, text: str) -> str:
        """A record of this stream, with its bytes that were not UTF-8 decoded. Raises InputError."""
        if text.isascii() or not _UNDECODED.search(text):
            return text
        if not self._encoding.startswith("utf-8"):
            raise _not_in(self._encoding)
        return decode(original_bytes(text), context=self._context)


def original_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
