"""`quantities.toml`: the words of numbers, units, results and dosing instructions, without case or accents."""

from dataclasses import dataclass

from chartline.languages.word_files import Pattern


@dataclass(frozen=True, slots=True)
class NumberWords:
    # The words for each number, which is the key.
    spelled: dict[str, Pattern]
    # Joins the ends of a range.
    up_to: Pattern
    # Joins the two pressures of a blood pressure, or a score and its scale.
    over: Pattern
    comparators: dict[str, Pattern]


@dataclass(frozen=True, slots=True)
class UnitWords:
    # The words for each UCUM code, besides the symbols of values/units.toml.
    names: dict[str, Pattern]
    per: Pattern
    # What a strength is given for, and that is no unit: "50 mcg per actuation".
    item: Pattern


@dataclass(frozen=True, slots=True)
class FindingWords:
    # The first that is found wins.
    kinds: dict[str, Pattern]
    # Before a finding, it makes `positive` negative, and `high`, `low` or `abnormal` normal.
    denial: Pattern
    # After a number that is not the test's own value: "3 times normal", "40th percentile".
    relative: Pattern
    # Just before a result that is given for comparison: "down from 55%".
    earlier: Pattern


@dataclass(frozen=True, slots=True)
class SigWords:
    routes: dict[str, Pattern]
    as_needed: Pattern
    # Begins an upper limit, which is no schedule: "max 3 a day".
    at_most: Pattern
    # Whole phrases, by the hours between intakes that they mean.
    intervals: dict[str, Pattern]
    # Names days that give no interval: "day 1", "on the other days".
    irregular: Pattern
    # The names of a period, by its hours.
    periods: dict[str, Pattern]
    # Follows a number of intakes: "3 times".
    times: Pattern
    # Each is one intake in a day, or in a week.
    times_of_day: Pattern
    weekdays: Pattern


@dataclass(frozen=True, slots=True)
class QuantityWords:
    decimal_comma: bool
    # Whether G/L, with its capital, is 10*9/L and not g/L.
    capital_g_is_giga: bool
    numbers: NumberWords
    units: UnitWords
    findings: FindingWords
    sigs: SigWords
