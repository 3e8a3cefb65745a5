"""Rebuilds a patient's records from what may leave the hospital, so that every writer is safe.

`_RULES` is an allow-list. A field that it does not name is emptied, and a record that it does not name is dropped.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields, replace
from datetime import date
from typing import Any, NamedTuple, TypeVar

from chartline.formats.timelines.pseudonyms import Key, Shift
from chartline.languages import LANGUAGES, REFERENCE_LANGUAGE
from chartline.records.chart import Chart
from chartline.records.decision import REVIEWS
from chartline.records.entry import Citation, Entry, Timeline
from chartline.records.lesion import Lesion, Observation
from chartline.records.mentions import ATTRIBUTES, CATEGORIES, ENTRY_ATTRIBUTES
from chartline.records.note import CONFIDENTIALITIES, Note
from chartline.records.tables import Measurement, Medication, Smoking, Staging, TherapyLine, Tumour
from chartline.values.numbers import plain
from chartline.values.results import finding_of
from chartline.values.units import is_unit_code, read_unit
from chartline.vocabulary import Vocabulary

Record = TypeVar("Record")
Whole = TypeVar("Whole", Timeline, Chart)

_NUMBER = r"(?!0[0-9])[0-9]+(?:[.,][0-9]+)*"
_QUANTITY = re.compile(rf"(?P<numbers>(?:[<>]=? ?|[≤≥] ?)?{_NUMBER}(?: ?[-–/] ?{_NUMBER})?)\+? ?(?P<unit>.*)")
_STAGE = r"(?:0|IV|I{1,3}|[1-4])(?:(?:[A-CESa-c]|is)[1-3]?)?|[A-D][12]?"
_TNM = {"t": r"T(?:[0-4X]|is|a)(?:mi|[a-e][12]?)?", "n": r"N[0-3X+](?:mi|[a-c])?", "m": r"M[01X+][a-d]?"}
_ANY_STAGING = re.compile(rf"{_STAGE}|(?:(?:y?[cp]|r)?(?:{'|'.join(_TNM.values())}) ?){{1,3}}")
# More digits than a result has are an identifier, and a bare number in this range may be a year.
_MOST_DIGITS, _MOST_BARE_DIGITS, _YEARS = 5, 4, range(1800, 2200)


class _Patient(NamedTuple):
    id: str
    key: Key
    shift: Shift
    vocabulary: Vocabulary


# Takes a field's value, which is not None, and its record.
_Rule = Callable[[Any, Any, _Patient], Any]


def deidentified(record: Whole, key: Key, vocabulary: Vocabulary) -> Whole:
    return _rebuilt(record, _patient_of(record, key, vocabulary))


def _patient_of(record: Timeline | Chart, key: Key, vocabulary: Vocabulary) -> _Patient:
    chart = record if isinstance(record, Chart) else Chart(timeline=record)
    timeline, notes = chart.timeline, chart.notes
    days = [*(date.fromisoformat(entry.last_noted) for entry in timeline.entries), *(note.day for note in notes)]
    shift = key.shift(timeline.patient_id, max(days, default=date.max))
    return _Patient(timeline.patient_id, key, shift, vocabulary)


def _rebuilt(record: Record, patient: _Patient) -> Record:
    rules, values = _RULES[type(record)], {}
    for field in fields(record):  # type: ignore[arg-type]
        value = getattr(record, field.name)
        kept = rules[field.name](value, record, patient) if field.name in rules and value is not None else None
        if kept is not None:
            values[field.name] = kept
        elif field.default is MISSING and field.default_factory is MISSING:
            values[field.name] = "" if field.type is str else None
    return type(record)(**values)


def _each(records: Any, _: Any, patient: _Patient) -> tuple[Any, ...]:
    return tuple(_rebuilt(record, patient) for record in records if type(record) in _RULES)


def _plain(value: Any, *_: Any) -> Any:
    """A count, a score, a size or a flag."""
    return value if isinstance(value, int | float) else None


def _one_of(*choices: str | None) -> _Rule:
    return lambda value, *_: value if value in choices else None


def _matching(pattern: str) -> _Rule:
    return lambda value, *_: value if re.fullmatch(pattern, value, re.IGNORECASE) else None


def _pseudonym(kind: str) -> _Rule:
    return lambda value, _, patient: patient.key.pseudonym(kind, patient.id, value)


def _patient_id(_: str, __: Any, patient: _Patient) -> str:
    return patient.key.pseudonym("patient", patient.id)


def _note_id(value: str, record: Any, patient: _Patient) -> str:
    return patient.key.pseudonym("note", record.patient_id, record.source, value)


def _calendar(value: str, _: Any, patient: _Patient) -> str:
    return patient.shift.calendar(value)


def _day(value: str, _: Any, patient: _Patient) -> str:
    return patient.shift.day(value)


def _bound(end: int) -> _Rule:
    def rule(value: str, entry: Entry, patient: _Patient) -> str:
        def moved(day: str, side: int) -> str:
            is_a_notes_day = entry.date is None and day in (entry.first_noted, entry.last_noted)
            return patient.shift.day(day, side) if is_a_notes_day else patient.shift.bound(day, side, entry.date)

        # One bound may move by months and the other by days.
        return min(moved(value, 0), moved(entry.latest, 1)) if end == 0 and entry.latest else moved(value, end)

    return rule


def _concept(value: str, _: Any, patient: _Patient) -> str | None:
    return value if patient.vocabulary.get(value) else None


def _concepts(values: Any, _: Any, patient: _Patient) -> tuple[str, ...]:
    return tuple(value for value in values if patient.vocabulary.get(value))


def _codes(codes: Any, entry: Entry, patient: _Patient) -> Any:
    """They come from the vocabulary and the code tables, never from a note or a correction."""
    return codes if patient.vocabulary.get(entry.concept) else ()


def _label(unnamed: str, concept_fields: tuple[str, ...] = ("concept",)) -> _Rule:
    def rule(value: str, record: Any, patient: _Patient) -> str:
        found = (patient.vocabulary.get(getattr(record, name)) for name in concept_fields)
        concept = next(filter(None, found), None)
        if concept is None:
            return f"unnamed {record.category if getattr(record, 'category', None) in CATEGORIES else unnamed}"
        names = concept.labels
        return value if value in names.values() else names.get(REFERENCE_LANGUAGE, concept.key)

    return rule


def _mentions(mentions: Any, entry: Entry, patient: _Patient) -> tuple[Citation, ...]:
    """Each quotes the entry's label, in place of the note."""
    label = _RULES[Entry]["label"](entry.label, entry, patient)
    return tuple(replace(mention, text=label) for mention in _each(mentions, entry, patient))


