"""What really happened to a patient, each fact with the day that OMOP requires and the table that it belongs in."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date

from chartline.formats.timelines.coding import Codes, codes_of, number_text, sig_of, told_by_rows
from chartline.formats.timelines.omop.concepts import FIXED, STANDARD, id_of
from chartline.formats.timelines.omop.note_nlp import has_happened
from chartline.records.dates import bounds
from chartline.records.entry import Entry, Timeline
from chartline.records.tables import Measurement, Medication, Smoking, Tumour
from chartline.vocabulary import Vocabulary

_MEASURED = frozenset({"laboratory-tests", "vital-signs", "biomarker", "clinical-score", "fetal-biometry"})
# Two bounds give a day only if they are as close as those of a year.
_WIDEST_DAYS = 366


@dataclass(frozen=True, slots=True)
class When:
    day: str
    # `day`, `week`, `month`, `year`; `between` two bounds; or `by`, if it may be any time up to the day.
    precision: str
    earliest: str | None
    latest: str


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Fact:
    # `Condition`, `Drug`, `Measurement`, `Procedure` or `Observation`.
    domain: str
    entry_id: str
    concept: str | None
    label: str
    codes: Codes = ()
    when: When
    # It was over by the day of its note, and nothing dates it.
    is_history: bool = False
    end: str | None = None
    laterality: str | None = None
    tumour_id: str | None = None
    # For the columns of these names, in whichever table has them.
    cells: Mapping[str, object] = field(default_factory=dict)


def when_of(value: str | None, known_by: str) -> When:
    """The first day of a year, month or week, as OMOP's conventions ask."""
    if value is None:
        return When(known_by, "by", None, known_by)
    first, last = map(str, bounds(value))
    precision = "week" if "W" in value else ("year", "month", "day")[value.count("-")]
    return When(first, precision, first, last)


def last_day(value: str | None) -> str | None:
    return str(bounds(value)[1]) if value else None


def facts_of(timeline: Timeline, vocabulary: Vocabulary) -> Iterator[Fact]:
    told = told_by_rows(timeline, vocabulary)
    for entry in timeline.entries:
        # An occurrence with no concept is mostly a verb, such as "showed".
        if has_happened(entry) and entry.id not in told and (entry.concept or entry.category != "occurrence"):
            yield _entry(entry, vocabulary.ancestors(entry.concept or ""))
    yield from (_drug(row, vocabulary) for row in timeline.medications if row.status not in ("planned", "not-taking"))
    entries = {entry.id: entry for entry in timeline.entries}
    yield from (_result(row, entries.get(row.entry_id), vocabulary) for row in timeline.measurements)
    yield from (fact for row in timeline.smoking for fact in _smoking(row))
    yield from (fact for row in timeline.tumours for fact in _tumour_findings(row))


def _entry(entry: Entry, kinds: frozenset[str]) -> Fact:
    when, domain = when_of_entry(entry), _domain(entry, kinds)
    end = last_day(entry.end_date)
    if domain == "Drug" and not end:
        end = entry.last_noted if entry.ongoing else when.day
    return Fact(
        domain=domain,
        entry_id=entry.id,
        concept=entry.concept,
        label=entry.label,
        codes=entry.codes,
        when=when,
        is_history=when.precision == "by" and not (entry.date or entry.ongoing or "allergy" in kinds),
        end=end,
        laterality=entry.laterality,
        cells={"value_source_value": " ".join(filter(None, (entry.value, entry.unit))) or None},
    )


def when_of_entry(entry: Entry) -> When:
    if entry.earliest and entry.latest:
        if entry.date and entry.date_basis != "end":
            return when_of(entry.date, entry.latest)
        if (date.fromisoformat(entry.latest) - date.fromisoformat(entry.earliest)).days <= _WIDEST_DAYS:
            return When(entry.earliest, "between", entry.earliest, entry.latest)
    known_by = entry.latest or entry.first_noted
    return When(known_by, "by", entry.earliest, known_by)


def _domain(entry: Entry, kinds: frozenset[str]) -> str:
    if entry.category == "occurrence" or "allergy" in kinds:
        return "Observation"
    if entry.category == "problem":
        return "Condition"
    if "medication" in kinds:
        return "Drug"
    return "Measurement" if kinds & _MEASURED else "Procedure"


