"""JSON Lines, and JSON that spreads over lines: notes in our own form, or FHIR resources."""

import json
import re
from collections.abc import Iterator

from chartline.files import limits
from chartline.files.decoding import TextReader
from chartline.formats.items import Fault, Item, ReadOptions, guarded
from chartline.formats.mappings import read_mapping
from chartline.records.errors import InputError

# Scripts often leave tabs and form feeds unescaped.
_DECODER = json.JSONDecoder(strict=False)
_GAP = re.compile(r"[\s,\x1a\x1e]*")
_CHUNK = 256 * 1024
# An error this close to the end of what has been read may only mean that more must be read.
_LONGEST_TOKEN = 16


def read_json_lines(reader: TextReader, name: str, options: ReadOptions) -> Iterator[Item]:
    for number, line in enumerate(reader.lines(), 1):
        place = f"{name}, line {number}"
        yield from guarded(_line(reader, line, place, options), place)


def read_json(reader: TextReader, name: str, options: ReadOptions) -> Iterator[Item]:
    """Values one after another. A list is read an element at a time. Nothing after broken JSON can be trusted."""
    window = _Window(reader)
    in_list = False
    while first := window.next_character():
        place = f"{name}, line {window.line}"
        if first == ("]" if in_list else "["):
            in_list = not in_list
            window.skip(1)
            continue
        try:
            value = window.value()
        except json.JSONDecodeError as error:
            line = window.line + error.doc.count("\n", window.position, error.pos)
            yield Fault(f"{name}, line {line}", f"{_broken(error)}; the rest of the file was not read")
            return
        except InputError as error:
            yield Fault(place, f"{error}; the rest of the file was not read")
            return
        yield from guarded(_value(value, place, options), place)
    if in_list:
        raise InputError("the JSON list is never closed: the file may be cut short")


def _line(reader: TextReader, line: str, place: str, options: ReadOptions) -> Iterator[Item]:
    if len(line) > limits.MESSAGE_BYTES:
        raise limits.too_large("the line", limits.MESSAGE_BYTES)
    line, position = reader.decoded(line).rstrip("\r\n"), 0
    while (position := _after_gap(line, position)) < len(line):
        try:
            value, position = _parse(line, position)
        except json.JSONDecodeError as error:
            raise InputError(_broken(error)) from None
        yield from _value(value, place, options)


def _value(value: object, place: str, options: ReadOptions) -> Iterator[Item]:
    if isinstance(value, dict) and "text" not in value and isinstance(value.get("notes"), list):
        value = value["notes"]
    if not isinstance(value, list):
        yield from _record(value, place, options)
        return
    for number, element in enumerate(value, 1):
        yield from guarded(_record(element, f"{place}, item {number}", options), f"{place}, item {number}")


def _record(value: object, place: str, options: ReadOptions) -> Iterator[Item]:
    if not isinstance(value, dict):
        raise InputError("a note must be a JSON object")
    yield from read_mapping(value, place, options)


def _parse(text: str, position: int) -> tuple[object, int]:
    try:
        return _DECODER.raw_decode(text, position)
    except json.JSONDecodeError:
        raise
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    except ValueError:
        raise InputError("the JSON holds a number that is too long") from None


def _after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _broken(error: json.JSONDecodeError) -> str:
    return f"broken JSON at column {error.colno}: {error.msg.removesuffix(' at').removesuffix(' starting').lower()}"


class _Window:
    """The part of a stream that holds the value being read."""

    def __init__(self, reader: TextReader) -> None:
        self._reader, self._text = reader, ""
        self.position, self.line = 0, 1

    def next_character(self) -> str:
        while True:
            self.skip(_after_gap(self._text, self.position) - self.position)
            if self.position < len(self._text) or not self._grow():
                return self._text[self.position : self.position + 1]

    def skip(self, characters: int) -> None:
        self.line += self._text.count("\n", self.position, self.position + characters)
        self.position += characters

    def value(self) -> object:
        while True:
            try:
                value, end = _parse(self._text, self.position)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _LONGEST_TOKEN
                if not (cut and self._grow()):
                    raise
            else:
                self.skip(end - self.position)
                return value

    def _grow(self) -> bool:
        held = len(self._text) - self.position
        if held > limits.MESSAGE_BYTES:
            raise limits.too_large("one JSON value", limits.MESSAGE_BYTES)
        more = self._reader.decoded(self._reader.read(min(max(_CHUNK, held), limits.MESSAGE_BYTES + 1 - held)))
        if more:
            self._text, self.position = self._text[self.position :] + more, 0
        return bool(more)
