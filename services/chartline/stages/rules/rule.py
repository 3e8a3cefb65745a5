"""What a rule is, and the one scale of weights."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from chartline.records.document import Document
from chartline.records.mentions import Vote
from chartline.stages.resources import Resources
from chartline.stages.rules.place import Place

# Weights are log-odds, which are added to the network's own. A negative weight speaks against a value.
WEAK, FAIR, STRONG, CERTAIN = 1.25, 2.5, 5.0, 10.0
# A rule with this weight sets its value outright, whatever the network said.
LAST_WORD = 100.0

Condition = TypeVar("Condition")
Subject = TypeVar("Subject")

# Says, given its name, whether a rule is switched on.
Switch = Callable[[str], bool]


@dataclass(frozen=True, slots=True)
class Rule(Generic[Condition]):
    """Where `condition` holds, `weight` counts for `attribute` having `value`."""

    # Rules that differ only in their value share a name, and are switched off together.
    name: str
    # A field of an event, or `link` or `chain` for a pair of mentions.
    attribute: str
    # None for a rule with the last word, whose condition works out the value.
    value: str | None
    weight: float
    condition: Condition
    # Whether it speaks only for a bundle that has not learnt the attribute. One that has does as well without it.
    stands_in: bool = False

    def vote(self, event: str, other: str | None = None) -> Vote:
        return Vote(event, self.name, self.attribute, self.value, self.weight, other)


# Of the rules in one group, only the first whose condition holds speaks.
Group = Sequence[Rule[Callable[[Subject], bool]]]


def standing_in(*rules: Rule[Callable[[Place], bool]]) -> Group[Place]:
    return tuple(replace(rule, stands_in=True) for rule in rules)


def every_rule(name: str) -> bool:
    return True


def switched_on(rules: Iterable[Rule[Condition]], applies: Switch) -> list[Rule[Condition]]:
    return [rule for rule in rules if applies(rule.name)]


def first_of_each(
    groups: Sequence[Group[Subject]], subjects: Iterable[tuple[str, Subject]], applies: Switch
) -> Iterator[Vote]:
    """The votes on each subject, which comes with its event's id: at most one from each group."""
    groups = [rules for group in groups if (rules := switched_on(group, applies))]
    for event, subject in subjects if groups else ():
        for group in groups:
            for rule in group:
                if rule.condition(subject):
                    yield rule.vote(event)
                    break


def with_votes(document: Document, votes: Iterable[Vote], resources: Resources) -> Document:
    """The document with these votes too, if an explanation is asked for. Otherwise `votes` is not even read."""
    if not resources.explain:
        return document
    events = {event.id for event in document.events}
    kept = list(document.votes)
    for vote in votes:
        # A vote on a pair is about each of the two that is an event.
        mirrored = [replace(vote, event=vote.other, other=vote.event)] if vote.other else []
        kept += (each for each in (vote, *mirrored) if each.event in events)
    return replace(document, votes=tuple(kept))
