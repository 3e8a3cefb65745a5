"""Decides which concepts may name the same event, from the vocabulary and `families.toml`."""

import tomllib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from chartline.languages import LANGUAGES, REFERENCE_LANGUAGE
from chartline.stages.body_sites import narrowest, same_place, sites_in
from chartline.values.results import plain_result
from chartline.vocabulary import Concept, Vocabulary, normalise

_FAMILIES_FILE = tomllib.loads(Path(__file__).with_name("families.toml").read_text(encoding="utf-8"))
_SUBTYPES: dict[str, str] = _FAMILIES_FILE.pop("subtypes")
LISTS: dict[str, list[str]] = _FAMILIES_FILE

# Ends the key of a flare of a lasting disease.
FLARE = ":flare"
# Keeps a key within what a PostgreSQL index row holds.
_LONGEST_KEY = 200
_CACHED = 1 << 14


class Signature(NamedTuple):
    """What keeps two events of one key apart, besides their dates. An empty field fits anything."""

    concept: str | None
    side: str | None
    # Paths such as `chest/lung`, joined by spaces.
    sites: str
    # A test's result, or a carcinoma's type of cell.
    result: str | None


class Traits(NamedTuple):
    lasting: bool = False
    # Seldom done twice within weeks.
    rare: bool = False
    operation: bool = False
    once: bool = False
    once_on_each_side: bool = False
    cancer: bool = False
    # A property of a tumour, such as a receptor.
    biomarker: bool = False
    # A test whose result is a description.
    described: bool = False


