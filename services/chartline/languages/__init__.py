"""Every word list and pattern, in a folder for each language.

A folder holds one TOML file for each part of `Language`, and `parts/` says what each key of those files means.
Adding a folder adds a language: see docs/extending.md.
"""

from chartline.languages.language import (
    LANGUAGES,
    REFERENCE_LANGUAGE,
    Language,
    all_languages,
    get_language,
    language_of,
    unread_languages,
)
from chartline.languages.word_files import joined

__all__ = [
    "LANGUAGES",
    "REFERENCE_LANGUAGE",
    "Language",
    "all_languages",
    "get_language",
    "joined",
    "language_of",
    "unread_languages",
]
