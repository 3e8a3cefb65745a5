import pytest

from tests.stages.timeline.support import entries, notes_of, written


def test_a_chronic_problem_in_ten_notes_is_one_entry_with_no_onset():
    notes = [written(f"{year}-05-01", "Has {hypertension|P o}.") for year in range(2010, 2020)]
    (entry,) = entries(*notes)
    assert (entry.date_basis, entry.earliest, entry.latest) == ("note", None, "2010-05-01")
    assert (len(entry.mentions), entry.ongoing, entry.last_noted) == (10, True, "2019-05-01")
    (entry,) = entries(*notes, written("2021-01-01", "{HTN|P bo from:t} since {2004|date 2004 #t}."))
    assert (entry.date, entry.earliest, entry.latest, entry.conflicts) == ("2004", "2004-01-01", "2004-12-31", ())


def test_history_stays_undated_and_before_its_first_note():
    (entry,) = entries(written("2020-01-01", "{Diabetes|P bo}."), written("2021-01-01", "{Type 2 diabetes|P o}."))
    assert (entry.concept, entry.date, entry.latest) == ("type-2-diabetes", None, "2020-01-01")


def test_two_onsets_conflict():
    (entry,) = entries(
        written("2016-01-01", "{Diabetes|P bo in:t} {diagnosed|O b evid in:t} in {2015|date 2015 #t}."),
        written("2024-01-01", "{Diabetes|P bo from:t} since {2012|date 2012 #t}."),
    )
    assert (entry.date, [conflict.value for conflict in entry.conflicts]) == ("2015", ["2012"])


def test_a_cancer_keeps_its_first_date_under_every_name():
    found = entries(
        written("2010-01-10", "Suspicious for {malignancy|P o hedged right}."),
        written("2010-01-23", "{Invasive ductal carcinoma|P o right}."),
        written(
            "2010-05-31", "{MRI|T b in:t #m} on {5/25/10|date 2010-05-25 #t} showed the {breast cancer|P bo in:m}."
        ),
        written("2011-02-03", "{Invasive lobular carcinoma|P o left}. History of {right breast cancer|P b right}."),
        written("2011-03-01", "The {left breast cancer|P bo left} is small."),
        about="cancer",
    )
    assert [(e.concept, e.laterality, e.date, e.modality, len(e.mentions)) for e in found] == [
        ("invasive-ductal-carcinoma", "right", "2010-01-23", "actual", 4),
        ("invasive-lobular-carcinoma", "left", "2011-02-03", "actual", 2),
    ]


def test_an_old_cancer_does_not_backdate_a_new_one():
    found = entries(
        written("2011-02-01", "{Breast cancer|P b left in:t} in {2001|date 2001 #t}."),
        written("2011-02-03", "{Invasive lobular carcinoma|P o left}."),
    )
    assert [entry.date for entry in found] == ["2001", "2011-02-03"]


def test_passing_problems_come_in_episodes():
    found = entries(
        written("2020-01-01", "{Pneumonia|P o}."),
        written("2020-01-09", "The {pneumonia|P o} is better."),
        written("2020-06-01", "{Pneumonia|P b in:t} in {January|date 2020-01 #t}."),
        written("2023-03-01", "Right lower lobe {pneumonia|P o}."),
    )
    assert [(entry.date, len(entry.mentions)) for entry in found] == [("2020-01-01", 3), ("2023-03-01", 1)]


START = written(
    "2020-02-01", "{Started|O b asp in:t} {warfarin|R bo from:t} {5 mg|V} on {1/20/2020|date 2020-01-20 #t}."
)
STOP = written("2020-09-01", "{Warfarin|R b to:t} was {stopped|O b asp in:t} on {8/15/2020|date 2020-08-15 #t}.")


