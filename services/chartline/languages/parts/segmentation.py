"""`segmentation.toml`: the words that show where sentences and sections begin, in lower case."""

from dataclasses import dataclass

from chartline.languages.word_files import Pattern, Words


@dataclass(frozen=True, slots=True)
class SegmentationWords:
    # A full stop after one of these ends no sentence.
    titles: Words
    # After one of these, it ends a sentence only if a capitalised word follows.
    abbreviations: Words
    # Nothing ends on these, so a line that does goes on in the next.
    connectors: Words
    # With a capital, these begin a sentence and are not names.
    sentence_openers: Words
    # What an apostrophe joins to the next word: in "d'E. coli", the word before the stop is an initial.
    elisions: Words
    # The patterns below are matched without accents.
    # Whole answers to a question, and heads of a column of ticks.
    yes: Pattern
    no: Pattern
    # Words that show a table's first row to be its head.
    column_names: Pattern
    # What de-identification puts between brackets, as in [NAME].
    placeholders: Pattern
    # Headings that need no colon, even with text after them on their line. Each is also one of `headings`.
    set_headings: Pattern
    # Whole headings that end the section before them, and are of no kind.
    other_headings: Pattern
    # For each of `SECTION_KINDS`, its whole headings, without accents.
    headings: dict[str, Pattern]
