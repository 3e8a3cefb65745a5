"""Results go to standard output; progress and errors go to standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 60


def printable(line: str) -> str:
    """One line that a terminal shows as it is, whatever it holds."""
    return "".join(c if c.isprintable() else " " for c in line)


def tell(line: str) -> None:
    """Prints a line on standard error."""
    print(printable(line), file=sys.stderr, flush=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def progress_bar() -> Progress:
    """A bar that shows how many items are done, out of how many."""
    return _bar(MofNCompleteColumn(), TimeElapsedColumn())


def tracked(items: Iterable[T], total: int, what: str) -> Iterator[T]:
    """Shows a bar on a terminal. Elsewhere it prints a line each minute, since a job may run for days."""
    last = time.monotonic()
    with progress_bar() as progress:
        for done, item in enumerate(progress.track(items, total=total, description=what)):
            if not sys.stderr.isatty() and time.monotonic() - last > _SECONDS_BETWEEN_LINES:
                tell(f"{what}: {done} of {total}")
                last = time.monotonic()
            yield item


def percentage_bar(*, shown: bool = True) -> Progress:
    """A bar that shows a percentage and the time left."""
    return _bar(TaskProgressColumn(), TimeElapsedColumn(), TimeRemainingColumn(), shown=shown)


def _bar(*columns: ProgressColumn, shown: bool = True) -> Progress:
    """The bar shows only on a terminal, so that logs stay clean."""
    return Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not (shown and sys.stderr.isatty()),
    )
