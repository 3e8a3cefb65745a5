"""The `timeline` command."""

import sys
from enum import StrEnum
from typing import Annotated, Any

import typer

from chartline.app.auditing import Audit
from chartline.app.settings import existing_store, period
from chartline.app.writers import TIMELINE_WRITERS, Context
from chartline.cli import options
from chartline.records.entry import Filters, Timeline

_WIDTH_WITHOUT_TERMINAL = 120


# The table is for a terminal, so it is no writer.
_TABLE = "table"
Format = StrEnum("Format", {name: name for name in (_TABLE, *TIMELINE_WRITERS)})  # type: ignore[misc]


class Category(StrEnum):
    PROBLEM = "problem"
    TEST = "test"
    TREATMENT = "treatment"
    OCCURRENCE = "occurrence"


def _option(name: str, help: str, **more: Any) -> object:
    variable = f"CHARTLINE_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, help=help, **more)


def timeline(
    patient: Annotated[str, typer.Argument(help="The patient's id, or an alias of it.", show_default=False)],
    db: options.Db = options.DEFAULT_DB,
    format: Annotated[Format, _option("format", "How to print it.")] = Format.table,  # type: ignore[attr-defined]
    all: Annotated[bool, _option("all", "Add negated, hypothetical, generic, rejected and relatives' events.")] = False,
    detail: Annotated[bool, _option("detail", "In the table, show minor entries and unfold repeats.")] = False,
    ids: Annotated[bool, _option("ids", "In the table, show each entry's id, for `chartline decide`.")] = False,
    since: Annotated[str | None, _option("since", "From this year, month or day.", metavar="DATE")] = None,
    until: Annotated[str | None, _option("until", "Up to this year, month or day.", metavar="DATE")] = None,
    category: Annotated[list[Category] | None, _option("category", "Only this category; may be repeated.")] = None,
    concept: Annotated[str | None, _option("concept", "Only this concept, by key or name, and its kinds.")] = None,
    text: Annotated[str | None, _option("text", "Only entries whose label or mentions hold these words.")] = None,
    min_confidence: Annotated[float, _option("min-confidence", "Only entries this sure.", min=0, max=1)] = 0,
    min_salience: Annotated[float, _option("min-salience", "Only entries this salient.", min=0, max=1)] = 0,
    vocabulary: options.VocabularyFiles = None,
    allow_restricted: options.AllowRestricted = False,
) -> None:
    """Print one patient's timeline."""
    first, last = period(since, until)
    filters = Filters(
        all=all,
        since=first,
        until=last,
        categories=tuple(map(str, category or ())),
        concept=concept,
        text=text,
        min_confidence=min_confidence,
        min_salience=min_salience,
    )
    with existing_store(db, vocabulary, allow_restricted) as store:
        found = store.timeline(patient, filters)
        Audit(store).record("read timeline" if format == _TABLE else f"export {format.value}", [found.patient_id])
        if format != _TABLE:
            sys.stdout.write(TIMELINE_WRITERS[format.value](found, Context(store, filters)))
            return
    # Whoever asks for something in particular wants it however minor it is.
    print_table(found, detail=detail or all or bool(concept or text or min_salience), ids=ids)


def print_table(found: Timeline, *, detail: bool = False, ids: bool = False) -> None:
    from rich.console import Console

    from chartline.formats.timelines.table import to_table

    console = Console(width=None if sys.stdout.isatty() else _WIDTH_WITHOUT_TERMINAL)
    console.print(to_table(found, detail=detail, ids=ids))
