"""Runs the rules on the attributes that the network predicts in `ner`."""

from collections.abc import Iterator

from chartline.records.document import Document
from chartline.records.mentions import Vote
from chartline.stages.rules import experiencer, laterality, layout, modality, negation
from chartline.stages.rules.place import places
from chartline.stages.rules.rule import Switch, every_rule, first_of_each

GROUPS = (*negation.GROUPS, *layout.GROUPS, *modality.GROUPS, *experiencer.GROUPS, *laterality.GROUPS)


def attribute_votes(document: Document, applies: Switch = every_rule) -> Iterator[Vote]:
    return first_of_each(GROUPS, ((place.event.id, place) for place in places(document)), applies)