def _unit(value: str, *_: Any) -> str | None:
    return value if is_unit_code(value) else read_unit(value)


def _is_a_result(written: str, unit: str | None) -> bool:
    digits = re.sub(r"\D", "", written).strip("0")
    if unit:
        return len(digits) <= _MOST_DIGITS
    return len(digits) <= _MOST_BARE_DIGITS and not (written.isdecimal() and int(written[:9]) in _YEARS)


def _quantity(unit_field: str) -> _Rule:
    """A number that no concept or unit explains could be anything, such as an age or a record's number."""

    def rule(value: float, row: Any, patient: _Patient) -> float | None:
        unit = _unit(getattr(row, unit_field) or "")
        is_explained = patient.vocabulary.get(row.concept) or (unit and isinstance(row, Medication))
        has_unknown_unit = getattr(row, unit_field) and not unit
        return value if is_explained and not has_unknown_unit and _is_a_result(f"{value:.10g}", unit) else None

    return rule


def _value(value: str, entry: Entry, patient: _Patient) -> str | None:
    """Numbers with their unit, a stage or a finding. It is written in a note's words, or typed by a user."""
    if not patient.vocabulary.get(entry.concept):
        return None
    if entry.category == "problem" and _ANY_STAGING.fullmatch(value):
        return value
    quantity = _QUANTITY.fullmatch(value)
    if quantity is None:
        return finding_of(plain(value))
    own_unit = _unit(quantity["unit"])
    unit = own_unit or _unit(entry.unit or "")
    is_a_pair = "/" in quantity["numbers"] and "pressure" not in (entry.concept or "")
    # With a unit that is not known, such as "years", the number would mislead.
    if is_a_pair or (quantity["unit"] and not own_unit) or (entry.unit and not unit):
        return None
    if not all(_is_a_result(number, unit) for number in re.findall(_NUMBER, quantity["numbers"])):
        return None
    return f"{quantity['numbers']} {own_unit}" if own_unit else value.removesuffix(" ")


def _regimen(value: str, line: TherapyLine, patient: _Patient) -> str:
    return "+".join(drug if patient.vocabulary.get(drug) else "unnamed" for drug in value.split("+"))


def _all(rule: _Rule, names: str) -> dict[str, _Rule]:
    return dict.fromkeys(names.split(), rule)


