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
    # For each of `SECTION_KINDS`, its whole headings, without accents.
    headings: dict[str, Pattern]
