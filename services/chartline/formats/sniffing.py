"""Tells a text format from how the text begins. A file's name only settles what its content leaves open."""

import json
import re
from typing import Literal

from chartline.files.delimited import Dialect
from chartline.formats.column_words import COLUMN_NAMES
from chartline.formats.documents.extraction import is_markup

Kind = Literal["hl7", "json lines", "json", "table", "document"]

_HL7 = re.compile(r"(?:[\s\ufeff]|#[^\r\n]*+)*+(?:MSH|FHS|BHS)([^\w\s])[^\w\s]{2,5}?\1")
_JSON = re.compile(r'[\s\x1e]*+(?:\[\s*+)?\{\s*+["}]|\s*+\[\s*+\]\s*+$')
# A line that is one whole object, as no line at the margin of indented JSON is.
_JSON_LINE = re.compile(r'(?:^|[\r\n])\{[ \t]*"[^\r\n]*\}[ \t]*(?:[\r\n]|$)')
_SUFFIXES: dict[str, Kind] = {
    ".hl7": "hl7",
    ".jsonl": "json lines",
    ".ndjson": "json lines",
    ".json": "json",
    ".csv": "table",
    ".tsv": "table",
}


def marked_kind(start: str) -> Kind | None:
    """The kind of a text that says what it is."""
    if _HL7.match(start):
        return "hl7"
    if is_markup(start):
        return "document"
    if not _JSON.match(start):
        return None
    if start.lstrip().startswith("["):
        return "json"
    text = re.sub("\r\n?", "\n", start.strip())
    try:
        spread = "\n" in text[: json.JSONDecoder(strict=False).raw_decode(text)[1]]
    except json.JSONDecodeError as error:
        # A broken first line shows by the third, whatever it left open.
        spread = "\n" in text and not (error.lineno <= 3 and _JSON_LINE.search(text))
    except (ValueError, RecursionError):
        spread = False
    return "json" if spread else "json lines"


def unmarked_kind(start: str, suffix: str, dialect: Dialect | None) -> Kind:
    """Anything may be a plain note, so a broken file must be told from one: it would be stored as prose."""
    named = _SUFFIXES.get(suffix)
    if dialect is not None:
        fields, on_top = dialect.header.positions.keys() & COLUMN_NAMES.keys(), dialect.header.index == 0
        # A line of prose is unlikely to name two fields at the very top, or to name an id.
        enough = 2 if on_top or fields & {"patient_id", "note_id"} else 4
        if named == "table" or len(fields) >= enough:
            return "table"
    if _JSON_LINE.search(start) and '"text"' in start:
        return "json lines"
    if re.search(r"[\r\n\x0b]MSH\|\^~", start):
        return "hl7"
    return named or "document"
