"""A labelled note, whatever corpus it comes from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from chartline.records.document import Document
from chartline.records.mentions import Span

# The layers that a note has only if its header says `layers=all`.
OPTIONAL_LAYERS = frozenset({"worth", "action", "phase", "details", "kind", "roles"})
ALL_LAYERS = OPTIONAL_LAYERS.union(
    {
        *("events", "heads", "times", "people", "results"),
        *("polarity", "modality", "type", "degree", "experiencer", "laterality"),
        *("dct", "containment", "coreference"),
    }
)


@dataclass(frozen=True, slots=True)
class Example:
    """`document` holds the gold annotations. Layers missing from `layers` add nothing to the loss or the scores."""

    document: Document
    corpus: str
    layers: frozenset[str] = ALL_LAYERS - OPTIONAL_LAYERS
    # Mention id to a name that stands for one real event or person in all notes of the patient.
    identities: Mapping[str, str] = field(default_factory=dict)
    # Stretches that may or may not be part of an event: the corpus does not say.
    unsure: tuple[Span, ...] = ()
    # Categories and time classes that the corpus leaves unmarked.
    unmarked: frozenset[str] = frozenset()
