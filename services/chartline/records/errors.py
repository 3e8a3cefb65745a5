"""Errors that are shown to users as one line. Their messages never hold a note's text."""

import traceback
from pathlib import Path


class ChartlineError(Exception):
    """A failure whose message names its cause and, where there is one, the remedy."""


class InputError(ChartlineError):
    """A note, file or option that cannot be read."""


class BundleError(ChartlineError):
    """A model bundle that is missing, damaged or too new."""


class OutageError(ChartlineError):
    """A server that does not answer. The same call may succeed later, so the input is not at fault."""


class InternalError(ChartlineError):
    """A fault in Chartline or in its installation, which no change to the input would mend."""


def describe(error: BaseException) -> str:
    """One line about any error. A library's message may quote a note, so its error is named by type and place."""
    if isinstance(error, ChartlineError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    if not frames:
        return type(error).__name__
    own = [frame for frame in frames if Path(frame.filename).is_relative_to(Path(__file__).parents[1])]
    called_from = f", called from {_place(own[-1])}" if own and own[-1] is not frames[-1] else ""
    return f"{type(error).__name__} at {_place(frames[-1])}{called_from}"


def _place(frame: traceback.FrameSummary) -> str:
    return f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}"
