"""All that a stage may depend on besides its documents."""

from dataclasses import dataclass

from chartline.inference.model import Model
from chartline.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True)
class Resources:
    model: Model
    vocabulary: Vocabulary
    # The order of numeric dates, if the hospital has set one. Otherwise each note and its language settle it.
    day_first: bool | None = None
    # Evaluation turns the rules that back up the network off, to score the network alone.
    rules: bool = True
