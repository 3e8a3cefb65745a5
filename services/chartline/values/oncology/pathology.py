"""Reads a tumour's grade, its size and a count of lymph nodes."""

import re
from typing import NamedTuple

from chartline.records.folding import fold
from chartline.values.oncology.words import first_found, in_digits, words

_GRADE = r"(?:[1-5]|iv|[il]{1,3})"
# "2-3" is a range, and "2/3" a grade with its scale.
_GRADES = re.compile(
    rf"(?<![a-z0-9+.])(?:gg?|nhg|sbr|ee)? ?({_GRADE})(?: ?(?:-|to|a) ?g?({_GRADE}))?(?![a-z0-9]| ?\+|[.,][0-9])"
)
_SCALE = re.compile(rf"(?:/|\bof\b|\bsur\b) ?(?:{_GRADE}|[0-9]+)\b|\([0-9+, ]+\)")
_LENGTH = re.compile(r"([0-9]{1,4}(?: ?[.,] ?[0-9]{1,2})?|\.[0-9]{1,2})(?![0-9]) ?([a-wyz]*)")
_LARGEST_TUMOUR_MM = 600
_MOST_NODES = 150


class Nodes(NamedTuple):
    positive: int | None
    examined: int | None


def read_grade(written: str) -> int | None:
    """From 1 to 5, the higher of a range. "High grade" and a Gleason score have no such number."""
    text, lists = " ".join(fold(written).split()), words().pathology
    # What follows "score" is a sum of points, up to any other word: "Gleason 3+4, ISUP 2".
    text = re.sub(rf"(?:{lists.score.pattern})(?:'s|\bde\b|\bof\b|[^a-z])*", " ", text)
    if match := _GRADES.search(_SCALE.sub(" ", text)):
        grade = match[2] or match[1]
        if grade.isdigit():
            return int(grade)
        return 4 if grade == "iv" else len(grade)
    worded = first_found(lists.differentiation, text)
    return int(worded) if worded else None


def grade_in_name(name: str) -> str | None:
    """The words of a tumour's name that grade it: "grade III adenocarcinoma", "well differentiated carcinoma"."""
    text, lists = fold(name), words().pathology
    if (word := lists.grade.search(text)) and (number := _GRADES.match(text[word.end() :].lstrip())):
        return number[0]
    return next((word[0] for pattern in lists.differentiation.values() if (word := pattern.search(text))), None)


def read_size(written: str) -> float | None:
    """The greatest dimension in millimetres. A number without a unit has that of the next that has one."""
    lists, sizes, waiting = words().pathology, [], []
    for number, unit in _LENGTH.findall(" ".join(fold(written).split())):
        waiting.append(float(number.replace(" ", "").replace(",", ".")))
        if lists.centimetres.match(unit.removesuffix("x")) or lists.millimetres.match(unit.removesuffix("x")):
            sizes += [round(size * (10 if unit.startswith("c") else 1), 2) for size in waiting]
            waiting = []
    return max(sizes) if sizes and 0 < max(sizes) <= _LARGEST_TUMOUR_MM else None


def read_nodes(written: str) -> Nodes | None:
    """How many nodes hold tumour, and how many were examined, as far as the words say."""
    lists = words().pathology
    text = re.sub(r"\bo(?= ?n?\+? ?/)", "0", in_digits(written))
    numbers = list(re.finditer(r"(?<![0-9.a-z])[0-9]{1,3}(?![0-9#]|[.,][0-9]| ?[cm]m)", text))
    if not numbers:
        return None
    if slashed := re.search(r"([0-9]{1,3}) ?(?:[a-z]{1,2} ?)?(\+|-)? ?/ ?([0-9]{1,3})(?![0-9/])", text):
        part, whole = int(slashed[1]), int(slashed[3])
        is_free = slashed[2] == "-" or (part == whole and _is_free(text))
        return _counted(whole - part if is_free else part, whole)
    if len(numbers) == 1:
        is_whole = words().counts.out_of.search(text[: numbers[0].start()].rstrip().rpartition(" ")[2])
        return _counted(None, int(numbers[0][0])) if is_whole else _one_count(int(numbers[0][0]), text)
    first, second = int(numbers[0][0]), int(numbers[1][0])
    if second == 0 or (first > second and lists.involved.search(text, numbers[1].end())):
        # "12 nodes, none involved"; "14 nodes of which 2 are positive".
        return _counted(second, first)
    return _counted(0 if first == second and _is_free(text) else first, second)


def _one_count(count: int, text: str) -> Nodes | None:
    lists = words().pathology
    if count == 0:
        return Nodes(0, None)
    if _is_free(text) or re.search(r"n ?-", text):
        return _counted(0, count)
    if lists.involved.search(text) or "+" in text:
        return Nodes(count, None)
    return _counted(None, count) if lists.examined.search(text) else None


def _is_free(text: str) -> bool:
    """In "negative for metastasis" the denial comes first, and in "metastatic, without rupture" it does not."""
    lists = words().pathology
    free, involved = lists.free.search(text), lists.involved.search(text)
    return free is not None and (involved is None or free.start() < involved.start())


def _counted(positive: int | None, examined: int) -> Nodes | None:
    return Nodes(positive, examined) if 0 <= (positive or 0) <= examined <= _MOST_NODES and examined else None
