"""Rules for a pathology report, whose layout says which specimen a diagnosis is of. They have the last word."""

from collections.abc import Iterator

from chartline.languages import language_of
from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event
from chartline.stages.note_context import sentence_at
from chartline.stages.rules.overrides import override
from chartline.stages.timeline.concept_matching import ConceptMatcher
from chartline.stages.timeline.cues import has_cue

# How many different words of the laboratory make a note a pathology report.
_LABORATORY_WORDS = 2
_LONGEST_SPECIMEN = 100
_SECTIONS_OF_A_VISIT = {"present-illness", "examination", "plan", "course", "medications", "discharge-medications"}


def _diagnosis_lines(document: Document) -> Iterator[tuple[Event, str]]:
    """Each event of a pathology report's findings and conclusion, with its line. Other notes have none."""
    events = [event for event in document.events if event.section in ("assessment", "findings")]
    if not events or any(section.name in _SECTIONS_OF_A_VISIT for section in document.sections):
        return
    text, laboratory = document.note.text, language_of(document).phrases.pathology.laboratory
    if len({match.group() for match in laboratory.finditer(fold(text))}) >= _LABORATORY_WORDS:
        for event in events:
            sentence = sentence_at(document, event.begin)
            yield event, text[sentence.begin : sentence.end]


def _is_tumour_or_operation(event: Event, matcher: ConceptMatcher) -> bool:
    traits = matcher.traits(event.concept)
    return traits.cancer or traits.rare


def _named_by_line(document: Document, matcher: ConceptMatcher) -> Iterator[Event]:
    """In "Lymph nodes, right axilla, dissection", the whole line names the operation."""
    for event, line in _diagnosis_lines(document):
        names_a_specimen = len(line) <= _LONGEST_SPECIMEN and "," in line and line.rstrip(" :.").endswith(event.text)
        if names_a_specimen and event.category != "problem" and event.concept is None:
            concept = matcher.vocabulary.match(line, language_of(document).code)
            if concept and matcher.traits(concept.key).rare:
                yield event.revised(concept=concept.key)


def _with_specimens_side(document: Document, matcher: ConceptMatcher) -> Iterator[Event]:
    """A diagnosis has the side that its line, or the last line above it that names one, gives."""
    side, words = None, language_of(document).phrases.sides
    for event, line in _diagnosis_lines(document):
        # Only a side that is written in full counts, since a letter here numbers an item.
        named = [
            name
            for name, cue in (("left", words.left), ("right", words.right))
            if any(len(match.group()) > 2 for match in cue.finditer(fold(line)))
        ]
        if named:
            side = named[0] if len(named) == 1 else None
        if side and _is_tumour_or_operation(event, matcher):
            yield event.revised(laterality=side)


def _with_reports_day(document: Document, matcher: ConceptMatcher) -> Iterator[Event]:
    """An undated diagnosis is made on the report's day, unless its line recalls an earlier one."""
    for event, line in _diagnosis_lines(document):
        is_undated = event.date is None and event.doc_time_rel != "after"
        if is_undated and _is_tumour_or_operation(event, matcher) and not has_cue("prior", line):
            yield event.revised(doc_time_rel="overlap", date=document.note.day.isoformat(), date_basis="note")


OVERRIDES = (
    override("pathology.named-by-line", "concept", _named_by_line),
    override("pathology.specimen-side", "laterality", _with_specimens_side),
    override("pathology.report-day", "date", _with_reports_day),
)
