"""The `trace` command."""

from contextlib import closing
from typing import Annotated

import typer

from chartline.cli import options
from chartline.cli.console import printable, tell
from chartline.records.errors import InputError


def trace(
    patient: Annotated[str, typer.Argument(help="The patient's id, or an alias of it.", show_default=False)],
    note: Annotated[str, typer.Argument(help="The note's id.", show_default=False)],
    db: options.Db = options.DEFAULT_DB,
    brokers: options.Brokers = None,
    topic_prefix: options.TopicPrefix = None,
) -> None:
    """Say where each revision of a note is. Exits with 1 unless one is stored or on its way."""
    from chartline.app.tracing import Trace
    from chartline.streaming.settings import load_settings

    if not patient.strip() or not note.strip():
        raise InputError("give the patient's id and the note's id")
    with closing(Trace(patient, note, db, load_settings(brokers, topic_prefix) if brokers else None)) as search:
        for line in search.lines():
            typer.echo(printable(line))
    for error in search.errors:
        tell(f"error: {error}")
    raise typer.Exit(bool(search.errors) or not search.is_safe)
