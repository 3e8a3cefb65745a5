"""Names an entry: by its concept, unless the notes' own words say more."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from chartline.stages.timeline.claim import Claim, Likeness
from chartline.stages.timeline.kinship import LISTS, Kinship
from chartline.stages.timeline.words import site_name, sites_in

_LONGEST_ABBREVIATION = 5
_CACHED = 1 << 14


def label_of(claims: Sequence[Claim], likeness: Likeness, kinship: Kinship) -> str:
    if given := [claim.label for claim in claims if claim.label]:
        return given[-1]
    concept = likeness.concept
    if concept is None or concept in LISTS["told_apart_by_words"]:
        return _in_own_words(claims)
    naming = [claim for claim in claims if claim.likeness.concept == concept and not claim.referring]
    fuller = [c for c in naming if "concept" not in c.corrected and _says_more(c.text, c.language, concept, kinship)]
    return _in_own_words(fuller) if 2 * len(fuller) > len(naming) else _by_name(likeness, claims[0].language, kinship)


@lru_cache(_CACHED)
def _says_more(text: str, language: str, concept: str, kinship: Kinship) -> bool:
    """As "scaphoid fracture" does of `fracture`. A test or a drug is always known by its concept."""
    found = kinship.concept(concept)
    if found is None or found.category in ("test", "occurrence") or kinship.is_a(concept, "medication"):
        return False
    # Any other label is given its site, and what is cut out needs none.
    needs_site = kinship.traits(concept).operation and "ectomy" not in concept
    return any(needs_site or not sites_in(word) for word in kinship.vocabulary.words_beyond(concept, text, language))


@lru_cache(_CACHED)
def _by_name(likeness: Likeness, language: str, kinship: Kinship) -> str:
    """The concept's name, with the sites that it does not imply."""
    concept = likeness.concept or ""
    names = [kinship.name(ancestor, "en") for ancestor in kinship.vocabulary.ancestors(concept)]
    implied = " ".join(map(sites_in, [*names, *kinship.vocabulary.names(concept, "en")])).split()
    sites = [] if kinship.traits(concept).operation else [s for s in likeness.sites.split() if s not in implied]
    return ", ".join([kinship.name(concept, language), *(site_name(site, language) for site in sites)])


def _in_own_words(claims: Sequence[Claim]) -> str:
    # A mention that only refers to the event, as "the drug" does, is shorter than one that names it.
    counts = Counter(_tidy(claim.text) for claim in [c for c in claims if not c.referring] or claims)
    return max(counts, key=lambda words: (counts[words], len(words)))


def _tidy(text: str) -> str:
    """On one line, and in lower case but for abbreviations and names such as `HbA1c` or `Paget`."""
    if text.isupper() and len(text) > _LONGEST_ABBREVIATION:
        return " ".join(text.lower().split())
    words = text.split()
    titled = text.istitle()
    return " ".join(w.lower() if w[1:].islower() and (titled or at == 0) else w for at, w in enumerate(words))
