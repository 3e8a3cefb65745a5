"""Mends a tagger's slips of category, side and tense, where a note's layout or plain words leave no doubt."""

from dataclasses import replace
from functools import lru_cache

from chartline.records.document import Document
from chartline.records.mentions import Event
from chartline.stages.ner.concepts import with_sections_and_concepts
from chartline.stages.note_context import sentence_at, sentence_index
from chartline.stages.timeline.concept_matching import ConceptMatcher
from chartline.stages.timeline.words import cues_in, has_cue

# How many different words of the laboratory make a note a pathology report.
_PATHOLOGY_WORDS = 2
_LONGEST_SPECIMEN = 100
_LOOK_BACK = 200
_OTHER_SIDE = {"left": "right", "right": "left"}


def reread(document: Document, matcher: ConceptMatcher) -> Document:
    """Concepts are matched anew, so that a new vocabulary needs no inference."""
    document = with_sections_and_concepts(document, matcher.vocabulary)
    document = replace(document, events=tuple(_sided(event, document, matcher) for event in document.events))
    if _is_pathology_report(document):
        document = replace(document, events=tuple(_under_specimens(document, matcher)))
    named = (_categorised(event, document, matcher) for event in document.events)
    return replace(document, events=tuple(_recalled(event, document, matcher) for event in named))


def _sided(event: Event, document: Document, matcher: ConceptMatcher) -> Event:
    """Without a side where the sentence names only the other, or the organ has none."""
    if event.laterality not in _OTHER_SIDE:
        return event
    sentence = sentence_at(document, event.begin)
    words = document.note.text[
        max(sentence.begin, event.begin - _LOOK_BACK) : min(sentence.end, event.end + _LOOK_BACK)
    ]
    denied = has_cue(_OTHER_SIDE[event.laterality], words) and not has_cue(event.laterality, words)
    unpaired = matcher.traits(event.concept).once and not has_cue(event.laterality, event.text)
    return event.revised(laterality=None) if denied or unpaired else event


def _categorised(event: Event, document: Document, matcher: ConceptMatcher) -> Event:
    """A biopsy is one event, whether a note's tagger took it for a test or for a treatment."""
    key = event.concept or _in_another_category(event.text, event.category, document.language or "en", matcher)
    concept = matcher.concept(key)
    return event.revised(concept=concept.key, category=concept.category) if concept else event


@lru_cache(1 << 13)
def _in_another_category(text: str, category: str, language: str, matcher: ConceptMatcher) -> str | None:
    vocabulary = matcher.vocabulary
    concept = vocabulary.match(text, language)
    if concept is None or vocabulary.words_beyond(concept.key, text, language):
        return None
    # A drug's name also stands for an allergy to it, for its abuse and for its level in the blood.
    if matcher.is_a(concept.key, "medication") and category != "occurrence":
        return None
    return concept.key if any(found is concept for _, _, found in vocabulary.find(text, language)) else None


def _recalled(event: Event, document: Document, matcher: ConceptMatcher) -> Event:
    """ "Status post mastectomy" is neither today's operation nor a planned one."""
    finite = matcher.traits(event.concept).rare or matcher.is_a(event.concept or "", "chemotherapy", "radiotherapy")
    if not finite or event.date_basis not in (None, "note") or event.doc_time_rel == "before":
        return event
    sentence, text = sentence_at(document, event.begin), document.note.text
    leading = text[max(sentence.begin, event.begin - _LOOK_BACK) : event.begin].rstrip(" ,'")
    if not has_cue("recalled", leading) or has_cue("today", text[event.end : min(sentence.end, event.end + 40)]):
        return event
    return event.revised(doc_time_rel="before", date=None, date_basis=None)


def _is_pathology_report(document: Document) -> bool:
    sections = {section.name for section in document.sections}
    of_a_visit = sections & {"present-illness", "examination", "plan", "course", "medications", "discharge-medications"}
    return not of_a_visit and len(cues_in("pathology", document.note.text)) >= _PATHOLOGY_WORDS


def _under_specimens(document: Document, matcher: ConceptMatcher) -> list[Event]:
    """A diagnosis is made on the report's day, and has the side of the specimen that it is listed under."""
    text, events, side, read = document.note.text, [], None, -1
    for event in document.events:
        if event.section not in ("assessment", "findings"):
            events.append(event)
            continue
        index = sentence_index(document, event.begin)
        line = text[document.sentences[index].begin : document.sentences[index].end]
        if index != read:
            # In full, since a letter here numbers an item.
            sides = [name for name in _OTHER_SIDE if any(len(word) > 2 for word in cues_in(name, line))]
            side, read, recalls = (
                (sides[0] if len(sides) == 1 else None if sides else side),
                index,
                has_cue("prior", line),
            )
        if event.category != "problem" and len(line) <= _LONGEST_SPECIMEN and "," in line:
            event = _named_by_line(event, line, document, matcher)
        traits = matcher.traits(event.concept)
        if side and (traits.cancer or traits.rare):
            event = event.revised(laterality=side)
        if event.date is None and event.doc_time_rel != "after" and (traits.cancer or traits.rare) and not recalls:
            event = event.revised(doc_time_rel="overlap", date=document.note.day.isoformat(), date_basis="note")
        events.append(event)
    return events


def _named_by_line(event: Event, line: str, document: Document, matcher: ConceptMatcher) -> Event:
    """In "Lymph nodes, right axilla, dissection", the whole line names the operation."""
    if event.concept is not None or not line.rstrip(" :.").endswith(event.text):
        return event
    concept = matcher.vocabulary.match(line, document.language or "en")
    return event.revised(concept=concept.key) if concept and matcher.traits(concept.key).rare else event
