"""The one interface behind which a bundle's graphs run, in this process or on a server."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]
Inputs = Mapping[str, NDArray[Any]]

OUTPUT = "scores"


class Backend(Protocol):
    def run(self, graph: str, requests: Sequence[Inputs]) -> list[Floats]:
        """Each request's one output, in order. Blocks; raises OutageError if a server does not answer.

        The encoder takes `pieces` (int32: windows, pieces, 4), whose windows are independent of one another.
        A head takes one note's mentions in each request, so its requests cannot be joined.
        """
        ...
