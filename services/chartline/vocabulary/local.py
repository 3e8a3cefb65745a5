"""Reads a hospital's own synonyms, concepts and codes from a CSV or TSV file."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from chartline.languages import LANGUAGES
from chartline.records.errors import InputError
from chartline.records.mentions import CATEGORIES
from chartline.vocabulary.concept import Concept, Name
from chartline.vocabulary.shipped import slug

_COLUMNS = ("concept", "name", "language", "category", "parents", "lasting", "salience", "system", "code")
_OTHER_HEADINGS = {"key": "concept", "synonym": "name", "term": "name", "label": "name", "lang": "language"}
_OTHER_HEADINGS |= {"parent": "parents", "code-system": "system", "synonyms": "name", "names": "name"}
_TRUTHS = dict.fromkeys(("true", "yes", "1", "oui"), True) | dict.fromkeys(("false", "no", "0", "non"), False)


def read_bytes(path: Path) -> bytes:
    """Raises InputError."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: the vocabulary file cannot be read: {error.strerror}") from None


def add_local(path: Path, content: bytes, concepts: dict[str, Concept]) -> list[Name]:
    """Adds the file's concepts and codes to `concepts`, and returns its names. Raises InputError, with the line."""
    rows = list(_rows(path, content))
    names: list[Name] = []
    # A row may name a concept or a parent that a later row brings in.
    while rows:
        ready = [(place, row) for place, row in rows if not _missing(row, concepts)]
        if not ready:
            place, row = rows[0]
            raise InputError(f"{place}: {_missing(row, concepts)}")
        rows = [(place, row) for place, row in rows if _missing(row, concepts)]
        for place, row in ready:
            try:
                names += _add_row(row, concepts)
            except ValueError as error:
                raise InputError(f"{place}: {error}") from None
    return names


def _rows(path: Path, content: bytes) -> Iterator[tuple[str, dict[str, str]]]:
    try:
        text = content.decode("utf-16" if content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig")
    except UnicodeDecodeError:
        text = content.decode("cp1252", errors="replace")
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        filled = (cells for cells in reader if "".join(cells).strip())
        headings = [_OTHER_HEADINGS.get(slug(cell), slug(cell)) for cell in next(filled, [])]
        if "concept" not in headings or len(set(headings) & set(_COLUMNS)) < 2:
            raise InputError(
                f"{path}: the first line must name the column 'concept' and some of: {', '.join(_COLUMNS[1:])}"
            )
        for cells in filled:
            place = f"{path}, line {reader.line_num}"
            if "".join(cells[len(headings) :]).strip():
                raise InputError(f"{place}: more cells than columns; put quotes around a cell that holds {delimiter!r}")
            row = dict.fromkeys(_COLUMNS, "") | dict(zip(headings, map(str.strip, cells), strict=False))
            row["concept"] = slug(row["concept"])
            if not row["concept"]:
                raise InputError(f"{place}: the concept is empty")
            yield place, row
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: not CSV: {error}") from None


def _parents(row: dict[str, str]) -> list[str]:
    return [slug(parent) for parent in re.split(r"[|;,]", row["parents"]) if slug(parent)]


def _missing(row: dict[str, str], concepts: dict[str, Concept]) -> str | None:
    for parent in _parents(row):
        if parent not in concepts:
            return f"the parent '{parent}' is not a concept"
    if row["concept"] not in concepts and not row["category"] and not _parents(row):
        return f"'{row['concept']}' is not a concept; to add it, give its category or a parent"
    return None


def _add_row(row: dict[str, str], concepts: dict[str, Concept]) -> list[Name]:
    key, parents, category = row["concept"], _parents(row), row["category"].lower()
    language = row["language"].lower()[:2]
    texts = [text.strip() for text in row["name"].split("|") if text.strip()]
    if category and category not in CATEGORIES:
        raise ValueError(f"the category must be one of: {', '.join(CATEGORIES)}")
    if language and language not in LANGUAGES:
        raise ValueError(f"the language must be {' or '.join(LANGUAGES)}, or empty for both")
    if key not in concepts:
        texts = texts or [key.replace("-", " ")]
        like = concepts[parents[0]] if parents else Concept(key, category, (), {}, False, 0.5)
        concepts[key] = replace(like, key=key, parents=(), labels=dict.fromkeys(LANGUAGES, texts[0]), codes=())
    concept = concepts[key]
    if category and category != concept.category:
        raise ValueError(f"'{key}' is a {concept.category}, not a {category}")
    if any(key in lineage(parent, concepts) for parent in parents):
        raise ValueError(f"'{key}' would be its own ancestor")
    if row["code"] and not row["system"]:
        raise ValueError("a code needs its system, in the column 'system'")
    if row["lasting"] and row["lasting"].lower() not in _TRUTHS:
        raise ValueError("'lasting' must be true or false")
    if row["salience"] and not re.fullmatch(r"0?[.,][0-9]+|0|1(?:[.,]0+)?", row["salience"]):
        raise ValueError("the salience must be a number from 0 to 1")
    code = {"system": row["system"], "code": row["code"]}
    concepts[key] = replace(
        concept,
        parents=tuple(dict.fromkeys([*concept.parents, *parents])),
        lasting=_TRUTHS.get(row["lasting"].lower(), concept.lasting),
        salience=float(row["salience"].replace(",", ".")) if row["salience"] else concept.salience,
        codes=(*concept.codes, code) if row["code"] and code not in concept.codes else concept.codes,
    )
    languages = [language] if language else LANGUAGES
    return [Name(key, each, text, ordinary=len(text) <= 2, local=True) for text in texts for each in languages]


def lineage(key: str, concepts: dict[str, Concept]) -> list[str]:
    """A concept and all those above it, nearest first."""
    found = [key]
    for below in found:
        found += [parent for parent in concepts[below].parents if parent not in found]
    return found
