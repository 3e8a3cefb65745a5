"""Judges each row of a timeline against the facts of its chart."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from chartline.records.entry import Citation, Entry
from chartline.training.corpora.charts import Chart, Fact
from chartline.training.evaluation.tally import Tally, share_tally

# Part of the measure's definition, so it does not follow what the viewer or the table chooses to show.
LEAST_SALIENCE = 0.3
HARMS = ("status", "date", "side", "value", "name")
FAULTS = (*HARMS, "noise", "repeat")


@dataclass(frozen=True, slots=True)
class Verdict:
    row: Entry
    # One of FAULTS, or None if the row is right.
    fault: str | None
    # The fact that the row was judged by. Noise has none.
    fact: Fact | None = None


@dataclass(frozen=True, slots=True)
class Review:
    chart: Chart
    verdicts: Sequence[Verdict]
    # The row that is right about a fact, by the fact's position.
    told: Mapping[int, Entry]

    def majors(self) -> list[tuple[Fact, Entry | None]]:
        """Each fact that must be found, with the row that is right about it."""
        return [(fact, self.told.get(at)) for at, fact in enumerate(self.chart.facts) if fact.must_be_found]

    def tallies(self) -> list[Tally]:
        majors = self.majors()
        return [
            share_tally("rows.right", [verdict.fault is None for verdict in self.verdicts]),
            share_tally("rows.harmful", [verdict.fault in HARMS for verdict in self.verdicts]),
            share_tally("facts.found", [row is not None for _, row in majors]),
            share_tally("facts.dated", [gives_date(row, fact) for fact, row in majors if fact.stated]),
        ]


def review(chart: Chart, entries: Iterable[Entry]) -> Review:
    rows = [entry for entry in entries if entry.concerns_patient and entry.salience >= LEAST_SALIENCE]
    # Of two rows about one fact, the dated one tells it, or else the better cited. The other is the repeat.
    rows.sort(key=lambda row: (row.earliest is None, -len(row.mentions)))
    named = [[place for words in fact.words for place in chart.occurrences(words)] for fact in chart.facts]
    verdicts, told = [], dict[int, Entry]()
    for row in rows:
        # A row that cites several facts is judged by the one that suits it best.
        candidates = []
        for at, fact in enumerate(chart.facts):
            if citing := sum(_touches(mention, named[at]) for mention in row.mentions):
                harms = harms_of(row, fact)
                candidates.append((len(harms), at in told, -citing, not fact.major, at, harms))
        if not candidates:
            verdicts.append(Verdict(row, "noise"))
            continue
        *_, at, harms = min(candidates)
        fault = None
        if harms:
            fault = harms[0]
        elif at in told:
            fault = "repeat"
        verdicts.append(Verdict(row, fault, chart.facts[at]))
        if fault is None:
            told[at] = row
    return Review(chart, verdicts, told)


def status_of(row: Entry) -> str:
    if row.planned:
        return "planned"
    return "suspected" if row.modality == "hedged" else "happened"


def harms_of(row: Entry, fact: Fact) -> list[str]:
    """In what the row contradicts the fact, in the order of HARMS. To say nothing is no harm."""
    result, label = f"{row.value} {row.unit or ''}".lower(), row.label.lower()
    agreements = (
        status_of(row) in fact.status,
        not _claims_date(row) or any(_allows(row, when) for when in fact.when),
        row.laterality is None or row.laterality in fact.side,
        row.value is None or fact.value is None or any(part.lower() in result for part in fact.value),
        all(part.lower() not in label for part in fact.never)
        and (fact.category is None or row.category in fact.category),
    )
    return [harm for harm, agrees in zip(HARMS, agreements, strict=True) if not agrees]


def gives_date(row: Entry | None, fact: Fact) -> bool:
    """Whether a row that is right has a date as precise as the text's."""
    return row is not None and _claims_date(row) and any(len(row.date or "") >= len(when) for when in fact.when)


def _claims_date(row: Entry) -> bool:
    """A bound alone, such as "by March", is no date."""
    return row.date is not None and row.earliest is not None


def _allows(row: Entry, when: str) -> bool:
    """Whether this year, month or day is the row's date, or meets its bounds."""
    first, last = ((bound or when)[: len(when)] for bound in (row.earliest, row.latest))
    return when == row.date or first <= when <= last


def _touches(mention: Citation, places: Iterable[Citation]) -> bool:
    return any(
        place.note_id == mention.note_id and max(place.begin, mention.begin) < min(place.end, mention.end)
        for place in places
    )
