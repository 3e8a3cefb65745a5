"""Turns English and French clinical notes into one timeline per patient.

The names in `__all__` are the whole public API; every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chartline.api import Chartline
    from chartline.records.errors import ChartlineError, InputError, OutageError
    from chartline.store import UnknownPatientError
    from chartline.vocabulary import load_vocabulary

__all__ = ["Chartline", "ChartlineError", "InputError", "OutageError", "UnknownPatientError", "load_vocabulary"]

# Every command and worker imports this file, so a name is loaded only when it is asked for.
_HOMES = dict.fromkeys(__all__, "records.errors")
_HOMES |= {"Chartline": "api", "UnknownPatientError": "store", "load_vocabulary": "vocabulary"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'chartline' has no attribute '{name}'")
        return getattr(import_module(f"chartline.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
