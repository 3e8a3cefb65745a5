"""Columns and keys that say that a note is deleted or confidential. Each is obeyed, or refused by its name."""

import re
from collections.abc import Mapping, Sequence

from chartline.files.rows import is_blank, truth_of
from chartline.formats.column_words import CONFIDENTIALITIES, NULLS, SAYS_IN_USE, SAYS_STATUS, SAYS_WHO, STATUSES
from chartline.formats.columns import plain_name
from chartline.records.errors import InputError

# What databases write for "never" in a column of dates that may not be empty.
_NEVER = re.compile(r"(?:0000|0001|1753|1899|1900|1970|9999)\b|\d\d?/\d\d?/(?:0001|1753|1899|1900|1970|9999)\b")
_DATE = re.compile(r"\d{4}|\d[-/. ]\w+[-/. ]\d")


def read_flags(names: Sequence[object], cells: Sequence[object], positions: Mapping[str, list[int]]) -> dict[str, str]:
    """A row's `status` and `confidentiality`, where its columns give them. Raises InputError.

    If several columns speak, one that hides the note wins.
    """

    def filled(field: str) -> list[tuple[str, object]]:
        pairs = ((str(names[index]).strip(), cells[index]) for index in positions.get(field, ()) if index < len(cells))
        return [(name, cell) for name, cell in pairs if not is_blank(cell) and str(cell).strip().lower() not in NULLS]

    for field in ("deleted", "confidentiality"):
        for name, cell in filled(f"maybe {field}"):
            _refuse_if_raised(field, name, cell)
    flags = {}
    statuses = {_status(*pair) for pair in filled("status")} | {_deletion(*pair) for pair in filled("deleted")}
    if statuses:
        flags["status"] = "retracted" if "retracted" in statuses else "current"
    if levels := {_confidentiality(*pair) for pair in filled("confidentiality")}:
        flags["confidentiality"] = "restricted" if "restricted" in levels else "normal"
    return flags


def _status(name: str, cell: object) -> str:
    if status := STATUSES.get(plain_name(cell)):
        return status
    raise _unknown("status", name, "current or retracted")


def _deletion(name: str, cell: object) -> str:
    """The cell says whether the note was deleted, or when, or by whom."""
    if (truth := truth_of(cell)) is not None:
        deleted = not truth if SAYS_IN_USE.fullmatch(plain_name(name)) else truth
        return "retracted" if deleted else "current"
    if status := STATUSES.get(plain_name(cell)):
        return status
    if _NEVER.match(str(cell).strip()):
        return "current"
    if _DATE.search(str(cell)) or SAYS_WHO.search(plain_name(name)):
        return "retracted"
    raise _unknown("deleted", name, "yes, no or a date")


def _confidentiality(name: str, cell: object) -> str:
    if (restricted := truth_of(cell)) is not None:
        return "restricted" if restricted else "normal"
    if level := CONFIDENTIALITIES.get(plain_name(cell)):
        return level
    raise _unknown("confidentiality", name, "normal or restricted")


def _refuse_if_raised(field: str, name: str, cell: object) -> None:
    """For a column whose name leaves open whether it is about the note, such as `order_status` or `is_active`."""
    word = plain_name(cell)
    if SAYS_IN_USE.fullmatch(plain_name(name)):
        raised = truth_of(cell) is False
    elif field == "confidentiality":
        raised = bool(truth_of(cell)) or CONFIDENTIALITIES.get(word) == "restricted"
    elif SAYS_STATUS.search(plain_name(name)):
        raised = STATUSES.get(word) == "retracted"
    else:
        raised = bool(truth_of(cell)) or STATUSES.get(word) == "retracted"
    if not raised:
        return
    meaning = "confidential" if field == "confidentiality" else "deleted"
    raise InputError(
        f"the column '{name[:60]}' may say that the note is {meaning}, so it was not read: "
        f"name the column that says so with --columns {field}=COLUMN, or give --columns {field}= if none does"
    )


def _unknown(field: str, name: str, choices: str) -> InputError:
    return InputError(f"'{name[:60]}' must be {choices}: if that column means something else, give --columns {field}=")
