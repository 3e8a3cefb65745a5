"""All that a stage may depend on besides its documents."""

from dataclasses import dataclass

from chartline.inference.model import Model
from chartline.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True)
class Resources:
    model: Model
    vocabulary: Vocabulary
    # The order of numeric dates, if the hospital has set one. Otherwise each note and its language settle it.
    day_first: bool | None = None
    # False switches every rule off, to score the network alone.
    rules: bool = True
    # The names of single rules that are switched off. `rules.catalog.without_rules` checks and sets them.
    rules_off: frozenset[str] = frozenset()
    # Whether documents keep the rules' votes.
    explain: bool = False

    def applies(self, rule: str) -> bool:
        """Whether the rule with this name is switched on."""
        return self.rules and rule not in self.rules_off
