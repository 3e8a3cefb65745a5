"""The text of RTF, as a reader of the page sees it.

striprtf knows RTF's destinations and code pages, but nothing of formatting. So the source is first rewritten without
its hidden text, and with the signs that its symbol fonts and form fields draw.
"""

import re
from dataclasses import dataclass, field, replace

from striprtf.striprtf import rtf_to_text

from chartline.files import limits
from chartline.files.decoding import decode
from chartline.formats.documents.extracted import Extracted
from chartline.formats.documents.symbols import as_drawn, symbol_font, tick_box
from chartline.records.errors import InputError

_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|\\'(?P<byte>[0-9a-fA-F]{2})|\\(?P<sign>.)"
    r"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.S,
)
_PICTURE_DATA = re.compile(r"[0-9a-fA-F]{64}[0-9a-fA-F\r\n]{512,}")
_NEXT_DOCUMENT = re.compile(r"\{\\rtf")
_MORE_PARAGRAPHS = re.compile(r"\\par\b")
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL\s+(\d{1,3})\s.*?\\f\s*"([^"]*)"')
_ESCAPES = str.maketrans({"\\": "\\\\", "{": "\\{", "}": "\\}"})

# Hidden, struck out once or twice, and deleted by a tracked change.
_HIDING = {"v", "strike", "striked", "deleted"}
_PUNCTUATION = {"emdash", "endash", "bullet", "lquote", "rquote", "ldblquote", "rdblquote"}
# The groups whose text is gathered, and not shown.
_GATHERED = {"fonttbl", "fldinst", "ffl"}
_UNREAD = {"pict", "objdata", "falt", "panose", "fname", "ffname", "datafield", "ffdeftext"}
_CHECK_BOX, _DROP_DOWN = 1, 2
# As a form field's result, it stands for the default.
_UNSET = 25


@dataclass(slots=True)
class _Field:
    instruction: str = ""
    # The numbers of its control words, such as `fftype` and `ffres`.
    settings: dict[str, int] = field(default_factory=dict)
    choices: list[str] = field(default_factory=list)

    def drawn(self) -> str | None:
        """What a word processor draws for it, if that is not the result in the file."""
        kind, result = self.settings.get("fftype"), self.settings.get("ffres", _UNSET)
        if result == _UNSET:
            result = self.settings.get("ffdefres", 0)
        if kind == _CHECK_BOX or "FORMCHECKBOX" in self.instruction:
            return tick_box(result == 1)
        if kind == _DROP_DOWN and 0 <= result < len(self.choices):
            return self.choices[result]
        if (symbol := _SYMBOL_FIELD.match(self.instruction)) and (font := symbol_font(symbol[2])):
            return as_drawn(chr(0xF000 + int(symbol[1]) % 256), font)
        return None


@dataclass(slots=True)
class _Group:
    """The state that a pair of braces saves and restores."""

    font: int | None = None
    hidden_by: frozenset[str] = frozenset()
    superscript: bool = False
    # How many characters follow each `\\u`, for readers that know no Unicode.
    fallback_length: int = 1
    destination: str | None = None
    in_field: _Field | None = None


def rtf_text(content: bytes) -> Extracted:
    """Raises InputError."""
    source = decode(content, "cp1252")
    if "\\bin" not in source:
        source = _PICTURE_DATA.sub("", source)
        _check_size(source)
    texts, end, remarks = [], 0, []
    # A cell or a file may hold several documents, such as a note and its addendum.
    while start := _NEXT_DOCUMENT.search(source, end):
        rewriter = _Rewriter()
        end = rewriter.read(source, start.start())
        if not rewriter.is_closed:
            if not source.rstrip("\0\x1a \t\r\n").endswith("}"):
                raise InputError("the RTF document is cut short")
            remarks.append("an RTF document lacks its last brace, so it may be cut short")
        texts.append(_plain("".join(rewriter.parts)))
    if _MORE_PARAGRAPHS.search(source, end):
        raise InputError("the RTF document is damaged: it goes on after its last brace")
    return Extracted("\n".join(texts), remarks=tuple(remarks))


def _check_size(source: str) -> None:
    if len(source) > limits.RTF_BYTES:
        raise limits.too_large("the RTF document, pictures aside,", limits.RTF_BYTES)


