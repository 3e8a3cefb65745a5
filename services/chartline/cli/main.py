"""The `chartline` command."""

import io
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from chartline.app.settings import collect_less_often
from chartline.cli import (
    access_log,
    convert,
    database,
    dead_letters,
    decisions,
    demo,
    evaluate,
    export,
    frames,
    listen,
    notes,
    purge,
    reprocess,
    review,
    serve,
    status,
    timeline,
    topics,
    trace,
    train,
    triton,
    vocabulary,
    worker,
)
from chartline.cli.console import tell
from chartline.records.errors import ChartlineError, describe

# Rich tracebacks would print local variables, and with them patients' text.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(demo.demo)
app.command()(notes.annotate)
app.command()(notes.ingest)
app.command()(timeline.timeline)
app.command()(serve.serve)
app.command()(access_log.access_log)
app.command()(decisions.decide)
app.command()(decisions.alias)
app.command()(database.erase)
app.command()(purge.purge)
app.command()(reprocess.reprocess)
app.command()(status.status)
app.command()(trace.trace)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(evaluate.score)
app.command()(convert.convert)
app.command()(export.export)
app.command()(topics.publish)
app.command()(listen.listen)
app.command()(worker.worker)
app.add_typer(database.app, name="db")
app.add_typer(decisions.app, name="decisions")
app.add_typer(review.app, name="review")
app.add_typer(topics.app, name="topics")
app.add_typer(dead_letters.app, name="dead-letters")
app.add_typer(frames.app, name="frames")
app.add_typer(vocabulary.app, name="vocabulary")
app.add_typer(triton.app, name="triton")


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
    collect_less_often()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app()
    except ChartlineError as error:
        tell(f"error: {error}")
        sys.exit(1)
    except Exception as error:
        if os.environ.get("CHARTLINE_TRACEBACK"):
            raise
        tell(f"error: Chartline failed with {describe(error)}")
        tell("CHARTLINE_TRACEBACK=1 prints the whole traceback, which may quote a note.")
        sys.exit(1)
