"""Finds the mentions of a batch of segmented notes."""

from collections.abc import Sequence
from dataclasses import replace

from chartline.records.document import Document
from chartline.records.mentions import Person
from chartline.stages.ner.attributes import with_attributes
from chartline.stages.ner.concepts import with_sections_and_concepts
from chartline.stages.ner.details import with_details
from chartline.stages.ner.encoding import Encoded, encode, with_vectors
from chartline.stages.ner.own_dates import with_kind_and_roles
from chartline.stages.ner.spans import as_tagged, event_spans, tagged_layers
from chartline.stages.note_context import note_time_context
from chartline.stages.resources import Resources
from chartline.stages.rules.category import ALLERGEN
from chartline.stages.rules.cells import RESULTS
from chartline.stages.rules.laterality import INVENTED_SIDE
from chartline.stages.rules.overrides import overridden
from chartline.stages.rules.rule import with_votes
from chartline.stages.rules.spans import within_layout
from chartline.stages.rules.staging import STAGINGS
from chartline.values.times import find_times


def find_mentions(documents: Sequence[Document], resources: Resources) -> list[Document]:
    with resources.while_encoding():
        encoded = encode(documents, resources.model)
    return [_with_mentions(*pair, resources) for pair in zip(documents, encoded, strict=True)]


def _with_mentions(document: Document, encoded: Encoded, resources: Resources) -> Document:
    text, layers = document.note.text, tagged_layers(encoded, resources.model)
    times = find_times(text, note_time_context(document, resources.date_order), layers["times"])
    if resources.model.decoding.get("time_spans") == "tagger":
        times = as_tagged(times, layers["times"], text)
    # A word that both layers tag is a pronoun.
    named = {(begin, end): label for begin, end, label in (*layers["people"], *layers["pronouns"])}
    people = tuple(
        Person(id=f"p{number}", begin=begin, end=end, text=text[begin:end], pronoun=label == "pronoun")
        for number, ((begin, end), label) in enumerate(sorted(named.items()), 1)
    )
    document = with_kind_and_roles(replace(document, times=times, people=people), encoded, resources.model.outputs)
    tagged = within_layout(document, layers["events"], resources.applies)
    document = replace(document, events=event_spans(document, encoded, tagged, resources))
    document, votes = overridden(document, [ALLERGEN], resources.vocabulary, resources.applies)
    document = with_votes(document, votes, resources)
    document = with_sections_and_concepts(document, resources.vocabulary)
    document = with_attributes(replace(document, vocabulary=resources.vocabulary.fingerprint), encoded, resources)
    document, votes = overridden(document, [INVENTED_SIDE], resources.vocabulary, resources.applies)
    document = with_votes(document, votes, resources)
    details = layers["results"]
    if resources.applies(STAGINGS.name) and resources.model.outputs.predicts("details"):
        details = STAGINGS.condition(document, details, resources.vocabulary)
    document = with_details(document, encoded, details, resources.model.outputs)
    if resources.applies(RESULTS.name):
        document = RESULTS.condition(document)
    # Again, now that a result's unit may rule out a sense of an abbreviation.
    return with_vectors(with_sections_and_concepts(document, resources.vocabulary), encoded, resources.model)
