"""All that a stage may depend on besides its documents."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from chartline.inference.model import Model
from chartline.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True)
class DateOrders:
    """What the hospital has said of the order of day and month. True is day first."""

    # It holds for every note, whatever the note's own dates show.
    everywhere: bool | None = None
    # Each holds for the notes of one source whose own dates show nothing.
    by_source: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Resources:
    model: Model
    vocabulary: Vocabulary
    date_order: DateOrders = field(default_factory=DateOrders)
    # False switches every rule off, to score the network alone.
    rules: bool = True
    # The names of single rules that are switched off. `rules.catalog.without_rules` checks and sets them.
    rules_off: frozenset[str] = frozenset()
    # Whether documents keep the rules' votes.
    explain: bool = False
    # Entered while the encoder runs, which is when another thread may use the interpreter.
    while_encoding: Callable[[], AbstractContextManager[object]] = nullcontext

    def applies(self, rule: str) -> bool:
        """Whether the rule with this name is switched on."""
        return self.rules and rule not in self.rules_off
