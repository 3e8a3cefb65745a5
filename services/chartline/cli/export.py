"""`chartline export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from chartline.app.settings import existing_store
from chartline.app.writers import EXPORT_WRITERS
from chartline.cli import options
from chartline.cli.console import counted, tell, tracked
from chartline.records.tables import TABLES

Export = StrEnum("Export", {name: name for name in EXPORT_WRITERS})  # type: ignore[misc]
TableName = StrEnum("TableName", {name: name for name in TABLES})  # type: ignore[misc]


def export(
    db: options.Db = options.DEFAULT_DB,
    format: Annotated[
        Export | None,
        typer.Option(
            envvar="CHARTLINE_EXPORT_FORMAT",
            show_default="as the file's name says, else csv",
            help="A row for each entry, or OMOP's NOTE_NLP: a row for each mention.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", envvar="CHARTLINE_OUTPUT", metavar="FILE", show_default="standard output"),
    ] = None,
    table: Annotated[
        TableName | None,
        typer.Option(envvar="CHARTLINE_EXPORT_TABLE", help="Write this table's rows in place of the entries."),
    ] = None,
    all: Annotated[
        bool,
        typer.Option("--all", envvar="CHARTLINE_ALL", help="Add negated and other such events, as OMOP always does."),
    ] = False,
    vocabulary: options.VocabularyFiles = None,
    allow_restricted: options.AllowRestricted = False,
) -> None:
    """Write every patient's timeline to one file."""
    from chartline.app.export import export_timelines, format_for

    output = None if str(output) == "-" else output
    name = format.value if format else format_for(output)
    with existing_store(db, vocabulary, allow_restricted) as store:
        written = export_timelines(
            store, name, output, all_entries=all, track=tracked, table=table.value if table else None
        )
    tell(f"Wrote {counted(written, 'row')} to {output or 'standard output'}.")
