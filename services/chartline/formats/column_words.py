"""The headings and cells that the readers of tables recognise, put together from every language's `columns.toml`."""

import re

from chartline.languages import all_languages, joined

# Some warehouses keep a note as many rows, numbered by `line`.
_FIELDS = """patient_id note_id created_at text source language version updated_at status replaces confidentiality
    note_type encounter_id birth_date metadata moved_from deleted line""".split()
_ALL = joined([language.columns for language in all_languages()])
_WORDS, _CELLS = _ALL.headings, _ALL.cells


def _names_of(field: str) -> list[str]:
    others = [name for language in all_languages() for name in language.columns.names.get(field, ())]
    return [field, *sorted(others, key=lambda name: name in _ALL.vague_names)]


# The columns that hold each field, best first.
COLUMN_NAMES = {field: _names_of(field) for field in _FIELDS}
# Where OMOP's or MIMIC's better column is empty, the other gives the day.
DATE_FALLBACKS = {"notedatetime": "notedate", "charttime": "chartdate"}


def _one_of(words: frozenset[str]) -> str:
    return f"(?:{'|'.join(sorted(words))})"


def _heading(keys: frozenset[str], others: frozenset[str]) -> str:
    """Fits a name, without spaces or punctuation, that has one of the keys among any of the other words."""
    around = f"{_one_of(others)}{{0,4}}"
    return around + _one_of(keys) + around


_OF_A_FLAG = _WORDS.note | _WORDS.flag
_SEQUENCE = "(?:notetext|text|txt|blob)?seq(?:uence)?(?:number|num|nbr|no)?"

# Further names of a field's column. Every column that fits is read, except for `line`.
COLUMN_PATTERNS = {
    "status": re.compile(f"(?!{_one_of(_WORDS.not_status)}$)" + _heading(_WORDS.status, _OF_A_FLAG | _WORDS.status_of)),
    "deleted": re.compile(_heading(_WORDS.deleted, _OF_A_FLAG | _WORDS.deleted_how | _WORDS.when | _WORDS.who)),
    "confidentiality": re.compile(_heading(_WORDS.confidential, _OF_A_FLAG | _WORDS.access)),
    "line": re.compile(f"{_heading(_WORDS.line | _WORDS.part, _WORDS.note | _WORDS.number)}|{_SEQUENCE}"),
}
SAYS_LINE = re.compile(_one_of(_WORDS.line))
SAYS_STATUS = re.compile(_one_of(_WORDS.hints_status))
SAYS_WHO = re.compile(f"{_one_of(_WORDS.who)}$")
# Here it is "no" that would take a note back.
SAYS_IN_USE = re.compile(_heading(_WORDS.in_use, _OF_A_FLAG))
# Names that may be about the note, or about something else.
DOUBTFUL_COLUMNS = {
    "deleted": re.compile(f"{_one_of(_WORDS.hints_deleted | _WORDS.hints_status)}|^{SAYS_IN_USE.pattern}$"),
    "confidentiality": re.compile(_one_of(_WORDS.hints_confidential)),
}

# What the words in those columns stand for, without spaces or punctuation.
STATUSES = dict.fromkeys(_CELLS.current, "current") | dict.fromkeys(_CELLS.retracted, "retracted")
CONFIDENTIALITIES = dict.fromkeys(_CELLS.normal, "normal") | dict.fromkeys(_CELLS.restricted, "restricted")

# What databases, R and pandas write for an empty cell.
NULLS = frozenset(("null", "\\n", "na", "n/a", "#n/a", "nan", "nat", "none", "-"))
