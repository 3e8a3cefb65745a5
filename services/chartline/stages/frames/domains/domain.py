"""What a frame domain may add, in code, to its schema."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chartline.records.document import Document
from chartline.records.frame import Frame
from chartline.stages.frames.decoding import Labelled
from chartline.stages.frames.schema import Schema

Fields = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Source:
    """What a report's frames were made from: the segmented report, and all its mentions, in a frame or not."""

    document: Document
    mentions: Sequence[Labelled]
    schema: Schema


# Takes all of a report's frames, and gives those that take their place.
Step = Callable[[list[Frame], Source], list[Frame]]


@dataclass(frozen=True, slots=True)
class Domain:
    # Compares the places of two frames, where fields of different names overlap: a clock position and a quadrant.
    # It gives None if they differ, 0 if they cannot be compared, and more the better they agree.
    site_agreement: Callable[[Fields, Fields], float | None] = lambda one, other: 0.0
    # These mend what the network misreads. They may add frames of a type that the schema lacks.
    corrections: tuple[Step, ...] = ()
    # These then fill in what labels leave unsaid, so scoring applies them to the labelled frames too.
    conventions: tuple[Step, ...] = ()
