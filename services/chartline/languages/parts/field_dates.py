"""`field_dates.toml`: how an export or a spreadsheet spells a date in a field, in lower case and without accents."""

from dataclasses import dataclass

from chartline.languages.word_files import Pattern, Words


@dataclass(frozen=True, slots=True)
class FieldDateWords:
    # The names of each month, by its number.
    months: dict[str, Words]
    weekdays: Words
    # Passed over, as in "the 3rd of May".
    fillers: Words
    # What follows the number of a day: "st" in "1st".
    ordinal_endings: Pattern
    # Stands between a day and a clock time.
    before_clock: Pattern