class ConceptMatcher:
    """Compares the concepts of mentions. It is thread-safe, and caches its answers, since the questions repeat."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.is_a = lru_cache(_CACHED)(self._is_a)
        self.traits = lru_cache(_CACHED)(self._traits)
        self.key = lru_cache(_CACHED)(self._key)
        self.signature = lru_cache(_CACHED)(self._signature)
        self.fit = lru_cache(_CACHED)(self._fit)
        self.detail = lru_cache(_CACHED)(self._detail)
        self.combined = lru_cache(_CACHED)(self._combined)

    def concept(self, key: str | None) -> Concept | None:
        return self.vocabulary.get(key)

    def _key(self, concept: str | None, text: str, category: str, is_a_flare: bool) -> str:
        """The merge key: only mentions with the same one can be one event."""
        if concept is None:
            # "Penicillin" under allergies is not the drug.
            return f"{'problem' if category == 'problem' else 'other'}:{normalise(text)}"[:_LONGEST_KEY]
        if concept in LISTS["told_apart_by_words"] or self.vocabulary.is_too_general(concept, text, category):
            return f"{concept}:{normalise(text)}"[:_LONGEST_KEY]
        if is_a_flare and category == "problem" and self.traits(concept).lasting:
            # An exacerbation has its own date, and is not the disease.
            return f"{concept}{FLARE}"[-_LONGEST_KEY:]
        ancestors = self.vocabulary.ancestors(concept)
        families = [family for family in LISTS["families"] if family in ancestors]
        return max(families, key=lambda family: len(self.vocabulary.ancestors(family)), default=concept)[:_LONGEST_KEY]

    def _signature(
        self, concept: str | None, text: str, category: str, side: str | None, sites: str, value: str | None
    ) -> Signature:
        """`sites` are those that the mention's words name. Without any, it has those of its concept's name."""
        result = plain_result(value) if value is not None and category == "test" else None
        if concept is None:
            return Signature(None, side, "", result)
        if self.is_a(concept, "medication"):
            return Signature(concept, None, "", None)
        # "Biopsy" with the result "benign" in one note and "negative" in the next is one biopsy.
        sites = sites or sites_in(self.name(concept, REFERENCE_LANGUAGE))
        if self.traits(concept).cancer:
            return Signature(concept, side, sites, self._cell_type(concept, text))
        return Signature(concept, side, sites, None if self.traits(concept).described else result)

    def _cell_type(self, concept: str, text: str) -> str | None:
        """From the words too, since "squamous cell carcinoma of the anus" has the concept of its site."""
        named = {concept, *(found.key for code in LANGUAGES for _, _, found in self.vocabulary.find(text, code))}
        types = [kind for kind in LISTS["cell_types"] if any(self.is_a(key, kind) for key in named)]
        return types[0] if len(types) == 1 else None

    def name(self, concept: str, language: str) -> str:
        found = self.concept(concept)
        return found.labels.get(language, concept) if found else concept

    def codes(
        self, signature: Signature, category: str, unit: str | None, phrase: str
    ) -> tuple[Mapping[str, str], ...]:
        # A drug that is a problem is an allergy or a side effect: its code would say that the patient takes it.
        if category == "problem" and signature.concept and self.is_a(signature.concept, "medication"):
            return ()
        return self.vocabulary.codes(signature.concept, signature.side, unit, phrase)

    def _traits(self, concept: str | None) -> Traits:
        found = self.concept(concept)
        if found is None:
            return Traits()
        surgery = self.is_a(found.key, "surgery")
        operation = surgery and found.key != "surgery" and not self.is_a(found.key, *LISTS["repeated_operations"])
        return Traits(
            lasting=found.lasting,
            rare=surgery or self.is_a(found.key, *LISTS["rare"]),
            operation=operation,
            once=self.is_a(found.key, *LISTS["once"]),
            once_on_each_side=self.is_a(found.key, *LISTS["once_on_each_side"]),
            cancer=self.is_a(found.key, "cancer") or found.key in LISTS["vague_tumours"],
            biomarker=self.is_a(found.key, "biomarker"),
            described=self.is_a(found.key, "imaging", "biopsy", "endoscopy"),
        )

    def _fit(self, one: Signature, other: Signature) -> bool:
        """Whether nothing but their dates could tell two things of one key apart."""
        return (
            (one.side == other.side or one.side is None or other.side is None)
            and (one.result == other.result or one.result is None or other.result is None)
            and same_place(one.sites, other.sites)
            and self._same_kind(one.concept, other.concept)
        )

    def _same_kind(self, one: str | None, other: str | None) -> bool:
        one, other = (_SUBTYPES.get(concept or "", concept) for concept in (one, other))
        if one is None or other is None or self.is_a(one, other) or self.is_a(other, one):
            return True
        if self.is_a(one, *LISTS["named_by_place_or_method"]):
            return self._names_a_place(one) or self._names_a_place(other)
        if one in LISTS["vague_operations"] or other in LISTS["vague_operations"]:
            return True
        # "The adenocarcinoma" may be the colon cancer.
        carcinomas = all(self.traits(c).cancer and not self.is_a(c, *LISTS["not_carcinomas"]) for c in (one, other))
        if not carcinomas or self._is_histology(one) == self._is_histology(other):
            return False
        # An endometrioid carcinoma is not the papillary carcinoma of the thyroid.
        histology, sited = (one, other) if self._is_histology(one) else (other, one)
        is_broad = histology in ("carcinoma", "adenocarcinoma", "carcinoma-in-situ")
        return is_broad or not sited.endswith("carcinoma") or self.is_a(sited, "breast-cancer", "kidney-cancer")

    def _detail(self, signature: Signature) -> float:
        """How much a signature says. More detailed claims are grouped first, and the concept counts most."""
        depth = self._depth(signature.concept) if signature.concept else 0
        weights = ((signature.side, 4), (signature.sites, 2), (signature.result, 1))
        return 8 * depth + sum(weight for stated, weight in weights if stated)

    def _combined(self, one: Signature, other: Signature) -> Signature:
        """All that two signatures say, with the more specific of their concepts."""
        concepts = [concept for concept in (one.concept, other.concept) if concept]
        concept = max(concepts, key=lambda key: (self._depth(key), not self._names_a_place(key)), default=None)
        sites = narrowest({*one.sites.split(), *other.sites.split()})
        return Signature(concept, one.side or other.side, sites, one.result or other.result)

    def _is_a(self, concept: str, *ancestors: str) -> bool:
        return not self.vocabulary.ancestors(concept).isdisjoint(ancestors)

    def _depth(self, concept: str) -> float:
        """How specific it is. A histology says more than "cancer", and less than a cancer of a named organ."""
        depth = len(self.vocabulary.ancestors(concept))
        if self._is_histology(concept):
            return self._depth("cancer") + depth / 8
        return depth - 0.5 if concept in LISTS["vague_operations"] else depth

    def _is_histology(self, concept: str) -> bool:
        found = self.concept(concept)
        return found is not None and found.gives_way

    def _names_a_place(self, concept: str) -> bool:
        return bool(sites_in(self.name(concept, REFERENCE_LANGUAGE)))
