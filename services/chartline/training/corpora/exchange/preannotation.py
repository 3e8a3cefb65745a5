"""Writes annotated notes for correction in brat, under the names that the default label map reads back."""

import re
from pathlib import Path

from chartline.records.document import Document
from chartline.records.mentions import CATEGORIES, EVENT_ATTRIBUTES, RELATION_TYPES, TIME_CLASSES, Event, Span
from chartline.stages.head_inputs import kind_of
from chartline.stages.note_context import sentence_at
from chartline.training.corpora.exchange import brat
from chartline.training.corpora.exchange.formats import FORMATS, write_document, write_new
from chartline.training.corpora.exchange.label_map import ATTRIBUTE_VALUES
from chartline.training.corpora.exchange.standoff import COREFERENCE, Entity, Group, Link, Standoff


def write_for_brat(document: Document, folder: Path) -> None:
    """Raises InputError rather than overwrite a note's files."""
    if not (folder / "annotation.conf").exists():
        write_new({folder / "annotation.conf": brat.configuration([_every_label()])})
    write_document(as_standoff(document), folder, FORMATS["brat"])


def as_standoff(document: Document) -> Standoff:
    note = document.note
    version = f"v{note.version}" if note.version != 1 else ""
    written = Standoff("_".join(filter(None, (note.source, note.patient_id, note.note_id, version))), note.text)
    about = {name: getattr(note, name) for name in ("patient_id", "note_id", "source", "created_at", "birth_date")}
    written.about = {name: value for name, value in (about | {"language": document.language}).items() if value}
    written.links = [Link(relation.type, relation.source, relation.target) for relation in document.relations]
    written.groups = [Group(COREFERENCE, chain) for chain in document.chains]
    for mention in document.mentions:
        entity = Entity(mention.id, kind_of(mention), (Span(mention.begin, mention.end),))
        written.entities.append(entity)
        if isinstance(mention, Event):
            defaults = {name: values[0] for name, values in EVENT_ATTRIBUTES.items()}
            values = {name: getattr(mention, name) for name in ATTRIBUTE_VALUES}
            entity.attributes = {name: value for name, value in values.items() if value != defaults.get(name)}
            if span := _result_span(document, mention):
                written.entities.append(Entity(f"result of {mention.id}", "result", (span,)))
                written.links.append(Link("result-of", f"result of {mention.id}", mention.id))
        elif value := getattr(mention, "value", None):
            entity.attributes["value"] = value
    return written


def _result_span(document: Document, event: Event) -> Span | None:
    """An event keeps only the words of its result, so they are found again in its sentence."""
    if not event.value:
        return None
    words = r"\s*".join(map(re.escape, f"{event.value} {event.unit or ''}".split()))
    sentence = sentence_at(document, event.begin)
    matches = re.compile(rf"(?<![0-9]){words}(?![0-9])").finditer(document.note.text, sentence.begin, sentence.end)
    nearest = min(matches, key=lambda match: (match.start() < event.end, abs(match.start() - event.end)), default=None)
    return Span(*nearest.span()) if nearest else None


def _every_label() -> Standoff:
    """So that brat offers the labels that the model did not use, too."""
    entities = [Entity("", label, ()) for label in (*TIME_CLASSES, "person", "pronoun", "result")]
    stated = [{name: value} for name, values in ATTRIBUTE_VALUES.items() for value in values]
    entities += [Entity("", category, (), attributes) for category in CATEGORIES for attributes in stated]
    links = [Link(label, "", "") for label in (*RELATION_TYPES, "result-of")]
    return Standoff("", "", entities, links, [Group(COREFERENCE, ())])
