"""Each language's cues for negation, hedging, conditions, relatives, sides, durations and tense."""

import re
import tomllib
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Cues:
    # Negates what follows it.
    negation: re.Pattern[str]
    # Negates a whole list, even one that is joined by commas alone.
    list_negation: re.Pattern[str]
    # Negates the problem that it stands before, and never a test or treatment.
    refutation: re.Pattern[str]
    # Looks like a negation, but what follows it is there.
    false_negation: re.Pattern[str]
    # Negates the event that it follows.
    negation_after: re.Pattern[str]
    # Negates the problem that it follows, as in a form. After a test it is a result.
    denial_after: re.Pattern[str]
    affirmation_after: re.Pattern[str]
    # An event whose own words deny it.
    self_denying: re.Pattern[str]
    # Any word that could make a sentence deny something.
    negative_word: re.Pattern[str]
    # Ends the reach of a cue.
    turn: re.Pattern[str]
    # May stand between a cue and its event.
    filler: re.Pattern[str]
    alternative: re.Pattern[str]
    hedge: re.Pattern[str]
    hedge_after: re.Pattern[str]
    condition: re.Pattern[str]
    # Makes the test or treatment after it only a possibility.
    possibility: re.Pattern[str]
    relative: re.Pattern[str]
    # Has the word for a relative, but describes the patient.
    false_relative: re.Pattern[str]
    # Says that the relative just named only tells of the event, or that the patient is the subject again.
    back_to_patient: re.Pattern[str]
    # Names the patient, so that a relative in the sentence before is not meant.
    patient: re.Pattern[str]
    # Between a relative and an event, or between an event and a relative, says that it is theirs.
    affected: re.Pattern[str]
    in_relative: re.Pattern[str]
    allergy: re.Pattern[str]
    left: re.Pattern[str]
    right: re.Pattern[str]
    bilateral: re.Pattern[str]
    # May name a side, as an abbreviation does.
    maybe_left: re.Pattern[str]
    maybe_right: re.Pattern[str]
    maybe_bilateral: re.Pattern[str]
    # Before or after a duration, says that it runs up to now.
    up_to_now: re.Pattern[str]
    up_to_now_after: re.Pattern[str]
    # Makes a duration the length of a course or of an episode, whenever that began.
    course: re.Pattern[str]
    since: re.Pattern[str]
    # Puts its sentence in the past.
    past: re.Pattern[str]
    # Before or after a test or treatment, says that it is yet to come.
    plan: re.Pattern[str]
    plan_after: re.Pattern[str]
    # Says that a treatment has been going on, where "for 6 weeks" alone is a prescription.
    in_use: re.Pattern[str]


@cache
def cues_of(language: str) -> Cues:
    """A pattern matches whole words only."""
    words = tomllib.loads(Path(__file__).with_name(f"cues.{language}.toml").read_text(encoding="utf-8"))
    patterns = (re.sub(r"(?:^|\n)\s*", "", words[field.name]) for field in fields(Cues))
    return Cues(*(re.compile(rf"(?!\B\w)(?:{pattern})(?:(?!\w)|(?<!\w))") for pattern in patterns))
