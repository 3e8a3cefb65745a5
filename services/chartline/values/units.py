"""Gives the UCUM code of a unit as a note writes it. It converts nothing."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from chartline.values.numbers import plain, words


class Unit(NamedTuple):
    code: str
    # Where it ends in the text.
    end: int


def read_unit(text: str) -> str | None:
    """The code of a text that is a unit and nothing else, such as the head of a column."""
    text = plain(text).strip("()[] ")
    unit = unit_at(text, 0)
    return unit.code if unit and unit.end == len(text) else None


def is_unit_code(text: str) -> bool:
    """Whether it is a code that `unit_at` can give."""
    codes = {part for code, _ in _atoms() for part in code.split("/")}
    return bool(text.strip("/")) and codes.issuperset(text.removeprefix("/").split("/"))


def unit_at(text: str, position: int) -> Unit | None:
    """The longest unit that begins at this position of plain text, or after a space there."""
    position += text.startswith((" ", "-"), position)
    code, end = _atom_at(text, position) or ("", position)
    while slash := _slash().match(text, end):
        below = _atom_at(text, slash.end())
        if below is None or below.code.startswith("/"):
            # Half of a unit would be a wrong one, but a strength "per puff" is whole.
            if slash[0].strip() == "/" and text[slash.end() :][:1].isalpha() and not _item().match(text, slash.end()):
                return None
            break
        code, end = f"{code}/{below.code}", below.end
    return Unit(code.removeprefix("{cells}") or code, end) if code else None


def _atom_at(text: str, position: int) -> Unit | None:
    found = (Unit(code, match.end()) for code, pattern in _atoms() if (match := pattern.match(text, position)))
    return max(found, key=lambda unit: unit.end, default=None)


@cache
def _atoms() -> list[tuple[str, re.Pattern[str]]]:
    symbols: dict[str, str] = tomllib.loads(files(__package__).joinpath("units.toml").read_text("utf-8"))
    written = [*symbols.items(), *((code, pattern.pattern) for code, pattern in words().units.names.items())]
    return [(code, re.compile(rf"(?:{pattern})(?![a-z0-9])")) for code, pattern in written]


@cache
def _slash() -> re.Pattern[str]:
    return re.compile(rf" ?/ ?| ?(?<![a-z])(?:{words().units.per.pattern}) ")


@cache
def _item() -> re.Pattern[str]:
    return re.compile(rf"(?:{words().units.item.pattern})(?![a-z])")
