"""Where an export goes. A file gets its name only once it is whole, and only its owner can read it."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def opened(path: Path | None) -> Iterator[IO[bytes]]:
    """Standard output, if there is no path."""
    if path is None:
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():
        # A device or a pipe must be written to, not replaced.
        with path.open("wb") as file:
            yield file
    else:
        descriptor, draft = tempfile.mkstemp(".partial", f".{path.name}.", path.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)


@contextmanager
def opened_folder(folder: Path, earlier: Iterable[str]) -> Iterator[Callable[[str], IO[bytes]]]:
    """Gives a function that creates a file. Those of the `earlier` names that it does not create are deleted."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    stale = set(earlier)
    with ExitStack() as files:

        def create(name: str) -> IO[bytes]:
            stale.discard(name)
            return files.enter_context(opened(folder / name))

        yield create
    for name in stale:
        (folder / name).unlink(missing_ok=True)
