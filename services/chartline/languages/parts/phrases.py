"""The small words and set phrases that the rules look for. Patterns are matched on text without case or accents."""

from dataclasses import dataclass

from chartline.languages.parts.timeline import WholeWords
from chartline.languages.word_files import Pattern, Words


@dataclass(frozen=True, slots=True)
class ListPhrases:
    conjunction: Pattern
    # May stand between "allergic to" and an allergen, or between two allergens.
    between_allergens: Pattern
    # All that stands between two items of a list.
    between_items: Pattern
    # Ends the words that say where an event is.
    end_of_site: Pattern
    # May follow the sign ø at the end of the text before an event.
    after_empty_set: Pattern


@dataclass(frozen=True, slots=True)
class DatePhrases:
    # All that may stand before a date that opens its sentence.
    opening: Pattern
    # All that stands between an event and the date on which it happened.
    on: Pattern


@dataclass(frozen=True, slots=True)
class NamePhrases:
    # A name that holds a negative word, such as "non-small cell carcinoma".
    with_non: Pattern
    # Are passed over when the words of two mentions are compared.
    empty_words: Words


@dataclass(frozen=True, slots=True)
class TensePhrases:
    # Says that a treatment is to start on a later day.
    later: WholeWords


@dataclass(frozen=True, slots=True)
class SidePhrases:
    # With every abbreviation.
    left: WholeWords
    right: WholeWords


@dataclass(frozen=True, slots=True)
class PathologyPhrases:
    # The words that mark a note as a pathology report.
    laboratory: WholeWords


@dataclass(frozen=True, slots=True)
class ValuePhrases:
    # The word for a positive or negative result.
    verdict: Pattern
    # Stand before a tumour's grade.
    grade: Words


@dataclass(frozen=True, slots=True)
class Phrases:
    lists: ListPhrases
    dates: DatePhrases
    names: NamePhrases
    tense: TensePhrases
    sides: SidePhrases
    pathology: PathologyPhrases
    values: ValuePhrases
