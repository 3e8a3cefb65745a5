"""A note's lines, and the marks that open a list's item."""

import re
from dataclasses import dataclass

from chartline.records.mentions import Span

LINE = re.compile(r"([^\r\n\f\v\x85\u2028\u2029]*)(?:\r\n|.|\Z)", re.DOTALL)
BULLET = re.compile(
    r"(?:[-–—*+>→](?![-–—*+>0-9])|[•·▪●○◦\uf0b7]|\(?[0-9]{1,2}[.)/](?=\s)|[0-9]{1,2}[.)](?=[A-Z])|\(?[a-z][.)](?=\s))\s*"
)
_HYPHEN_AT_LINE_END = re.compile(r"(?<=[^\W\d_])[-\u00ad\u2010][ \t]*[\r\n]\s*")
# Some exports write these where there was a space.
_FALSE_SPACES = str.maketrans("¿\u200b\ufeff", "   ")


@dataclass(frozen=True, slots=True)
class Line:
    """A line that is not blank. `begin`, `end` and `text` leave out the white space around it."""

    begin: int
    end: int
    text: str
    # How many characters of white space come before it.
    indent: int
    after_blank: bool
    # The length of its bullet or number with the space after it, or 0.
    bullet: int

    @property
    def span(self) -> Span:
        return Span(self.begin, self.end)


def with_plain_spaces(text: str) -> str:
    """The same text, at the same offsets, with a space for each character that stands for one."""
    return text.translate(_FALSE_SPACES) if "¿" in text or "\u200b" in text or "\ufeff" in text else text


def unbroken(written: str) -> str:
    """The words with any that a hyphen breaks over two lines joined up."""
    return _HYPHEN_AT_LINE_END.sub("", written)


def find_lines(text: str) -> list[Line]:
    lines, after_blank = [], False
    for match in LINE.finditer(text):
        written = match.group(1)
        if bare := written.strip():
            indent = len(written) - len(written.lstrip())
            begin, bullet = match.start() + indent, BULLET.match(bare)
            lines.append(Line(begin, begin + len(bare), bare, indent, after_blank, bullet.end() if bullet else 0))
        after_blank = not bare
    return lines


def trimmed(text: str, begin: int, end: int) -> Span:
    """A span without the white space at its ends. One that holds nothing else is empty."""
    piece = text[begin:end]
    start = end - len(piece.lstrip())
    return Span(start, start + len(piece.strip()))
