"""Reads a hospital's own synonyms, concepts and codes from a CSV, TSV or xlsx file."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from chartline.files.delimited import delimited_rows, find_dialect
from chartline.files.rows import BadRow, Header, Locator, Row, bare_text, data_rows, find_header, truth_of
from chartline.languages import LANGUAGES
from chartline.records.errors import InputError
from chartline.records.mentions import CATEGORIES
from chartline.vocabulary.concept import Concept, Name
from chartline.vocabulary.shipped import slug

Table = tuple[Header, Sequence[Row | BadRow]]

_COLUMNS = ("concept", "name", "language", "category", "parents", "lasting", "salience", "system", "code")
_OTHER_HEADINGS = {"key": "concept", "synonym": "name", "term": "name", "label": "name", "lang": "language"}
_OTHER_HEADINGS |= {"parent": "parents", "code-system": "system", "synonyms": "name", "names": "name"}
_MENTIONS = "mentions"
_NO_HEADER = f"no row names the column 'concept' and one of: {', '.join(_COLUMNS[1:])}"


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
    """Each row's place, and its text in each of the columns."""
    header, rows = read_table(path, content, _locate, _NO_HEADER)
    for row in data_rows(rows, header):
        if isinstance(row, BadRow):
            raise InputError(f"{row.place}: {row.cause}")
        cells = {column: cell_text(row, positions[0]) for column, positions in header.positions.items()}
        cells["concept"] = slug(cells["concept"])
        # `chartline vocabulary unmapped` writes the column of mentions, in rows that need not all be filled in.
        if not cells["concept"] and _MENTIONS in header.cells:
            continue
        if not cells["concept"]:
            raise InputError(f"{row.place}: the concept is empty")
        yield row.place, dict.fromkeys(_COLUMNS, "") | cells


def read_table(path: Path, content: bytes, locate: Locator, no_header: str) -> Table:
    """Raises InputError, with the message `no_header` if no row is a header to `locate`."""
    try:
        table = (_read_workbook if content.startswith(b"PK\x03\x04") else _read_csv)(path, content, locate)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if table is None:
        raise InputError(f"{path}: {no_header}")
    return table


def _read_csv(path: Path, content: bytes, locate: Locator) -> Table | None:
    dialect = find_dialect(content, None, locate)
    if dialect is None:
        return None
    return dialect.header, list(delimited_rows(io.BytesIO(content), content, None, dialect, str(path)))


def _read_workbook(path: Path, content: bytes, locate: Locator) -> Table | None:
    from chartline.files.workbook import open_workbook

    with open_workbook(io.BytesIO(content), str(path)) as sheets:
        headers = {sheet: find_header(sheet.rows(), locate) for sheet in sheets if sheet.is_visible}
        tables = [(header, list(sheet.rows(len(header.cells)))) for sheet, header in headers.items() if header]
    if len(tables) > 1:
        raise InputError("several sheets hold concepts: save each as a file of its own")
    return tables[0] if tables else None


def _locate(cells: Sequence[object]) -> dict[str, list[int]]:
    headings = [slug(str(cell)) for cell in cells]
    columns = [_OTHER_HEADINGS.get(heading, heading) for heading in headings]
    found = {column: [index] for index, column in enumerate(columns) if column in _COLUMNS}
    return found if "concept" in found and len(found) > 1 else {}


def cell_text(row: Row, index: int) -> str:
    cell = row.cells[index] if index < len(row.cells) else None
    return "" if cell is None else bare_text(str(cell))


def _salience(cell: str) -> float:
    with suppress(ValueError):
        if 0 <= (salience := float(cell.replace(",", "."))) <= 1:
            return salience
    raise ValueError("the salience must be a number from 0 to 1")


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
    if row["lasting"] and truth_of(row["lasting"]) is None:
        raise ValueError("'lasting' must be true or false")
    code = {"system": row["system"], "code": row["code"]}
    concepts[key] = replace(
        concept,
        parents=tuple(dict.fromkeys([*concept.parents, *parents])),
        lasting=bool(truth_of(row["lasting"])) if row["lasting"] else concept.lasting,
        salience=_salience(row["salience"]) if row["salience"] else concept.salience,
        own_salience=bool(row["salience"]) or concept.own_salience,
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
