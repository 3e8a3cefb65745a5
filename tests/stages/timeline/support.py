"""Annotated notes written in the corpus's mark-up, so that no test of merging depends on the model."""

from dataclasses import replace
from functools import cache

from chartline.records.tables import by_table, row_to_json
from chartline.stages.ner.gold import as_if_found
from chartline.stages.rules.final import under_vocabulary
from chartline.stages.timeline import ConceptMatcher, build_entries, build_events
from chartline.stages.timeline.tables import build_rows
from chartline.vocabulary import load_vocabulary
from tests.support import labelled


@cache
def matcher():
    return ConceptMatcher(load_vocabulary())


def written(day, markup, language="en", bundle="first", **fields):
    """The note's id is its day, unless `fields` gives another."""
    document = as_if_found(labelled(markup, language, day).document, load_vocabulary())
    return replace(document, note=replace(document.note, **{"note_id": day} | fields), bundle=bundle)


def entries(*documents, about=None, everything=False):
    """Those that a timeline holds by default, without verbs such as "started"."""
    found = build_entries([under_vocabulary(document, load_vocabulary()) for document in documents], matcher())
    ancestors = load_vocabulary().ancestors
    return [
        entry
        for entry in found
        if (everything or entry.concerns_patient)
        and (entry.concept or entry.category != "occurrence")
        and (about is None or about in ancestors(entry.concept or ""))
    ]


def detailed(day, markup, language="en", kind="consultation", **fields):
    """A note whose mark-up has every layer: details, what is done to a drug, and the note's own dates."""
    example = labelled(markup, language, day, layers="all", type=kind)
    document = as_if_found(example.document, load_vocabulary())
    return replace(document, note=replace(document.note, **{"note_id": day} | fields), bundle="first")


def table(name, *documents, fields, decisions=()):
    """The rows of one of the five tables, each as a tuple of these fields, which are separated by spaces."""
    final = [under_vocabulary(document, load_vocabulary()) for document in documents]
    last_day = max(document.note.day.toordinal() for document in documents)
    rows = by_table(build_rows(build_events(final, matcher(), decisions), matcher(), last_day))[name]
    return [tuple(row_to_json(row)[field] for field in fields.split()) for row in rows]


def notes_of(entry):
    return sorted({mention.note_id for mention in entry.mentions})
