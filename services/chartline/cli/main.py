"""The `chartline` command."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from chartline.cli import evaluate, notes, train
from chartline.cli.console import tell
from chartline.records.errors import ChartlineError

# Rich tracebacks would print local variables, and with them patients' text.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(notes.annotate)
app.command()(notes.ingest)
app.command()(train.train)
app.command()(evaluate.evaluate)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(version("chartline"))
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Turn English and French clinical notes into one timeline per patient."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app()
    except ChartlineError as error:
        tell(f"error: {error}")
        sys.exit(1)
