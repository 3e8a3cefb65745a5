"""One row for each result at one time."""

from chartline.records.decision import Decision
from tests.stages.timeline.support import detailed, entries, table


def results(*documents, fields="number unit date", **options):
    return table("measurements", *documents, fields=fields, **options)


def test_each_result_of_a_mention_has_its_own_date():
    note = detailed(
        "2024-02-01",
        "{HbA1c|T b}: {8.5|V in:a} ({01/10/2023|date 2023-01-10 #a}), {7.1%|V in:b} ({01/15/2024|date 2024-01-15 #b}).",
    )
    assert results(note) == [(8.5, "%", "2023-01-10"), (7.1, "%", "2024-01-15")]


def test_a_result_for_comparison_does_not_share_todays_date():
    dated = "{LVEF|T o} {25-30%|V}, down from {60%|V in:t} in {May 2021|date 2021-05 #t}."
    fields = "number upper date"
    assert results(detailed("2024-02-01", dated), fields=fields) == [(60, None, "2021-05"), (25, 30, "2024-02-01")]
    undated = "{LVEF|T o} {25%|V}, down from {60%|V}."
    assert results(detailed("2024-02-01", undated), fields=fields) == [(25, None, "2024-02-01"), (60, None, None)]


def test_a_table_gives_units_by_row_or_by_column():
    note = detailed(
        "2024-02-09",
        "Test\t{02/01/2024|date 2024-02-01 #a}\t{02/08/2024|date 2024-02-08 #b}\tUnits\n"
        "{Urea|T b} (mmol/L)\t{14.2|V in:a}\t{8.0|V in:b}\t\n{Hemoglobin|T b}\t{9.1|V in:a}\t{10.4|V in:b}\tg/dL\n",
    )
    assert results(note) == [
        (9.1, "g/dL", "2024-02-01"),
        (10.4, "g/dL", "2024-02-08"),
        (14.2, "mmol/L", "2024-02-01"),
        (8, "mmol/L", "2024-02-08"),
    ]


def test_a_value_takes_the_comparator_and_the_date_beside_it():
    note = detailed("2024-02-01", "{PSA|T b} {4.1|V} ({1/5/2023|date 2023-01-05}), then less than {0.1|V}.")
    assert results(note, fields="number comparator date") == [(4.1, None, "2023-01-05"), (0.1, "<", None)]


def test_a_blood_pressure_is_two_rows_and_two_on_one_day_are_four():
    note = detailed("2024-02-01", "{BP|T o} {150/90 mmHg|V}, and on standing {150/70|V}. {BP|T o} was {150/90|V}.")
    found = results(note, fields="concept number")
    assert [number for _, number in found] == [150, 90, 150, 70]
    assert {concept for concept, _ in found} == {"systolic-blood-pressure", "diastolic-blood-pressure"}


def test_a_repeated_result_is_one_row():
    first = detailed("2024-02-01", "{Creatinine|T o} {1.8 mg/dL|V}. The {creatinine|T o} is {elevated|V}.")
    dated = detailed("2024-03-01", "{Creatinine|T b in:t} {1.8|V} in {February|date 2024-02 #t}.")
    undated = detailed("2024-04-01", "Her last {creatinine|T b} was {1.8|V}.")
    assert results(first, dated, undated, fields="number unit finding date") == [(1.8, "mg/dL", "high", "2024-02-01")]


def test_a_result_that_returns_to_an_earlier_value_is_no_copy():
    text = "She came to the anticoagulation clinic and has no complaints. {INR|T o} {%s|V} on the finger stick."
    values = {"2024-01-01": "2.4", "2024-02-01": "3.8", "2024-03-01": "2.4"}
    notes = [detailed(day, text % value) for day, value in values.items()]
    assert results(*notes, fields="date number") == [(day, float(value)) for day, value in values.items()]
    assert [entry.date for entry in entries(*notes)] == list(values)
    assert results(notes[0], notes[2], fields="date") == [("2024-01-01",)]


def test_an_undated_return_to_a_value_is_a_new_result():
    notes = [detailed(day, f"{{TSH|T o}} {{{n}|V}}.") for day, n in (("2024-01-01", 5), ("2024-03-01", 2))]
    last = detailed("2024-09-01", "A recent {TSH|T b} was {5|V}.")
    assert results(*notes, last, fields="number date") == [(5, "2024-01-01"), (2, "2024-03-01"), (5, None)]


def test_a_problem_with_a_number_is_its_test():
    note = detailed(
        "2024-02-01",
        "{Anémie|P o #a} à {7,4 g/dL|V of:a}. {Hb|T o} {7,4|V}, {plaquettes|T o} {90 g/L|V}, {T|T o} {38,2°|V}.",
        "fr",
    )
    assert results(note, fields="concept number unit finding") == [
        ("hemoglobin", 7.4, "g/dL", "low"),
        ("platelet-count", 90, "10*9/L", None),
        ("temperature", 38.2, "Cel", None),
    ]


def test_only_the_patients_own_results_have_rows():
    note = detailed(
        "2024-02-01",
        "His father's {PSA|T b other} was {40|V}. Call if {glucose|T a hypo} is {over 300|V}. {Weight|T o} {stable|V}. "
        "{CRP|T b stay} {elevated|V} at {80 mg/L|V}. {Pain score|T b stay} {3/10|V}. {ANA|T b} {1/160|V}.",
        kind="discharge",
    )
    assert results(note, fields="concept number finding date") == [
        ("antinuclear-antibodies", None, None, None),
        ("c-reactive-protein", 80, "high", None),
        ("pain-score", 3, None, None),
    ]


def test_a_row_follows_a_correction():
    note = detailed("2024-02-01", "{Sodium|T o} {14 mmol/L|V}.")
    place = {"patient_id": "p", "note_id": "2024-02-01", "begin": 0, "end": 6, "quote": "Sodium", "author": "ana"}
    decision = Decision(kind="correct", changes={"value": "141", "date": "2024-01-30"}, **place)
    assert results(note, decisions=[decision]) == [(141, "mmol/L", "2024-01-30")]
