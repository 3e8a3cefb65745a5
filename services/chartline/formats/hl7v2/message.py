"""The segments, fields and escapes of one HL7 v2 message.

The `hl7` package is not used here: it drops what it cannot unescape, and logs the whole field when it does.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from chartline.files import limits
from chartline.files.decoding import codec_named, decode
from chartline.records.errors import InputError

_CHARACTER_SETS = {"ASCII": "ascii", "GB 18030-2000": "gb18030", "BIG-5": "big5", "KS X 1001": "euc_kr"}
_HEADER = re.compile(r"MSH([^\w\s])([^\w\s]{2,5}?)\1")
_MOST_REPEATS = 20
_RESULT_STATUSES = frozenset("FCPRABDWXIS")


@dataclass(frozen=True)
class Syntax:
    field: str = "|"
    component: str = "^"
    repetition: str = "~"
    escape: str = "\\"
    subcomponent: str = "&"
    character_set: str | None = None

    @cached_property
    def _sequences(self) -> re.Pattern[str]:
        known = r"[FSTREHNP]|X(?:[0-9A-Fa-f]{2})+|[CM][0-9A-Fa-f]{4,6}|Z\w{1,20}"
        known += r"|(?i:\.(?:br|sp|sk|in|ti|fi|nf|ce)) ?[+-]?\d{0,9}"
        return re.compile(f"{re.escape(self.escape)}({known}){re.escape(self.escape)}")

    @cached_property
    def _delimiters(self) -> dict[str, str]:
        return {"F": self.field, "S": self.component, "R": self.repetition, "E": self.escape, "T": self.subcomponent}

    def unescaped(self, text: str) -> str:
        """What is not a known sequence stays as it is: senders often leave backslashes bare."""
        if self.escape not in text:
            return text
        # One character's bytes may be written as several sequences.
        mark = re.escape(self.escape)
        text = re.sub(f"({mark}X[C-Fc-f]\\w)((?:{mark}{mark}X[89ABab]\\w){{1,3}})", self._one_sequence, text)
        return self._sequences.sub(self._meaning, text)

    def escaped(self, text: str) -> str:
        codes = {delimiter: f"{self.escape}{code}{self.escape}" for code, delimiter in self._delimiters.items()}
        return "".join(codes.get(c, c) if c.isprintable() else " " for c in text)

    def _one_sequence(self, match: re.Match[str]) -> str:
        return match[1] + match[2].replace(f"{self.escape}{self.escape}X", "")

    def _meaning(self, match: re.Match[str]) -> str:
        code = match[1]
        if code.startswith("X"):
            return decode(bytes.fromhex(code[1:]), self.character_set or "cp1252")
        if not code.startswith("."):
            return "#" if code == "P" else self._delimiters.get(code, "")
        command, count = code[1:3].lower(), min(int(code[3:].strip(" +-") or 1), _MOST_REPEATS)
        return {"br": "\n", "ce": "\n", "sp": "\n" * max(count, 1), "sk": " " * count}.get(command, "")


@dataclass(frozen=True, slots=True, repr=False)
class Segment:
    """Fields and components are counted from 1, as HL7 counts them. What is absent is empty."""

    fields: list[str]
    syntax: Syntax

    @property
    def name(self) -> str:
        return self.fields[0]

    def raw(self, field: int) -> str:
        value = self.fields[field] if field < len(self.fields) else ""
        return "" if value == '""' else value

    def repetitions(self, field: int) -> list[str]:
        return self.raw(field).split(self.syntax.repetition)

    def value(self, field: int, component: int = 1, subcomponent: int = 1) -> str:
        return self.part(self.repetitions(field)[0], component, subcomponent)

    def part(self, repetition: str, component: int = 1, subcomponent: int = 1) -> str:
        for separator, number in ((self.syntax.component, component), (self.syntax.subcomponent, subcomponent)):
            repetition = "".join(repetition.split(separator, number)[number - 1 : number])
        return "" if repetition == '""' else self.syntax.unescaped(repetition).strip()


@dataclass(frozen=True, slots=True, repr=False)
class Message:
    segments: list[Segment]

    @property
    def header(self) -> Segment:
        return self.segments[0]

    def first(self, name: str) -> Segment:
        return next((s for s in self.segments if s.name == name), Segment([name], self.header.syntax))


def parse_header(content: bytes) -> Segment:
    """The MSH segment, each byte as one character. Raises InputError."""
    return _parse(re.split(rb"[\r\n]", content[:8192].lstrip(), maxsplit=1)[0].decode("latin-1"), None).header


def parse_message(content: bytes) -> Message:
    """Raises InputError."""
    declared = parse_header(content).value(18).upper()
    name = _CHARACTER_SETS.get(declared) or re.sub(r"^(ISO)?[ -]?8859/", "iso8859-", declared.removeprefix("UNICODE "))
    character_set = codec_named(name)
    return _parse(decode(content.lstrip(), character_set), character_set)


def _parse(text: str, character_set: str | None) -> Message:
    header = _HEADER.match(text)
    if header is None:
        raise InputError("the message does not begin with an MSH segment and its separators")
    syntax = Syntax(header[1], *(header[2] + "^~\\&"[len(header[2]) :])[:4], character_set=character_set)  # type: ignore[misc]
    start = re.compile(f"[A-Z][A-Z0-9]{{2}}{re.escape(syntax.field)}")
    segments: list[list[str]] = []
    for line in re.split(r"\r\n|\r|\n", text):
        if line.startswith("ADD" + syntax.field):
            segments[-1].append(line[4:])
        elif start.match(line.lstrip(" \t")):
            segments.append([line.lstrip(" \t")])
            if len(segments) > limits.HL7_SEGMENTS:
                raise InputError(f"the message has more than the limit of {limits.HL7_SEGMENTS:,} segments")
        elif segments[-1][0].startswith(("OBX", "NTE")):
            # A line break that the sender left unescaped within the text.
            segments[-1].append("\n" + line)
    for parts in segments:
        while not parts[-1].strip():
            parts.pop()
    fields = ["".join(parts).split(syntax.field) for parts in segments]
    fields[0].insert(1, syntax.field)
    return Message([Segment(_with_whole_text(values, syntax), syntax) for values in fields])


def _with_whole_text(fields: list[str], syntax: Syntax) -> list[str]:
    """A separator left unescaped in OBX-5 would cut the text short. It shows, as it pushes the status past OBX-11."""
    if fields[0] != "OBX" or len(fields) <= 12 or fields[2] not in ("TX", "FT") or not fields[6].strip():
        return fields
    status = next((at for at in range(11, len(fields)) if fields[at] in _RESULT_STATUSES), 11)
    end = 6 + status - 11
    return fields if any(fields[end:status]) else [*fields[:5], syntax.field.join(fields[5:end]), *fields[end:]]
