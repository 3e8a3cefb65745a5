"""Results go to standard output; progress and errors go to standard error."""

import sys

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn


def tell(line: str) -> None:
    """One line on standard error, shown as it is whatever it holds."""
    print("".join(c if c.isprintable() else " " for c in line), file=sys.stderr, flush=True)


def progress_bar() -> Progress:
    """It shows on a terminal alone, so that logs stay clean."""
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    return Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, disable=not sys.stderr.isatty()
    )