def test_a_course_has_a_start_an_end_and_its_latest_dose():
    going = written("2020-04-01", "On {warfarin|R bo} {7.5 mg|V}. {Continue|O a asp} {Coumadin|R a}.")
    (entry,) = entries(START, going)
    assert (entry.date, entry.end_date, entry.ongoing, entry.value) == ("2020-01-20", None, True, "7.5")
    (entry,) = entries(START, going, STOP, written("2021-01-01", "She once took {warfarin|R b}."))
    assert (entry.date, entry.end_date, entry.ongoing, len(entry.mentions)) == ("2020-01-20", "2020-08-15", False, 5)


def test_a_treatment_that_is_started_again_is_a_second_course():
    again = written("2022-03-05", "{Warfarin|R bo from:t} since {March 1|date 2022-03-01 #t}.")
    found = entries(START, STOP, again)
    assert [(entry.date, entry.ongoing) for entry in found] == [("2020-01-20", False), ("2022-03-01", True)]


def test_an_end_alone_bounds_only_the_latest_start():
    (entry,) = entries(STOP)
    assert (entry.date, entry.date_basis, entry.earliest, entry.latest) == ("2020-08-15", "end", None, "2020-08-15")


def test_a_stop_without_a_date_still_ends_the_course():
    (entry,) = entries(START, written("2020-09-01", "We {discontinued|O b asp} {warfarin|R b}."))
    assert (entry.ongoing, entry.end_date) == (False, None)


def test_a_prescription_joins_the_course_that_is_found_years_later():
    (entry,) = entries(
        written("2013-04-09", "{Start|O a asp} {rivaroxaban|R a}."), written("2016-01-01", "On {Xarelto|R bo}.")
    )
    assert (entry.planned, entry.earliest, entry.latest) == (False, "2013-04-09", "2016-01-01")


def test_denials_relatives_and_possibilities_never_join_a_fact():
    note = written("2024-01-01", "{Asthma|P bo}. Son has {asthma|P bo other}. If {asthma|P a hypo} flares, call.")
    denial = written("2024-02-01", "No {asthma|P o neg}.")
    assert [len(entry.mentions) for entry in entries(note, denial)] == [1]
    assert len(entries(note, denial, everything=True)) == 4


def test_a_chain_lends_its_name_to_a_vague_mention_but_not_to_another_thing():
    note = written("2024-01-01", "{Colon cancer|P bo =c}. The {tumor|P bo =c} is small. {Asthma|P bo =c}.")
    assert {entry.concept: len(entry.mentions) for entry in entries(note)} == {"colon-cancer": 2, "asthma": 1}


def test_a_receptor_takes_the_side_of_its_tumour():
    note = written("2024-01-01", "{Left lobular carcinoma|P o left}. {ER|T o} {positive|V}.")
    (entry,) = entries(note, about="estrogen-receptor")
    assert (entry.laterality, entry.value, notes_of(entry)) == ("left", "positive", ["2024-01-01"])


RIGHT = [written(f"2010-0{month}-01", "{Right ductal carcinoma|P bo right}.") for month in (1, 2, 9)]


def test_one_note_that_gives_a_known_cancer_the_other_side_is_a_conflict():
    (entry,) = entries(*RIGHT, written("2010-05-01", "{Ductal carcinoma of the left breast|P bo left}."))
    assert (entry.laterality, len(entry.mentions)) == ("right", 4)
    assert [(c.field, c.value, c.note_id) for c in entry.conflicts] == [("laterality", "left", "2010-05-01")]


@pytest.mark.parametrize(
    "other",
    [
        written("2010-05-01", "{Left ductal carcinoma|P o left}."),
        written("2010-05-01", "{Left ductal carcinoma|P b left in:t} in {2001|date 2001 #t}."),
        written("2010-12-01", "{Left ductal carcinoma|P bo left}."),
    ],
)
def test_a_cancer_of_the_other_side_that_is_found_dated_or_the_last_word_stays_apart(other):
    assert sorted(entry.laterality for entry in entries(*RIGHT, other)) == ["left", "right"]


def test_a_subtype_is_not_a_second_cancer():
    (entry,) = entries(*RIGHT, written("2010-03-01", "{Triple negative breast cancer|P bo}."))
    assert len(entry.mentions) == 4


