"""What a document gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Extracted:
    text: str = field(repr=False)
    # The note's fields that the document itself states. Only CDA does.
    fields: Mapping[str, object] = field(default_factory=dict, repr=False)
    # What could not be read, though the rest was.
    remarks: tuple[str, ...] = ()


# Reads a document within another, given its bytes and media type.
Extractor = Callable[[bytes, str], Extracted]
