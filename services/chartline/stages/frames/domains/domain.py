"""What a frame domain may add, in code, to its schema."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Fields = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Domain:
    # Compares the places of two frames, where fields of different names overlap: a clock position and a quadrant.
    # It gives None if they differ, 0 if they cannot be compared, and more the better they agree.
    site_agreement: Callable[[Fields, Fields], float | None] = lambda one, other: 0.0
