import pytest

from tests.stages.timeline.support import entries, notes_of, written


def test_general_and_specific_names_of_one_operation_are_one_entry():
    (entry,) = entries(
        written("2010-07-10", "PROCEDURE: {Right modified radical mastectomy|R o right}."),
        written("2010-08-30", "{Mastectomy|R b in:t} in {July 2010|date 2010-07 #t}."),
        written("2011-02-01", "S/P {mastectomy|R b}."),
        written("2011-03-01", "{Opérée|R b in:t} le {10/07/2010|date 2010-07-10 #t}.", "fr"),
    )
    assert (entry.concept, entry.laterality, entry.date) == ("modified-radical-mastectomy", "right", "2010-07-10")
    assert (entry.first_noted, entry.last_noted, entry.conflicts) == ("2010-07-10", "2011-03-01", ())
    assert (entry.earliest, entry.latest, entry.ongoing) == ("2010-07-10", "2010-07-10", False)


def test_a_biopsy_named_by_method_and_by_place_is_one_whatever_its_category():
    (entry,) = entries(
        written("2024-03-12", "{Core biopsy|T o left} was done."),
        written("2024-04-01", "Her {breast biopsy|R b} was reviewed."),
    )
    assert (entry.label, entry.category, len(entry.mentions)) == ("core biopsy, breast", "test", 2)


@pytest.mark.parametrize(
    "markup",
    [
        "{CT|T b in:a} on {3/1/2024|date 2024-03-01 #a}. {CT|T b in:b} on {3/8/2024|date 2024-03-08 #b}.",
        "{Left breast biopsy|T o left} and {right breast biopsy|T o right}.",
        "{Biopsy of the liver|T o} and {biopsy of the colon|T o}.",
        "{Potassium|T o} {3.1|V}, and later {potassium|T o} {4.0|V}.",
        "{Allergic to peanuts|P bo} and {allergic to shellfish|P bo}.",
        "{Chemotherapy|R bo} with {doxorubicin|R bo}.",
    ],
)
def test_dates_sides_sites_results_and_kinds_keep_events_apart(markup):
    assert len(entries(written("2024-06-15", markup))) == 2


def test_two_spellings_of_a_result_are_one():
    (entry,) = entries(
        written("2024-06-15", "{Hemoglobin|T o} {7.20 g/dL|V}."),
        written("2024-06-20", "{Hémoglobine|T b in:t} à {7,2 g/dL|V} le {15/06/2024|date 2024-06-15 #t}.", "fr"),
    )
    assert (entry.value, entry.unit) == ("7.20", "g/dL")


def test_an_undated_mention_joins_only_where_one_event_fits():
    first, second = written("2024-01-10", "{CT|T o} done."), written("2024-03-10", "{CT|T o} done.")
    between, after = written("2024-02-01", "The {CT|T b} was read."), written("2024-04-01", "A {CT|T b} was read.")
    found = entries(first, second, between, after)
    assert [(entry.date, notes_of(entry)) for entry in found] == [
        ("2024-01-10", ["2024-01-10", "2024-02-01"]),
        ("2024-03-10", ["2024-03-10"]),
        (None, ["2024-04-01"]),
    ]
    assert (found[2].earliest, found[2].latest) == (None, "2024-04-01")


def test_the_previous_scan_is_not_todays():
    found = entries(written("2024-01-10", "{Mammogram|T o}, compared with the prior {mammogram|T b}."))
    assert [entry.date for entry in found] == ["2024-01-10", None]


def test_weeks_ago_joins_a_day_nearby():
    (entry,) = entries(
        written("2024-01-10", "{Brain MRI|T o} done."),
        written("2024-01-26", "{MRI|T b in:t} {two weeks ago|date 2024-01-12 #t}."),
    )
    assert (entry.date, entry.conflicts) == ("2024-01-10", ())


def test_of_two_dates_for_one_operation_the_closer_note_wins_and_the_other_is_shown():
    (entry,) = entries(
        written("2024-03-20", "{Appendectomy|R b in:t} on {3/3/2024|date 2024-03-03 #t}."),
        written("2025-01-05", "{Appendectomy|R b in:t} on {3/5/2024|date 2024-03-05 #t}."),
    )
    assert entry.date == "2024-03-03"
    assert [(c.field, c.value, c.reason, c.note_id) for c in entry.conflicts] == [
        ("date", "2024-03-05", "outweighed", "2025-01-05")
    ]


def test_the_operative_report_beats_later_recollections():
    (entry,) = entries(
        written("2024-03-03", "{Colectomy|R o} was performed."),
        written("2024-05-01", "{Colectomy|R b in:t} on {3/1/2024|date 2024-03-01 #t}."),
        written("2024-08-01", "She had a {colectomy|R b in:t} on {3/1/2024|date 2024-03-01 #t}."),
    )
    assert (entry.date, [conflict.value for conflict in entry.conflicts]) == ("2024-03-03", ["2024-03-01"])


def test_a_past_operation_misread_as_todays_does_not_move_it():
    (entry,) = entries(
        written("2024-03-20", "{Colectomy|R b in:t} on {3/3/2024|date 2024-03-03 #t}."),
        written("2024-04-02", "Doing well after {colectomy|R o}."),
    )
    assert (entry.date, entry.conflicts) == ("2024-03-03", ())


