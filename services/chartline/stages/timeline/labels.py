"""Names an entry: by its concept, unless the notes' own words say more."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from chartline.languages import REFERENCE_LANGUAGE, get_language
from chartline.stages.body_sites import site_name, sites_in
from chartline.stages.concept_matching import LISTS, ConceptMatcher, Signature
from chartline.stages.timeline.claim import Claim
from chartline.stages.wording.cues import has_cue

_LONGEST_ABBREVIATION = 5
_CACHED = 1 << 14


def label_of(claims: Sequence[Claim], signature: Signature, matcher: ConceptMatcher) -> str:
    if given := [claim.label for claim in claims if claim.label]:
        label = given[-1]
    else:
        label = _as_read(claims, signature, matcher)
    overruled = [claim for claim in claims if "laterality" in claim.misread or "laterality" in claim.disputes]
    words = label.split()
    sideless = [word for word in words if not has_cue("side", word)]
    if not overruled or not 0 < len(sideless) < len(words):
        return label
    sided = get_language(overruled[0].language).timeline.sided_labels.get(signature.side or "", "{}")
    return sided.format(" ".join(sideless))


def _as_read(claims: Sequence[Claim], signature: Signature, matcher: ConceptMatcher) -> str:
    concept = signature.concept
    if concept is None or concept in LISTS["told_apart_by_words"] or claims[0].key.startswith(f"{concept}:"):
        return _in_own_words(claims)
    naming = [claim for claim in claims if claim.signature.concept == concept and not claim.referring]
    fuller = [c for c in naming if "concept" not in c.corrected and _says_more(c.text, c.language, concept, matcher)]
    if 2 * len(fuller) > len(naming):
        return _in_own_words(fuller)
    return _by_name(signature, claims[0].language, matcher)


@lru_cache(_CACHED)
def _says_more(text: str, language: str, concept: str, matcher: ConceptMatcher) -> bool:
    """Whether the words say more than the concept, as "scaphoid fracture" does. A test or a drug never does."""
    found = matcher.concept(concept)
    if found is None or found.category in ("test", "occurrence") or matcher.is_a(concept, "medication"):
        return False
    # Other labels get their site added, and the name of an -ectomy already holds it.
    needs_site = matcher.traits(concept).operation and "ectomy" not in concept
    return any(needs_site or not sites_in(word) for word in matcher.vocabulary.words_beyond(concept, text, language))


@lru_cache(_CACHED)
def _by_name(signature: Signature, language: str, matcher: ConceptMatcher) -> str:
    """The concept's name, with the sites that it does not imply."""
    concept = signature.concept or ""
    named = [] if matcher.traits(concept).operation else signature.sites.split()
    sites = [site for site in named if not _implies(concept, site, matcher)]
    return ", ".join([matcher.name(concept, language), *(site_name(site, language) for site in sites)])


def _implies(concept: str, site: str, matcher: ConceptMatcher) -> bool:
    names = [matcher.name(ancestor, REFERENCE_LANGUAGE) for ancestor in matcher.vocabulary.ancestors(concept)]
    names += matcher.vocabulary.names(concept, REFERENCE_LANGUAGE)
    return any(site in sites_in(name).split() for name in names)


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
