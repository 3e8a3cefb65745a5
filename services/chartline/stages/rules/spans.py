"""Rules on where an event can be written. They run in `ner` on the tagger's spans, before there are events."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

from chartline.languages import language_of
from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Span
from chartline.stages.rules.rule import LAST_WORD, Rule, Switch, switched_on
from chartline.stages.segmentation.structure import structure_of

# A span's begin, end and category.
Tagged = tuple[int, int, str]
SpanRule = Callable[[Document, Sequence[Tagged]], Iterable[Tagged]]


def _cut_at_borders(document: Document, tagged: Sequence[Tagged]) -> Iterator[Tagged]:
    """A span that runs over several cells, or several boxes' labels, is an event for each that opens with a word."""
    structure, text = structure_of(document), document.note.text
    parts = [Span(cell.begin, cell.end) for table in structure.tables for row in table.all_rows for cell in row.cells]
    parts += [answer.subject for answer in structure.answers if answer.kind in ("box", "sign")]
    begins, ends = sorted({part.begin for part in parts}), sorted({part.end for part in parts})
    for begin, end, category in tagged:
        cuts = begins[bisect_right(begins, begin) : bisect_left(begins, end)]
        for first, stop in pairwise([begin, *cuts, end]):
            border = bisect_right(ends, first)
            last = min(stop, ends[border]) if cuts and border < len(ends) else stop
            if not cuts or text[first].isalpha():
                yield first, first + len(text[first:last].rstrip()), category


def _outside(spans: Iterable[Span], document: Document, tagged: Sequence[Tagged]) -> list[Tagged]:
    blank = bytearray(len(document.note.text))
    for span in spans:
        blank[span.begin : span.end] = b"\1" * (span.end - span.begin)
    return [(begin, end, category) for begin, end, category in tagged if blank.find(0, begin, end) >= 0]


def _outside_paperwork(document: Document, tagged: Sequence[Tagged]) -> list[Tagged]:
    return _outside((Span(part.begin, part.end) for part in structure_of(document).paperwork), document, tagged)


def _outside_placeholders(document: Document, tagged: Sequence[Tagged]) -> list[Tagged]:
    return _outside(structure_of(document).placeholders, document, tagged)


def _outside_column_names(document: Document, tagged: Sequence[Tagged]) -> list[Tagged]:
    """A head such as "Result" or "Reaction" is no event, whereas "Weight" is."""
    words, text = language_of(document).segmentation, document.note.text
    kinds = (
        *(words.column_names, words.answer_columns, words.result_columns, words.remark_columns),
        *(words.start_columns, words.end_columns, words.allergen_columns, words.substance_columns),
    )
    heads = (cell for table in structure_of(document).tables if table.head for cell in table.head.cells)
    named = (cell for cell in heads if any(kind.fullmatch(fold(text[cell.begin : cell.end])) for kind in kinds))
    return _outside((Span(cell.begin, cell.end) for cell in named), document, tagged)


RULES: tuple[Rule[SpanRule], ...] = (
    Rule("spans.cell-border", "end", None, LAST_WORD, _cut_at_borders),
    Rule("spans.paperwork", "category", None, LAST_WORD, _outside_paperwork),
    Rule("spans.placeholder", "category", None, LAST_WORD, _outside_placeholders),
    Rule("spans.column-name", "category", None, LAST_WORD, _outside_column_names),
)


def within_layout(document: Document, tagged: Sequence[Tagged], applies: Switch) -> Sequence[Tagged]:
    for rule in switched_on(RULES, applies):
        tagged = list(rule.condition(document, tagged))
    return tagged