_SIDE = _one_of(*ATTRIBUTES["laterality"].values)
_SPAN = {"patient_id": _patient_id, "note_id": _note_id, **_all(_plain, "begin end")}
_ROW = {"entry_id": _pseudonym("entry"), "first_noted": _day}
_STAGING = {"stage": _matching(_STAGE), **{name: _matching(pattern) for name, pattern in _TNM.items()}}
_RULES: Mapping[type, Mapping[str, _Rule]] = {
    Chart: {
        "timeline": lambda timeline, _, patient: _rebuilt(timeline, patient),
        "notes": _each,
        "birth_date": lambda born, _, patient: patient.shift.calendar(born)[:4],
    },
    Note: {
        "patient_id": _patient_id,
        "note_id": _note_id,
        "created_at": lambda _, note, patient: patient.shift.day(note.day.isoformat()),
        "language": _one_of(*LANGUAGES),
        "confidentiality": _one_of(*CONFIDENTIALITIES),
    },
    Timeline: {
        "patient_id": _patient_id,
        **_all(_plain, "note_count skipped_notes"),
        **_all(_each, "entries lesions risk_scores medications measurements tumours therapy_lines smoking"),
    },
    Entry: {
        "id": _pseudonym("entry"),
        "label": _label("event"),
        "concept": _concept,
        "codes": _codes,
        "category": _one_of(*CATEGORIES),
        "value": _value,
        "unit": _unit,
        **{name: _one_of(*ATTRIBUTES[name].values) for name in ENTRY_ATTRIBUTES},
        **_all(_plain, "planned ongoing confidence salience"),
        **_all(_calendar, "date end_date"),
        "date_basis": _one_of("stated", "note", "end"),
        "earliest": _bound(0),
        "latest": _bound(1),
        **_all(_day, "first_noted last_noted"),
        "review": _one_of(*REVIEWS.values()),
        "mentions": _mentions,
    },
    Citation: _SPAN,
    Lesion: {
        "id": _pseudonym("lesion"),
        "label": lambda *_: "lesion",
        "organ": _one_of("breast", "other"),
        "laterality": _SIDE,
        "quadrant": _matching("(?:(?:upper|lower)-)?(?:outer|inner)|upper|lower|areolar|axillary"),
        **_all(_plain, "clock distance_mm"),
        "observations": _each,
    },
    Observation: {
        **_SPAN,
        "date": _day,
        "laterality": _SIDE,
        **_all(_plain, "size_mm score resolved"),
        "subcategory": _one_of(*"ABC"),
    },
    Medication: {
        **_ROW,
        "concept": _concept,
        "label": _label("drug"),
        **_all(_quantity("dose_unit"), "dose dose_upper"),
        "dose_unit": _unit,
        "route": _one_of(
            *("oral", "sublingual", "intravenous", "subcutaneous", "intramuscular", "inhaled", "nasal", "topical"),
            *("transdermal", "ophthalmic", "rectal", "other"),
        ),
        **_all(_plain, "every_hours as_needed"),
        **_all(_calendar, "start end"),
        "status": _one_of("active", "planned", "changed", "held", "stopped", "not-taking", "given"),
        "last_noted": _day,
    },
    Measurement: {
        **_ROW,
        "concept": _concept,
        "label": _label("test"),
        "laterality": _SIDE,
        **_all(_quantity("unit"), "number upper"),
        "comparator": _one_of("<", "<=", ">", ">="),
        "unit": _unit,
        "finding": _one_of("positive", "negative", "equivocal", "normal", "abnormal", "high", "low"),
        "date": _calendar,
        "tumour_id": _pseudonym("tumour"),
    },
    Staging: {**_STAGING, "entry_id": _pseudonym("entry"), "basis": _one_of("c", "p", "yp", "r"), "date": _calendar},
    Tumour: {
        **_ROW,
        **_STAGING,
        "id": _pseudonym("tumour"),
        "label": _label("tumour", ("site", "histology")),
        **_all(_concept, "site histology"),
        "laterality": _SIDE,
        **_all(_calendar, "diagnosed progressed"),
        "stagings": _each,
        **_all(_plain, "grade size_mm nodes_positive nodes_examined"),
        **_all(_one_of("positive", "negative", "equivocal"), "er pr her2"),
        "metastases": _concepts,
    },
    TherapyLine: {
        **_ROW,
        "tumour_id": _pseudonym("tumour"),
        **_all(_plain, "line cycles"),
        "regimen": _regimen,
        "setting": _one_of("neoadjuvant", "adjuvant", "advanced"),
        **_all(_calendar, "start end"),
    },
    Smoking: {
        **_ROW,
        "status": _one_of("never", "former", "current", "non-smoker"),
        "pack_years": _plain,
        "quit": _calendar,
    },
}
