"""`frames.toml`: the words around a finding's measures, in lower case and without accents.

A domain's own terms are features of its network, so they are in its schema, which travels in the bundle.
"""

import re
from dataclasses import dataclass
from typing import Annotated

from chartline.languages.word_files import Pattern

# A regular expression in which a space stands for any run of spaces and line breaks.
Phrase = Annotated[re.Pattern[str], lambda text: re.compile(re.sub(r"\n\s*", "", text).replace(" ", r"\s+"))]


@dataclass(frozen=True, slots=True)
class SizeWords:
    """A key that ends in `_before` ends the text before a size, and one in `_after` begins the text after it."""

    # "Has grown by", "larger": the length is a change in size.
    difference_before: Phrase
    difference_after: Phrase
    # "Has grown from", and all that may stand between that size and the new one.
    change_from: Phrase
    change_to: Phrase
    # The size is surely an earlier one.
    earlier_before: Phrase
    earlier_after: Phrase
    # Verbs that give a size, in a past and in the present tense.
    past_before: Phrase
    present_before: Phrase
    # Later in the sentence, these say whether a past size still holds.
    changed: Phrase
    unchanged: Phrase
    # Names a growth, in words that begin like the name of an operation.
    growth: Phrase


@dataclass(frozen=True, slots=True)
class GoneWords:
    # Says that the finding after it, or before it, has gone.
    cue_before: Phrase
    cue_after: Phrase
    # Ends the text before a cue, or begins that after it, and makes it partial, denied or only hoped for.
    doubt_before: Phrase
    doubt_after: Phrase
    # Ends the words that describe one finding.
    clause_break: Phrase
    # Joins two subjects of one cue, or two of its objects.
    conjunction: Phrase
    next_object: Phrase
    # Says that a finding is there.
    presence: Phrase
    # Before a finding's noun, or right after it, shows that the phrase is about something else.
    preposition: Phrase
    part: Phrase
    # Stands before a finding's noun, and is the same thing: "cluster of".
    carrier: Phrase
    # Makes the length before it a distance.
    distance_after: Phrase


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
    sizes: SizeWords
    gone: GoneWords
