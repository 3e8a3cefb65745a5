"""Finds the concept that a user names. Unlike the reading of a note, it passes over no word."""

import re

from chartline.languages import LANGUAGES
from chartline.records.errors import InputError
from chartline.records.folding import fold
from chartline.vocabulary.concept import Concept
from chartline.vocabulary.lookup import Vocabulary


def concept_named(name: str, vocabulary: Vocabulary) -> Concept:
    """By its key, or one of its names in any language. Raises InputError."""
    if concept := vocabulary.get(name):
        return concept
    near = [found for tag in LANGUAGES if (found := vocabulary.match(name, tag))]
    for concept in near:
        names = (concept.key, *(each for tag in LANGUAGES for each in vocabulary.names(concept.key, tag)))
        if _words(name) in map(_words, names):
            return concept
    if near:
        raise InputError(f"the vocabulary has no such concept: the nearest is {near[0].key}, which leaves words out")
    raise InputError("the vocabulary has no such concept: give one key or name, such as chemotherapy")


def _words(name: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"\w+|[+<>]", fold(name))]
