"""Finds the anticancer drugs that a treatment's words name: "FOLFIRI-bevacizumab" is four."""

import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from chartline.languages import LANGUAGES
from chartline.records.folding import fold
from chartline.values.oncology.words import words
from chartline.vocabulary import Vocabulary

_FILE = tomllib.loads(Path(__file__).with_name("regimens.toml").read_text(encoding="utf-8"))
_SHORT_NAMES: dict[str, str] = _FILE.pop("short_names")
GIVEN_FOR: dict[str, list[str]] = _FILE.pop("given_for")
ONE_AT_A_TIME: list[list[str]] = _FILE.pop("one_at_a_time")
DRUG_LISTS: dict[str, list[str]] = _FILE

_TOKEN = re.compile(r"[a-z]+|[0-9]+")
_LONGEST_NAME = 5
# "Modified" and "dose-dense" are written onto a regimen's name.
_VARIANT = re.compile(r"^(?:m|dd)(?=[a-z]{3})")

# The drugs of each step of a sequence. Most treatments have one step.
Steps = tuple[frozenset[str], ...]


class Regimens:
    """Build one with `regimens_of`."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._parents = {parent for concept in vocabulary.concepts for parent in concept.parents}
        self._by_name = {
            "".join(_TOKEN.findall(fold(name))): drugs
            for concept in vocabulary.concepts
            if concept.category == "treatment" and (drugs := self.drugs_of(concept.key))
            for language in LANGUAGES
            for name in vocabulary.names(concept.key, language)
        }
        self.steps_in = lru_cache(1 << 14)(self._steps_in)

    def is_a(self, concept: str | None, *kinds: str) -> bool:
        return not self._vocabulary.ancestors(concept or "").isdisjoint(kinds)

    def concept_in(self, text: str, language: str) -> str | None:
        found = self._vocabulary.match(text, language, "treatment")
        return found.key if found else None

    def is_class(self, concept: str | None) -> bool:
        """Whether it names a kind of anticancer drug, as "chemotherapy" does."""
        found = self._vocabulary.get(concept)
        if found is None or found.ingredients or not self.is_a(concept, *DRUG_LISTS["anticancer"]):
            return False
        return concept in DRUG_LISTS["classes"] or concept in self._parents

    def drugs_of(self, concept: str | None) -> frozenset[str]:
        """A regimen's drugs, or a drug itself. A class, and what does not treat cancer, has none."""
        found = self._vocabulary.get(concept)
        kinds = (*DRUG_LISTS["anticancer"], *DRUG_LISTS["other_uses"], *DRUG_LISTS["companions"])
        if found is None or not self.is_a(concept, *kinds):
            return frozenset()
        if self.is_class(concept) or self.is_a(concept, *DRUG_LISTS["not_systemic"]):
            return frozenset()
        return frozenset(found.ingredients or (found.key,))

    def _steps_in(self, text: str, concept: str | None, in_cycles: bool) -> Steps:
        """`in_cycles` says that the treatment has cycles or a setting, so that "AC" is not an anticoagulant."""
        if self.is_a(concept, *DRUG_LISTS["not_systemic"]):
            return ()
        steps: list[set[str]] = []
        is_sure = in_cycles or bool(self.drugs_of(concept))
        for part in re.split("[>→]", words().therapy.then.sub(">", fold(text))):
            steps.append(set())
            for named, is_short in self._names_in(_TOKEN.findall(part)):
                is_sure = is_sure or not is_short
                steps[-1] |= named[0]
                steps += map(set, named[1:])
        found = tuple(frozenset(step) for step in steps if step and is_sure)
        return found or tuple(filter(None, [self.drugs_of(concept)]))

    def _names_in(self, tokens: list[str]) -> Iterator[tuple[Steps, bool]]:
        """What each longest name stands for, and whether it is one of the short names."""
        first = 0
        while first < len(tokens):
            for last in range(min(len(tokens), first + _LONGEST_NAME), first, -1):
                name = "".join(tokens[first:last])
                if drugs := self._by_name.get(name) or self._by_name.get(_VARIANT.sub("", name)):
                    yield (drugs,), False
                    break
                # "R" is rituximab only before a regimen.
                short = _SHORT_NAMES.get(name) or _SHORT_NAMES.get(_VARIANT.sub("", name))
                if short and (len(name) > 1 or last == 1 < len(tokens)):
                    yield tuple(frozenset(step.split()) for step in short.split(">")), True
                    break
            first = last


@lru_cache(maxsize=4)
def regimens_of(vocabulary: Vocabulary) -> Regimens:
    return Regimens(vocabulary)
