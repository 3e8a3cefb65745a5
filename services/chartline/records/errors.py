"""Errors that are shown to users as one line. Their messages never hold a note's text."""


class ChartlineError(Exception):
    """A failure whose message names its cause and, where there is one, the remedy."""


class InputError(ChartlineError):
    """A note, file or option that cannot be read."""


class BundleError(ChartlineError):
    """A model bundle that is missing, damaged or too new."""


class OutageError(ChartlineError):
    """A server that does not answer. The same call may succeed later, so the input is not at fault."""