def test_two_operations_that_one_note_lists_stay_two():
    markup = (
        "{Cesarean section|R b in:a} in {2015|date 2015 #a} and {cesarean section|R b in:b} in {2016|date 2016 #b}."
    )
    assert [entry.date for entry in entries(written("2024-01-01", markup))] == ["2015", "2016"]


PLAN = written("2024-03-01", "{Left lumpectomy|R a left in:t} is set for {March 28|date 2024-03-28 #t}.")


def test_a_plan_joins_the_event_that_fulfils_it_even_if_postponed():
    assert [(entry.planned, entry.date) for entry in entries(PLAN)] == [(True, "2024-03-28")]
    (entry,) = entries(PLAN, written("2024-05-02", "{Left lumpectomy|R o left} was performed."))
    assert (entry.planned, entry.date) == (False, "2024-05-02")
    assert [(conflict.value, conflict.reason) for conflict in entry.conflicts] == [("2024-03-28", "planned")]


def test_the_latest_word_on_a_plan_stands():
    (entry,) = entries(PLAN, written("2024-03-26", "{Lumpectomy|R a in:t} moved to {April 9|date 2024-04-09 #t}."))
    assert (entry.planned, entry.date, entry.conflicts[0].reason) == (True, "2024-04-09", "replanned")


def test_a_plan_that_is_only_known_to_be_done_has_wide_bounds():
    (entry,) = entries(PLAN, written("2024-06-01", "S/P {lumpectomy|R b}."))
    assert (entry.planned, entry.earliest, entry.latest) == (False, "2024-03-01", "2024-06-01")
    assert entry.confidence < 0.7


@pytest.mark.parametrize(
    "other",
    [
        written("2024-02-01", "{Left lumpectomy|R o left} was performed."),
        written("2024-03-28", "{Right lumpectomy|R o right} was performed."),
    ],
)
def test_an_earlier_event_or_the_other_side_fulfils_no_plan(other):
    assert sorted(entry.planned for entry in entries(PLAN, other)) == [False, True]


def test_an_emergency_scan_is_not_the_one_planned_for_much_later():
    found = entries(
        written("2024-01-10", "{CT|T o} done. Repeat {CT|T a in:t} {in 6 months|date 2024-07 #t}."),
        written("2024-01-20", "{CT|T o} in the emergency room."),
    )
    assert [(entry.date, entry.planned) for entry in found] == [
        ("2024-01-10", False),
        ("2024-01-20", False),
        ("2024-07", True),
    ]


def test_links_order_a_day_and_undated_entries_come_last():
    markup = (
        "{Asthma|P bo}. {Appendectomy|R o after:ct} followed a {CT|T o #ct}. {Fall|P b in:t} in {2020|date 2020 #t}."
    )
    found = entries(written("2024-01-10", markup))
    assert [entry.concept for entry in found] == ["fall", "ct", "appendectomy", "asthma"]


def test_a_plan_that_is_refused_leaves_the_timeline_and_one_not_yet_done_stays():
    refusal = written("2024-03-20", "She has declined the {lumpectomy|R a neg}.")
    (entry,) = entries(PLAN, refusal, everything=True)
    assert (entry.polarity, entry.planned, entry.concerns_patient, len(entry.mentions)) == ("neg", False, False, 2)
    assert entries(PLAN, written("2024-03-20", "She has not had the {lumpectomy|R b neg} yet."))
    assert entries(PLAN, written("2024-02-01", "She declined a {lumpectomy|R a neg}."))
    (entry,) = entries(PLAN, refusal, written("2024-05-02", "{Left lumpectomy|R o left} was performed."))
    assert (entry.date, len(entry.mentions)) == ("2024-05-02", 2)


def test_an_organ_that_is_out_is_not_planned_for_again():
    done = written("2024-01-01", "{Left mastectomy|R o left} was performed.")
    assert len(entries(done, written("2024-02-01", "Plan: {left mastectomy|R a left}."))) == 1
    assert len(entries(done, written("2024-02-01", "Plan: {right mastectomy|R a right}."))) == 2


def test_a_problem_that_is_yet_to_come_is_feared_and_not_planned():
    (entry,) = entries(written("2024-01-01", "Risks include {bleeding|P a}."), everything=True)
    assert (entry.modality, entry.planned) == ("hypothetical", False)


def test_a_plain_name_overrules_the_taggers_category_unless_it_is_a_drugs():
    found = entries(written("2024-01-01", "{Atrial fibrillation|R bo}. Allergies: {tramadol|P bo}."))
    assert [(entry.concept, entry.category) for entry in found] == [
        ("atrial-fibrillation", "problem"),
        ("tramadol-allergy", "problem"),
    ]


def test_a_size_is_neither_a_stage_nor_the_result_of_a_scan():
    found = entries(written("2024-01-01", "{MRI|T o} {1.2x3 cm|V}. {Carcinoma|P o} {2 cm|V}. {ER|T o} {NEGATIVE 0.|V}"))
    assert [entry.value for entry in found] == [None, None, "negative"]
