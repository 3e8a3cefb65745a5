"""The syntax of the inline mark-up (corpus/GUIDELINES.md), and of its stand-off form for text that we do not hold."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from chartline.records.errors import InputError

_HEADER = re.compile(r"^=== (\w+=.*)\n?", re.MULTILINE)
_PIECE = re.compile(r"\\[{}]|[{}|*]|[^{}|*\\]+|\\")
_STANDOFF_LINE = re.compile(r"([0-9]+) ([0-9]+)(?: \*([0-9]+))?(?: (.*))?")


@dataclass(frozen=True, slots=True)
class Mark:
    begin: int
    end: int
    labels: tuple[str, ...]
    head: int | None = None


@dataclass(frozen=True, slots=True)
class MarkedNote:
    fields: Mapping[str, str]
    text: str
    marks: tuple[Mark, ...]


def split_notes(content: str) -> Iterator[tuple[int, dict[str, str], str]]:
    """The line number, header fields and body of each note in a file."""
    headers = list(_HEADER.finditer(content))
    if content[: headers[0].start() if headers else None].strip():
        raise InputError("there is text before the first '=== patient=...' line")
    for header, end in zip(headers, [*(h.start() for h in headers[1:]), len(content)], strict=False):
        pairs = (item.partition("=") for item in header.group(1).split())
        line = content.count("\n", 0, header.start()) + 1
        yield line, {key: value for key, _, value in pairs}, content[header.end() : end].rstrip("\n")


def parse_inline(fields: Mapping[str, str], body: str) -> MarkedNote:
    text, position = "", 0
    marks: list[Mark] = []
    open_marks: list[Mark] = []
    while piece := _PIECE.match(body, position):
        token, position = piece.group(), piece.end()
        if token == "{":
            open_marks.append(Mark(len(text), len(text), ()))
        elif token == "*" and open_marks:
            open_marks[-1] = replace(open_marks[-1], head=len(text))
        elif token == "}" or (token == "|" and open_marks):
            close = body.find("}", piece.start())
            labels = body[position:close] if token == "|" else ""
            if not open_marks or close < 0 or "{" in labels:
                raise InputError(f"unbalanced braces near {body[max(0, position - 30) : position + 20]!r}")
            marks.append(replace(open_marks.pop(), end=len(text), labels=tuple(labels.split())))
            position = close + 1
        else:
            text += token[1] if token in ("\\{", "\\}") else token
    if open_marks:
        raise InputError(f"a brace is never closed near {text[open_marks[-1].begin :][:30]!r}")
    return MarkedNote(fields, text, tuple(sorted(marks, key=lambda mark: (mark.begin, mark.end))))


def parse_standoff(fields: Mapping[str, str], body: str, text: str) -> MarkedNote:
    """Each line is `BEGIN END [*HEAD] LABELS`."""
    if fields.get("length", str(len(text))) != str(len(text)):
        raise InputError(f"these labels are for a text of {fields['length']} characters, and this one has {len(text)}")
    marks = []
    for line in body.splitlines():
        match = _STANDOFF_LINE.fullmatch(line)
        if match is None or int(match.group(2)) > len(text):
            raise InputError(f"not 'BEGIN END LABELS' within the text: {line!r}")
        begin, end, head, labels = match.groups()
        marks.append(Mark(int(begin), int(end), tuple((labels or "").split()), int(head) if head else None))
    return MarkedNote(fields, text, tuple(marks))


def write_standoff(note: MarkedNote) -> str:
    lines = ["=== " + " ".join(f"{key}={value}" for key, value in note.fields.items())]
    for mark in note.marks:
        head = [] if mark.head is None else [f"*{mark.head}"]
        lines.append(" ".join([str(mark.begin), str(mark.end), *head, *mark.labels]))
    return "\n".join(lines) + "\n"