def _plain(source: str) -> str:
    _check_size(source)
    try:
        text: str = rtf_to_text(source, errors="replace")  # type: ignore[no-untyped-call]
    except (ValueError, LookupError, TypeError, OverflowError):
        raise InputError("the RTF document is damaged") from None
    # RTF writes a character beyond the basic plane as two surrogates.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Rewriter:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self.is_closed = False
        self._group = _Group()
        self._outer: list[_Group] = []
        self._font_names: dict[int | None, str] = {}
        self._default_font: int | None = None
        self._to_skip = 0
        self._after_digit = False

    def read(self, source: str, position: int) -> int:
        """Rewrites the document that starts at `position`, and returns where it ends."""
        while not self.is_closed and (token := _TOKEN.search(source, position)):
            position = token.end()
            if token["brace"]:
                self._brace(token["brace"])
            elif token["word"] == "bin":
                position += max(0, int(token["number"] or 0))
            elif token["word"]:
                self._word(token["word"], None if token["number"] is None else int(token["number"]))
            elif token["text"]:
                self._characters(token["text"])
            elif token["byte"]:
                self._byte(int(token["byte"], 16))
            elif token["sign"] in "\\{}":
                self._characters(token["sign"])
            elif token["sign"] in "*\r\n" or not self._group.hidden_by:
                self.parts.append(token[0])
        return position if self.is_closed else len(source)

    def _brace(self, brace: str) -> None:
        self._to_skip = 0
        self.parts.append(brace)
        if brace == "{":
            if len(self._outer) >= limits.MARKUP_DEPTH:
                raise InputError(f"the RTF is nested beyond the limit of {limits.MARKUP_DEPTH} levels")
            self._outer.append(self._group)
            self._group = replace(self._group)
            return
        closed, self._group = self._group, self._outer.pop()
        self.is_closed = not self._outer
        if closed.in_field and closed.in_field is not self._group.in_field and not closed.hidden_by:
            self.parts.append((closed.in_field.drawn() or "").translate(_ESCAPES))

    def _word(self, word: str, number: int | None) -> None:
        group, self._to_skip = self._group, 0
        if word == "u" and number is not None:
            self._characters(chr(number % 0x10000))
            self._to_skip = group.fallback_length
        elif word in ("cell", "nestcell"):
            self._after_digit = False
            self.parts.append("\\tab ")
        elif word in _PUNCTUATION and group.hidden_by:
            return
        else:
            self._set_format(word, number)
            self._set_destination(word, number)
            self.parts.append(f"\\{word}{'' if number is None else number} ")

    def _set_format(self, word: str, number: int | None) -> None:
        group = self._group
        if word in _HIDING:
            group.hidden_by = group.hidden_by - {word} if number == 0 else group.hidden_by | {word}
        elif word == "plain":
            group.font, group.hidden_by, group.superscript = None, frozenset(), False
        elif word in ("super", "up", "sub", "nosupersub"):
            group.superscript = word in ("super", "up") and number != 0
            if not group.superscript:
                self._after_digit = False
        elif word == "f":
            group.font = number
        elif word == "deff":
            self._default_font = number
        elif word == "uc":
            group.fallback_length = max(0, number or 0)
        elif word in ("par", "line", "tab", "row"):
            self._after_digit = False

    def _set_destination(self, word: str, number: int | None) -> None:
        group = self._group
        if word == "field":
            group.in_field = _Field()
        elif word in _GATHERED or word in _UNREAD:
            group.destination = word
        if group.in_field is None:
            return
        if word == "ffl":
            group.in_field.choices.append("")
        elif word == "fldrslt" and group.in_field.drawn() is not None:
            group.destination = word
        elif word.startswith("ff") and number is not None:
            group.in_field.settings[word] = number

    def _byte(self, code: int) -> None:
        group = self._group
        if self._to_skip or group.hidden_by or group.destination:
            self._characters(bytes([code]).decode("cp1252", "replace"))
        elif self._symbol_font():
            self._characters(chr(0xF000 + code))
        else:
            # striprtf knows its code page.
            self._after_digit = False
            self.parts.append(f"\\'{code:02x}")

    def _characters(self, text: str) -> None:
        text, self._to_skip = text[self._to_skip :], max(0, self._to_skip - len(text))
        group = self._group
        if group.destination:
            self._gather(text)
        elif text and not group.hidden_by:
            # Without a mark, 10 to the 9th would read as 109.
            if group.superscript and self._after_digit and text.removeprefix("-")[:1].isdigit():
                self.parts.append("^")
            self._after_digit = text[-1].isdigit() and not group.superscript
            self.parts.append(as_drawn(text, self._symbol_font()).translate(_ESCAPES))

    def _gather(self, text: str) -> None:
        group = self._group
        if group.destination == "fonttbl":
            self._font_names[group.font] = (self._font_names.get(group.font, "") + text)[:100]
        elif group.destination == "fldinst" and group.in_field:
            group.in_field.instruction = (group.in_field.instruction + text)[:200]
        elif group.destination == "ffl" and group.in_field and group.in_field.choices:
            group.in_field.choices[-1] += text

    def _symbol_font(self) -> str | None:
        font = self._default_font if self._group.font is None else self._group.font
        return symbol_font(self._font_names.get(font, ""))