def _drug(row: Medication, vocabulary: Vocabulary) -> Fact:
    end = last_day(row.end)
    when = when_of(row.start, min(row.first_noted, end or row.first_noted))
    if row.end and end and row.status != "active":
        # "Stopped in June", said on the 10th, did not go on until the 30th.
        end = min(end, max(row.last_noted, str(bounds(row.end)[0])))
    return Fact(
        domain="Drug",
        entry_id=row.entry_id,
        concept=row.concept,
        label=row.label,
        codes=codes_of(row.concept, vocabulary),
        when=when,
        is_history=not (row.start or row.end) and row.status in ("stopped", "given"),
        end=end or (when.day if row.status == "given" else row.last_noted),
        cells={
            "verbatim_end_date": row.end if row.end == last_day(row.end) else None,
            "stop_reason": row.reason,
            "sig": sig_of(row) or None,
            "route_concept_id": id_of("route", row.route),
            "route_source_value": row.route,
            "dose_unit_source_value": row.dose_unit,
        },
    )


def _result(row: Measurement, entry: Entry | None, vocabulary: Vocabulary) -> Fact:
    amounts = "-".join(number_text(number) for number in (row.number, row.upper) if number is not None)
    when = when_of(row.date, row.first_noted)
    # A result of a stay has no day, but lies within the stay.
    if row.date is None and entry and entry.date is None and when_of_entry(entry).precision == "between":
        when = when_of_entry(entry)
    return Fact(
        domain="Measurement",
        entry_id=row.entry_id,
        concept=row.concept,
        label=row.label,
        codes=codes_of(row.concept, vocabulary, row.laterality, row.unit),
        when=when,
        is_history=when.precision == "by",
        laterality=row.laterality,
        tumour_id=row.tumour_id,
        cells={
            "operator_concept_id": id_of("comparator", row.comparator),
            # `range_low` and `range_high` are for the normal range, so a result such as 35-40 has no number.
            "value_as_number": row.number if row.upper is None else None,
            "value_as_concept_id": id_of("finding", row.finding),
            "unit_concept_id": id_of("unit", row.unit),
            "unit_source_value": row.unit,
            "value_source_value": f"{row.comparator or ''}{amounts}" or row.finding or row.text or None,
        },
    )


def _smoking(row: Smoking) -> Iterator[Fact]:
    def fact(concept: str, cells: Mapping[str, object], codes: Codes = ()) -> Fact:
        when = when_of(row.first_noted, row.first_noted)
        return Fact(
            domain="Observation", entry_id=row.entry_id, concept=concept, label="", codes=codes, when=when, cells=cells
        )

    status = ({"system": STANDARD, "code": str(FIXED["smoking_status"])},)
    yield fact("smoking-status", {"value_as_string": row.status, "value_source_value": row.status}, status)
    if row.pack_years is not None:
        yield fact("pack-years", {"value_as_number": row.pack_years})


def _tumour_findings(tumour: Tumour) -> Iterator[Fact]:
    def fact(concept: str, entry_id: str, value: str | None, cells: Mapping[str, object]) -> Fact:
        when = when_of(value, tumour.first_noted)
        names = {"entry_id": entry_id, "concept": concept, "label": ""}
        return Fact(domain="Measurement", when=when, tumour_id=tumour.id, cells=cells, **names)  # type: ignore[arg-type]

    for staging in tumour.stagings:
        for part in ("t", "n", "m", "stage"):
            if value := getattr(staging, part):
                written = value if part == "stage" else f"{staging.basis or ''}{value}"
                yield fact(f"tumour-{part}", staging.entry_id, staging.date, {"value_source_value": written})
    for name in ("grade", "size_mm", "nodes_positive", "nodes_examined"):
        if (number := getattr(tumour, name)) is not None:
            unit = "mm" if name == "size_mm" else None
            cells = {"value_as_number": number, "unit_concept_id": id_of("unit", unit), "unit_source_value": unit}
            yield fact(f"tumour-{name.replace('_', '-')}", tumour.entry_id, None, cells)
