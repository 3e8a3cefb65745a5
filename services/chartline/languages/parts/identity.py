"""`identity.toml`: what a language is called, and how a note in it is recognised."""

from dataclasses import dataclass

from chartline.languages.word_files import Pattern, Words


@dataclass(frozen=True, slots=True)
class Identity:
    # In English, as messages give it.
    name: str
    # What a note's `language` field may say, in lower case.
    tags: Words
    # The codes of the languages whose headings and abbreviations also turn up in its notes.
    borrows_from: Words
    # Its commonest words in clinical notes, in lower case.
    common_words: Words
    # For notes that are too short to have those: how its words are spelt, and how it sets punctuation and numbers.
    spellings: Pattern
    punctuation: Pattern
