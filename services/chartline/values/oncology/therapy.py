"""Reads the cycles of a regimen, and the setting in which it is given."""

import re
from functools import lru_cache
from typing import NamedTuple

from chartline.values.oncology.words import ORDINAL, first_found, in_digits, words

_NUMBER = re.compile(rf"(?<![0-9.,])([0-9]{{1,2}})(?![0-9])({ORDINAL})?")
_ABBREVIATED = re.compile(r"\bc ?([0-9]{1,2})(?![0-9])")
_LINE = re.compile(r"\bl ?([1-9])\b|\b([1-9])l\b")


class Cycles(NamedTuple):
    number: int
    # Whether it says how far the course has come ("C3", "5 of 6"). A plain "6 cycles" may be what is intended.
    reached: bool


class Setting(NamedTuple):
    # `neoadjuvant`, `adjuvant` or `advanced`.
    name: str | None
    # As in "second line".
    line: int | None
    maintenance: bool


@lru_cache(maxsize=1 << 12)
def read_cycles(written: str) -> Cycles | None:
    text, lists = in_digits(written), words().therapy
    if abbreviated := _ABBREVIATED.findall(text):
        return Cycles(max(map(int, abbreviated)), reached=True)
    numbers = list(_NUMBER.finditer(text))
    if not numbers or int(numbers[0][1]) == 0:
        return None
    first, *others = numbers
    count, between = int(first[1]), text[first.end() : others[0].start()] if others else ""
    if others and int(others[0][1]) >= count and ("/" in between or words().counts.out_of.search(between)):
        return Cycles(count, reached=True)
    if lists.intended.search(text):
        return None
    # "Cycle 4", but not "cycles x 4".
    is_numbered = lists.cycle.search(text, 0, first.start()) and "x" not in text[: first.start()]
    return Cycles(count, reached=bool(first[2] or is_numbered))


@lru_cache(maxsize=1 << 12)
def read_setting(written: str) -> Setting:
    text, lists = in_digits(written), words().therapy
    line = None
    if abbreviated := _LINE.search(text):
        line = int(abbreviated[1] or abbreviated[2])
    elif lists.line.search(text) and (number := _NUMBER.search(text)):
        line = int(number[1])
    return Setting(first_found(lists.settings, text), line, lists.maintenance.search(text) is not None)
