"""Tells English from French, and both from the rest, by their commonest words."""

import re
import unicodedata
from collections import Counter

from chartline.stages.segmentation.patterns import FUNCTION_WORDS, LANGUAGE_NAMES, WORD_SHAPES

UNDETERMINED = "und"

_SAMPLE_CHARACTERS = 6000
_LAST_LATIN_LETTER = "\u024f"
_WORD = re.compile(r"[^\W\d_]+")
_SHAPES = {language: re.compile(shape) for language, shape in WORD_SHAPES.items()}
_FRENCH_PUNCTUATION = re.compile(r"\w[ \u00a0\u202f][:;] |[0-9],[0-9]{1,2}\b")
_TAG = re.compile(r"[a-z]{2,3}")


def language_of(text: str, tag: str | None) -> str:
    """The note's own language tag if it has a usable one, else the language detected."""
    primary = re.split(r"[-_]", (tag or "").strip().lower())[0]
    if primary in LANGUAGE_NAMES:
        return LANGUAGE_NAMES[primary]
    if _TAG.fullmatch(primary) and primary not in (UNDETERMINED, "mul", "unk"):
        return primary
    return _detect(text[:_SAMPLE_CHARACTERS])


def _detect(text: str) -> str:
    words = _WORD.findall(unicodedata.normalize("NFC", text).lower())
    letters = "".join(words)
    foreign = sum(letter > _LAST_LATIN_LETTER for letter in letters)
    if foreign >= 8 and foreign > 0.6 * len(letters):
        return UNDETERMINED
    counts = Counter(words)
    scores = {name: float(sum(counts[word] for word in known)) for name, known in FUNCTION_WORDS.items()}
    spelt = {name: sum(bool(shape.search(word)) for word in counts) for name, shape in _SHAPES.items()}
    spelt["fr"] += bool(_FRENCH_PUNCTUATION.search(text))
    ours = max(_SHAPES, key=lambda name: scores[name] + 0.6 * spelt[name])
    best = max(scores, key=lambda name: scores[name])
    # Skipping a note loses its events, so another language must be plain to see.
    telling = (FUNCTION_WORDS[best] - FUNCTION_WORDS["en"] - FUNCTION_WORDS["fr"]) & counts.keys()
    clear = len(telling) >= 3 and scores[best] > 1.3 * scores[ours] and scores[best] > 0.12 * len(words)
    return best if clear else ours
