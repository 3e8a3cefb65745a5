"""Scores whole timelines on charts, by language, and reports their errors."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from chartline.records.document import Document
from chartline.records.entry import Citation, Entry
from chartline.stages.batches import batches
from chartline.stages.pipeline import annotate_notes
from chartline.stages.resources import Resources
from chartline.stages.timeline import ConceptMatcher, build_entries
from chartline.training.corpora.charts import Chart, Fact
from chartline.training.evaluation.report import in_context, one_line
from chartline.training.evaluation.rows import FAULTS, Review, gives_date, review, status_of
from chartline.training.evaluation.tally import summary

_TITLES = {
    "rows.right": "rows right",
    "rows.harmful": "rows harmful",
    "facts.found": "major facts found",
    "facts.dated": "stated dates given",
}
_MOST_QUOTES = 3


def language_of(documents: Sequence[Document]) -> str:
    """That of most of a patient's notes. Notes that were not read have none."""
    read = Counter(document.language for document in documents if document.language and not document.skipped)
    return max(read, key=read.__getitem__, default="unread")


@dataclass
class ChartEvaluation:
    matcher: ConceptMatcher
    reviews: dict[str, list[Review]] = field(default_factory=lambda: defaultdict(list))

    def add(self, chart: Chart, resources: Resources) -> list[Document]:
        """Blocks while the model runs. Returns the notes as they were annotated."""
        documents = [document for batch in batches(chart.notes) for document in annotate_notes(batch, resources)]
        self.reviews[language_of(documents)].append(review(chart, build_entries(documents, self.matcher)))
        return documents

    def scores(self) -> list[dict[str, Any]]:
        """A measure with nothing to score is left out."""
        rows = []
        for language, reviews in sorted(self.reviews.items()):
            for tallies in zip(*(one.tallies() for one in reviews), strict=True):
                if any(tally.support for tally in tallies):
                    about = {"language": language, "measure": tallies[0].measure, "patients": len(reviews)}
                    rows.append(about | summary(tallies) | {"count": sum(tally.counts[0] for tally in tallies)})
        return rows

    def faults(self) -> dict[str, dict[str, int]]:
        """By language, how many rows have each fault."""
        counts = {
            language: Counter(verdict.fault for one in reviews for verdict in one.verdicts)
            for language, reviews in sorted(self.reviews.items())
        }
        return {language: {fault: own[fault] for fault in FAULTS} for language, own in counts.items()}

    def errors(self) -> dict[str, list[str]]:
        """A line for each wrong row, and each major fact that is missed or undated, by language and kind."""
        groups = defaultdict(list)
        for language, reviews in self.reviews.items():
            for one in reviews:
                for kind, parts in _errors(one):
                    groups[f"{language}, {kind}"].append(one_line(" | ".join((one.chart.patient_id, *parts))))
        return groups


def chart_table(scores: Sequence[Mapping[str, Any]], faults: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    for (language, patients), rows in groupby(scores, lambda row: (row["language"], row["patients"])):
        yield f"{language}: {patients} {'patient' if patients == 1 else 'patients'}"
        for row in rows:
            figures = "{value:.3f} ({low:.2f}-{high:.2f})  {count} of {support}".format(**row)
            yield f"{_TITLES[row['measure']]:20}{figures}"
        yield f"{'wrong rows':20}" + ", ".join(f"{fault} {count}" for fault, count in faults[language].items())
        yield ""
    yield "Intervals are 95% bootstrap intervals over patients."


def _errors(one: Review) -> Iterator[tuple[str, list[str]]]:
    chart = one.chart
    for verdict in one.verdicts:
        if verdict.fault:
            judged_by = [_fact(verdict.fact)] if verdict.fact else []
            yield verdict.fault, [_row(verdict.row), *judged_by, *_quotes(chart, verdict.row.mentions)]
    for fact, row in one.majors():
        if row is None:
            places = [chart.occurrences(words)[0] for words in fact.words]
            wrong = [f"wrong {v.fault} in {_row(v.row)}" for v in one.verdicts if v.fact is fact]
            yield "missed", [_fact(fact), *wrong, *_quotes(chart, places)]
        elif fact.stated and not gives_date(row, fact):
            yield "undated", [_fact(fact), _row(row), *_quotes(chart, row.mentions)]


def _row(row: Entry) -> str:
    when = "no date" if row.date is None else f"{'' if row.earliest else 'by '}{row.date} ({row.date_basis})"
    result = " ".join(filter(None, (row.value, row.unit)))
    return "row: " + ", ".join(filter(None, (row.label, row.category, status_of(row), when, row.laterality, result)))


def _fact(fact: Fact) -> str:
    when = " or ".join(fact.when)
    if len(fact.when) > _MOST_QUOTES:
        when = f"{len(fact.when)} dates from {min(fact.when)} to {max(fact.when)}"
    value = "no value" if fact.value == () else " or ".join(fact.value or ())
    choices = (" or ".join(own) for own in (fact.category or (), fact.status))
    return "fact: " + ", ".join(filter(None, (fact.words[0], *choices, when or "no date", *fact.side, value)))


def _quotes(chart: Chart, places: Sequence[Citation]) -> list[str]:
    texts = {note.note_id: note.text for note in chart.notes}
    return [
        (f"{place.note_id}: " if len(texts) > 1 else "") + in_context(texts[place.note_id], [place])
        for place in places[:_MOST_QUOTES]
    ]
