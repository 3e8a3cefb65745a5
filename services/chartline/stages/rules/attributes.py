"""Runs the rules on the attributes that the network predicts in `ner`."""

from collections.abc import Container, Iterator

from chartline.records.document import Document
from chartline.records.mentions import Vote
from chartline.stages.rules import experiencer, laterality, layout, modality, negation
from chartline.stages.rules.place import places
from chartline.stages.rules.rule import Switch, every_rule, first_of_each

GROUPS = (*negation.GROUPS, *layout.GROUPS, *modality.GROUPS, *experiencer.GROUPS, *laterality.GROUPS)


def attribute_votes(document: Document, applies: Switch = every_rule, learnt: Container[str] = ()) -> Iterator[Vote]:
    """The rules that stand in for the network are silent on the attributes that it has `learnt`."""
    groups = [[rule for rule in group if not (rule.stands_in and rule.attribute in learnt)] for group in GROUPS]
    return first_of_each(groups, ((place.event.id, place) for place in places(document)), applies)