def test_a_tumour_is_the_cancer_that_pathology_names_and_a_benign_one_is_not():
    found = entries(
        written("2023-02-14", "{Tumeur du sigmoïde|P o}. {Lipome|P bo}.", "fr"),
        written("2023-02-28", "{Adénocarcinome du sigmoïde|P bo}.", "fr"),
    )
    assert [(entry.concept, entry.date) for entry in found] == [("colon-cancer", "2023-02-14"), ("lipoma", None)]


def test_a_chronic_disease_that_the_vocabulary_lacks_is_one_entry_over_years():
    (entry,) = entries(written("2015-01-01", "{Kikuchi disease|P o}."), written("2021-01-01", "{Severe Kikuchi|P bo}."))
    assert (entry.concept, entry.latest, entry.ongoing) == (None, "2015-01-01", True)


def test_a_prescription_is_for_its_day_unless_it_waits_for_something():
    taken = written("2020-09-01", "On {metformin|R bo} and {FOLFOX|R bo}.")
    found = entries(written("2020-02-01", "{Start|O a asp} {metformin|R a}. {Start|O a asp} {FOLFOX|R a}."), taken)
    assert [(e.concept, e.date, e.earliest, e.latest) for e in found] == [
        ("metformin", "2020-02-01", "2020-02-01", "2020-09-01"),
        ("folfox", None, "2020-02-01", "2020-09-01"),
    ]
    waiting = written("2020-02-01", "Will {start|O a asp} {metformin|R a} once she is home.")
    assert [entry.date for entry in entries(waiting, taken, about="metformin")] == [None]


def test_a_reported_end_beats_a_foreseen_one():
    foreseen = written("2020-02-02", "{Warfarin|R bo to:t} until {2/10/2020|date 2020-02-10 #t}.")
    (entry,) = entries(START, foreseen, STOP)
    assert (entry.end_date, [(c.field, c.reason) for c in entry.conflicts]) == ("2020-08-15", [("end_date", "planned")])


@pytest.mark.parametrize(
    ("markup", "label"),
    [
        ("{Heart attack|P b}", "myocardial infarction"),
        ("{Severe HTN|P bo}", "hypertension"),
        ("{Scaphoid fracture|P b}", "scaphoid fracture"),
        ("{Abscess of the spleen|P b}", "abscess, spleen"),
        ("{Toe amputation|R b}", "toe amputation"),
        ("{Coumadin|R bo}", "warfarin"),
    ],
)
def test_a_label_is_the_concepts_name_unless_the_note_says_more(markup, label):
    assert [entry.label for entry in entries(written("2024-01-01", markup))] == [label]


def test_two_pregnancies_are_two():
    days = ("2020-02-01", "2020-07-01", "2022-03-01", "2022-05-01")
    assert [len(entry.mentions) for entry in entries(*(written(day, "{Pregnant|P bo}.") for day in days))] == [2, 2]


def test_chemotherapy_that_was_over_before_a_new_plan_is_an_earlier_course():
    found = entries(
        written("2010-01-16", "She once had {chemotherapy|R b}."),
        written("2010-03-25", "She will have {chemotherapy|R a}."),
        written("2010-05-08", "On {chemotherapy|R bo}."),
    )
    assert [(entry.earliest, entry.latest) for entry in found] == [(None, "2010-01-16"), ("2010-03-25", "2010-05-08")]


def test_a_vague_finding_does_not_date_the_cancer_that_its_note_ties_it_to():
    recalled = (
        "A {mammogram|T b in:t #m} on {1/31/10|date 2010-01-31 #t} showed a {malignancy|P bo in:m =c}. "
        "It was an {invasive lobular carcinoma|P bo =c}."
    )
    notes = written("2011-02-03", "{Invasive lobular carcinoma|P o}."), written("2011-03-01", recalled)
    assert [(entry.date, len(entry.mentions)) for entry in entries(*notes, about="cancer")] == [("2011-02-03", 3)]
