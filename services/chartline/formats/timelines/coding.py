"""What the OMOP and FHIR writers share about the rows of the five tables."""

from collections.abc import Mapping, Sequence

from chartline.records.entry import Entry, Timeline
from chartline.records.tables import Medication
from chartline.vocabulary import Vocabulary

Codes = Sequence[Mapping[str, str]]

# A test of these kinds is something done to the patient, whatever it found.
INTERVENTIONS = frozenset({"imaging", "endoscopy", "biopsy"})


def codes_of(concept: str | None, vocabulary: Vocabulary, side: str | None = None, unit: str | None = None) -> Codes:
    """A row has a concept, which may not be its entry's, and no codes of its own."""
    return vocabulary.codes(concept, side, unit)


def told_by_rows(timeline: Timeline, vocabulary: Vocabulary) -> set[str]:
    """The ids of the entries that a table says more exactly: a drug taken, a result, or smoking."""
    drugs = {row.concept for row in timeline.medications if row.concept}
    results = {(row.concept, date) for row in timeline.measurements if row.concept for date in (row.date, None)}
    evidence = {row.entry_id for row in timeline.medications} | {row.entry_id for row in timeline.measurements}

    def is_told(entry: Entry) -> bool:
        concept, kinds = vocabulary.get(entry.concept), vocabulary.ancestors(entry.concept or "")
        if "smoking" in kinds:
            return bool(timeline.smoking) and entry.experiencer == "patient" and entry.modality == "actual"
        if entry.category not in ("test", "treatment") or kinds & INTERVENTIONS:
            return False
        if entry.id in evidence:
            return True
        if not entry.concerns_patient or entry.modality != "actual" or entry.planned or concept is None:
            return False
        if entry.category == "test":
            return (entry.concept, entry.date) in results
        return not drugs.isdisjoint((concept.key, *concept.ingredients))

    return {entry.id for entry in timeline.entries if entry.review != "rejected" and is_told(entry)}


def number_text(number: float) -> str:
    return f"{number:.10g}"


def sig_of(row: Medication) -> str:
    """Such as "500-1000 mg, oral, every 6 hours, as needed"."""
    amounts = "-".join(number_text(amount) for amount in (row.dose, row.dose_upper) if amount is not None)
    parts = (
        f"{amounts} {row.dose_unit or ''}".strip() if amounts else None,
        row.route,
        f"every {row.every_hours:.4g} hours" if row.every_hours else None,
        "as needed" if row.as_needed else None,
    )
    return ", ".join(filter(None, parts))
