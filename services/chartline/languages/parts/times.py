"""`times.toml`: the words of the time grammar. `values/times/common.toml` explains the notation of its rules."""

from dataclasses import dataclass

from chartline.languages.word_files import Pattern, VerbosePattern, Words


@dataclass(frozen=True, slots=True)
class TimeCues:
    """Patterns over the text around a time, in lower case and without accents."""

    # What follows a number that is a quantity.
    measure: VerbosePattern
    # Around a level that looks like a year, or the year of a publication, which dates nothing in the note.
    no_year_before: VerbosePattern
    no_year_after: VerbosePattern
    # Makes "in 2 weeks" the time that something took, and not a date.
    elapsed: VerbosePattern
    # Put a date without a year after, or before, the note.
    future: VerbosePattern
    past: VerbosePattern
    # Ends the text before a time that is surely to come, or surely past.
    will: VerbosePattern
    since: VerbosePattern
    # Name the events that days are counted from.
    surgery: VerbosePattern
    admission: VerbosePattern
    # Stands between the two ends of a range.
    range_link: VerbosePattern
    # Puts off an appointment.
    moved: VerbosePattern
    # Stands between "two days after" and the date of the event that it counts from.
    event_then_date: VerbosePattern
    # Ends the text before the date of a header or a signature.
    header: VerbosePattern
    # Names a relative, whose age says nothing of the patient's dates.
    relative: VerbosePattern


@dataclass(frozen=True, slots=True)
class TimeWords:
    # Whether 03/04 is 3 April, in a note that does not show its order.
    day_first: bool
    # The tags of places that put the day first whatever the language's custom, in lower case.
    regions_with_day_first: Words
    # Over the text as written: spellings and shorthand that only such places use.
    writes_day_first: Pattern
    # Over the text as written: two numbers that are surely a day and a month, each in a group.
    dated_pair: Pattern
    # A number after one of these words belongs with the next line, if that can go on with a date.
    lead_words: Words
    # Over the text as written: where a sentence ends, where a new part of the story begins, and "cycle 2, day 1".
    sentence_end: Pattern
    heading: Pattern
    first_day_of_cycle: Pattern
    rules: str
    cues: TimeCues
    # NAME_before and NAME_after, for each `unless=NAME` of these rules and of the common ones.
    unless: dict[str, VerbosePattern]
