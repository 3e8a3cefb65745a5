"""The cues for negation, hedging, conditions, relatives, sides, durations and tense, which the rules look for."""

import re
from dataclasses import dataclass
from typing import Annotated

from chartline.languages.word_files import unwrapped

# A regular expression on text without case or accents, which never begins or ends inside a word.
WholeWords = Annotated[re.Pattern[str], lambda text: re.compile(rf"(?!\B\w)(?:{unwrapped(text)})(?:(?!\w)|(?<!\w))")]


@dataclass(frozen=True, slots=True)
class Cues:
    # Negates what follows it.
    negation: WholeWords
    # Negates a whole list, even one that is joined by commas alone.
    list_negation: WholeWords
    # Negates the problem that it stands before, and never a test or treatment.
    refutation: WholeWords
    # Looks like a negation, but what follows it is there.
    false_negation: WholeWords
    # Negates the event that it follows.
    negation_after: WholeWords
    # Negates the problem that it follows, as in a form. After a test it is a result.
    denial_after: WholeWords
    affirmation_after: WholeWords
    # An event whose own words deny it.
    self_denying: WholeWords
    # Any word that could make a sentence deny something.
    negative_word: WholeWords
    # Ends the reach of a cue.
    turn: WholeWords
    # May stand between a cue and its event.
    filler: WholeWords
    alternative: WholeWords
    hedge: WholeWords
    hedge_after: WholeWords
    condition: WholeWords
    # Makes the test or treatment after it only a possibility.
    possibility: WholeWords
    relative: WholeWords
    # Has the word for a relative, but describes the patient.
    false_relative: WholeWords
    # Says that the relative just named only tells of the event, or that the patient is the subject again.
    back_to_patient: WholeWords
    # Names the patient, so that a relative in the sentence before is not meant.
    patient: WholeWords
    # Between a relative and an event, or between an event and a relative, says that it is theirs.
    affected: WholeWords
    in_relative: WholeWords
    allergy: WholeWords
    left: WholeWords
    right: WholeWords
    bilateral: WholeWords
    # May name a side, as an abbreviation does.
    maybe_left: WholeWords
    maybe_right: WholeWords
    maybe_bilateral: WholeWords
    # Before or after a duration, says that it runs up to now.
    up_to_now: WholeWords
    up_to_now_after: WholeWords
    # Makes a duration the length of a course or of an episode, whenever that began.
    course: WholeWords
    since: WholeWords
    # Puts its sentence in the past.
    past: WholeWords
    # Before or after a test or treatment, says that it is yet to come.
    plan: WholeWords
    plan_after: WholeWords
    # Says that a treatment has been going on, where "for 6 weeks" alone is a prescription.
    in_use: WholeWords
