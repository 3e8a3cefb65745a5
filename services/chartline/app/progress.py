"""How a long workflow lets its caller show progress."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Tracker(Protocol):
    def __call__(self, items: Iterable[T], total: int, what: str, /) -> Iterable[T]:
        """Gives the items back, one at a time. `what` names them, as in "Notes"."""
        ...
