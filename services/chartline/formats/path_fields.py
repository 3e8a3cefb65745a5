"""A document's patient, date and id from its path, by a pattern such as `{patient_id}/{created_at}_*`."""

import re
from pathlib import Path

from chartline.formats.spelled_dates import iso_moment
from chartline.records.errors import InputError

_NAME = "[^/]+?"
# A date holds the very characters that set fields apart, so it needs a shape of its own.
_DATE = r"\d{8}(?:T?\d{4,6})?|\d{1,4}[-._ ](?:\d\d?|[^\W\d_]{3,9})[-._ ]\d{1,4}"
_SHAPES = dict.fromkeys(("patient_id", "note_id", "note_type", "encounter_id", "source"), _NAME) | {"created_at": _DATE}


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Raises InputError."""
    pieces = re.split(r"(\{[^{}]*\}|\*+)", pattern)
    fields = [piece[1:-1] for piece in pieces[1::2] if piece.startswith("{")]
    if not fields or len(set(fields) & _SHAPES.keys()) < len(fields):
        raise InputError(f"--path-pattern names fields in braces, each once, from: {', '.join(_SHAPES)}")
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = [f"(?P<{p[1:-1]}>{_SHAPES[p[1:-1]]})" if p.startswith("{") else "[^/]*?" for p in pieces[1::2]]
    return re.compile(f"(?:^|/){''.join(pieces)}$", re.I)


def fields_in_path(path: Path, pattern: re.Pattern[str], day_first: bool | None) -> dict[str, str]:
    """The pattern fits the end of the path, without its suffix or else with it. Raises InputError."""
    whole = path.absolute().as_posix()
    match = pattern.search(whole.removesuffix(path.suffix)) or pattern.search(whole)
    if match is None:
        raise InputError("the file's path does not fit --path-pattern")
    fields = match.groupdict()
    if "created_at" in fields:
        fields["created_at"] = iso_moment(fields["created_at"].replace("_", "-"), "created_at", day_first)
    return fields
