"""From bytes to text. UTF-8 and UTF-16 prove themselves; a single-byte encoding is taken only if its text is likely."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO

from chartline.formats import limits
from chartline.records.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# In order of preference: Windows, then what Excel's "CSV (Macintosh)" and "CSV (MS-DOS)" write.
_WESTERN = ("cp1252", "mac_roman", "cp850")
_COMMON = "àâçèéêëîïôùûüœÀÇÈÉÊ’‘“”«»–—…•°µ±²³×\xa0"
_OCCASIONAL = "áãäåæíìñóòõöøúÿßÁÂÄÅÆËÍÎÏÑÓÔÖØÙÚÛÜŒšž€£¥§©®™·¹¼½¾÷ºª´¿¡†‡‰¶\xad"
_HIGH_BYTES = re.compile(rb"[\x80-\xff]")
_OTHER_SCRIPT = re.compile(rb"[\xc0-\xff]{5}")
_UTF8_CHARACTER = re.compile(rb"[\xc2\xc3\xc5][\x80-\xbf]|\xe2[\x80-\x89][\x80-\xbf]")
_LATIN9_LIGATURE = re.compile(rb"\xbd(?:u[frdv]|il|d\xe8m|soph)|\xbc(?:U[FRDV]|IL|[Dd][\xe8\xc8E]|soph|SOPH)")
_UNDECODED = re.compile("[\udc80-\udcff]")
_REMEDY = "name the encoding with --encoding"


def codec_named(name: str | None) -> str | None:
    """Python's name for a text encoding, or None if there is none."""
    try:
        b"    ".decode(name or "?", "replace")
        codec = codecs.lookup(name or "?").name
    except (LookupError, ValueError):
        return None
    return None if codec in ("unicode-escape", "raw-unicode-escape", "punycode") else codec


def marked_encoding(head: bytes) -> str | None:
    """The encoding that a byte-order mark gives, or the zero bytes of unmarked UTF-16."""
    for mark, name in _MARKS:
        if head.startswith(mark):
            return name
    even, odd = head[:400:2], head[1:400:2]
    for zeros, letters, name in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > 0.7 * len(zeros) and letters.count(0) <= 0.05 * len(letters):
            return name
    return None


def decode(content: bytes, declared: str | None = None) -> str:
    """The text of one whole document. Raises InputError.

    Senders often mislabel UTF-8 as Latin-1 and the reverse, so `declared` counts only where the bytes allow it.
    """
    marked, codec = marked_encoding(content), codec_named(declared)
    if marked and marked != "utf-8-sig":
        return _strictly(content, marked)
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        return content.decode()
    except UnicodeDecodeError:
        if codec in ("iso8859-1", "cp1252"):
            return _western(content, "cp1252")
        if codec is None or codec == "ascii" or codec.startswith("utf"):
            return _Guesser().decode(content)
        return _strictly(content, codec)


class TextReader:
    """A stream's text, with its line ends untouched.

    Bytes that are not UTF-8 come through as lone surrogates until `mended` is called, so that one bad record
    does not stop the stream. Reading raises InputError if a named or marked encoding does not hold.
    """

    def __init__(self, stream: IO[bytes], head: bytes, encoding: str | None) -> None:
        marked = marked_encoding(head)
        self._encoding = marked or encoding or "utf-8"
        self._guesser = _Guesser()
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
            raise self._damaged() from None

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
            raise self._damaged() from None

    def mended(self, text: str) -> str:
        """The text with what was not UTF-8 decoded. Raises InputError."""
        if text.isascii() or not _UNDECODED.search(text):
            return text
        if not self._encoding.startswith("utf-8"):
            raise self._damaged()
        return self._guesser.decode(original_bytes(text))

    def _damaged(self) -> InputError:
        return InputError(f"the text is cut short or is not {self._encoding}: {_REMEDY}")


def original_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class _Guesser:
    """Chooses among the Western single-byte encodings, from all that it has seen of one file."""

    def __init__(self) -> None:
        self._scores: Counter[str] = Counter()

    def decode(self, content: bytes) -> str:
        high = Counter(b"".join(_HIGH_BYTES.findall(content[: limits.MIB])))
        scores = {name: _likelihood(high, name) for name in _WESTERN}
        best = max(_WESTERN, key=lambda name: self._scores[name] + scores[name])
        other_script = any(len(set(run[0])) > 2 for run in _OTHER_SCRIPT.finditer(content))
        if scores[best] < 0 or other_script or _UTF8_CHARACTER.search(content):
            valid = content.decode("utf-8", "surrogateescape")
            position = len(original_bytes(_UNDECODED.split(valid, 1)[0])) + 1
            raise InputError(f"byte {position} is not UTF-8, and the encoding is unknown or mixed: {_REMEDY}")
        self._scores.update(scores)
        return _western(content, "iso8859-15" if best == "cp1252" and _LATIN9_LIGATURE.search(content) else best)


def _likelihood(high_bytes: Counter[int], encoding: str) -> int:
    characters = ((bytes([byte]).decode(encoding, "replace"), count) for byte, count in high_bytes.items())
    score = sum(count * (2 if c in _COMMON else 1 if c in _OCCASIONAL else -3) for c, count in characters)
    # Windows is so much the commonest that another must be clearly better.
    return score if encoding == "cp1252" else score - high_bytes.total()


def _western(content: bytes, encoding: str) -> str:
    # Windows-1252 leaves five bytes undefined.
    return content.decode(encoding, "replace")


def _strictly(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeError:
        raise InputError(f"the text is cut short or is not {encoding}: {_REMEDY}") from None
