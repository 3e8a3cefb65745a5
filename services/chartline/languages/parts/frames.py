"""`frames.toml`: the words that read the measures of any frame domain, in lower case and without accents.

A domain's own terms are features of its network, so they are in its schema, which travels in the bundle.
"""

from dataclasses import dataclass

from chartline.languages.word_files import Pattern


@dataclass(frozen=True, slots=True)
class FrameWords:
    # How the name of each unit of length begins.
    millimetres: Pattern
    centimetres: Pattern
    # The number of each word for a position on the clock.
    hours: dict[str, int]
    # Stands between the hours and the minutes of a position, besides punctuation.
    hour_mark: Pattern
    # Adds half an hour.
    half_past: Pattern
