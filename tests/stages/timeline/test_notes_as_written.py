"""Stays, suspicions, flares, chains and worth, as notes that people write have them."""

from dataclasses import replace

from chartline.stages.timeline import ConceptMatcher, build_entries
from chartline.vocabulary import load_vocabulary
from tests.stages.timeline.support import detailed, entries, written


def stay(first, last, body):
    dates = f"From {{{first}|date {first} admission}} to {{{last}|date {last} discharge}}."
    return detailed(last, f"{dates} {body}", kind="discharge")


def test_what_happened_in_a_stay_has_its_bounds_and_no_date():
    (scan,) = entries(stay("2024-03-01", "2024-03-09", "A {chest CT|T b ! stay} was done."))
    assert (scan.date, scan.earliest, scan.latest) == (None, "2024-03-01", "2024-03-09")


def test_the_history_does_not_have_the_bounds_of_the_stay():
    (operation,) = entries(stay("2024-03-01", "2024-03-09", "She had an {appendectomy|R b !}."))
    assert (operation.earliest, operation.latest) == (None, "2024-03-09")


def test_a_scan_in_each_of_two_stays_is_two_scans_and_neither_is_an_older_one():
    older = written("2019-05-02", "{Chest CT|T o} is clear.")
    stays = [stay(f"2024-{month}-01", f"2024-{month}-09", "A {chest CT|T b stay}.") for month in ("03", "08")]
    assert sorted(scan.earliest for scan in entries(older, *stays)) == ["2019-05-02", "2024-03-01", "2024-08-01"]


def test_a_drug_begun_in_the_stay_and_prescribed_for_home_is_one_course():
    body = "{Amoxicillin|R b ! stay} was given. At home: {amoxicillin|R a ! start} {1 g|dose}."
    (course,) = entries(stay("2024-03-01", "2024-03-09", body))
    assert (course.planned, len(course.mentions)) == (False, 2)


def test_a_later_denial_closes_a_suspicion_and_an_earlier_one_does_not():
    suspected = written("2024-03-05", "Suspected {pulmonary embolism|P o hedged}.")
    assert entries(suspected, written("2024-03-07", "No {pulmonary embolism|P o neg}.")) == []
    assert len(entries(suspected, written("2024-03-01", "No {pulmonary embolism|P o neg}."))) == 1


def test_a_denial_does_not_close_what_was_confirmed():
    notes = ("Suspected {pneumonia|P o hedged}.", "She has {pneumonia|P o}.", "No {pneumonia|P o neg} now.")
    (entry,) = entries(*(written(f"2024-03-0{day}", text) for day, text in enumerate(notes, 1)))
    assert entry.modality == "actual"


def test_a_resolved_problem_is_not_ongoing():
    found = detailed("2024-03-01", "She has a {rash|P bo !}.")
    assert entries(found)[0].ongoing is True
    assert entries(found, detailed("2024-03-20", "The {rash|P b ! gone} has cleared."))[0].ongoing is False


def test_a_flare_is_an_entry_apart_from_its_disease():
    note = written("2024-03-01", "Known {asthma|P bo}. Today, an {asthma exacerbation|P o}.")
    assert sorted(entry.label for entry in entries(note)) == ["asthma", "asthma exacerbation"]


def test_two_wordings_without_a_concept_are_one_entry_if_they_are_chained():
    markup = "{Wobbly left heel strike|P o ! %s}. The {heel strike wobble on stairs|P o ! %s} is new."
    assert len(entries(detailed("2024-03-01", markup % ("=a", "=a")))) == 1
    assert len(entries(detailed("2024-03-01", markup % ("=a", "=b")))) == 2


def test_the_networks_worth_decides_salience():
    note = detailed("2024-03-01", "She has {diabetes|P bo !} and {hypertension|P bo}.")
    events = tuple(event.revised(salience=worth) for event, worth in zip(note.events, (0.9, 0.1), strict=True))
    assert {entry.mentions[0].text: entry.salience for entry in entries(replace(note, events=events))} == {
        "diabetes": 0.9,
        "hypertension": 0.1,
    }


def test_a_hospitals_own_salience_overrules_the_network(tmp_path):
    (tmp_path / "own.csv").write_text("concept,salience\nhypertension,0.95\n")
    note = detailed("2024-03-01", "She has {hypertension|P bo}.")
    note = replace(note, events=(note.events[0].revised(salience=0.1),))
    (entry,) = build_entries([note], ConceptMatcher(load_vocabulary([tmp_path / "own.csv"])))
    assert entry.salience == 0.95


def test_a_drug_that_is_only_said_not_to_be_taken_is_no_fact():
    untaken = detailed("2024-03-20", "She is not taking {tamoxifen|R bo ! nottaken}.")
    assert entries(untaken) == []
    (course,) = entries(detailed("2024-03-01", "She takes {tamoxifen|R bo !}."), untaken)
    assert (course.polarity, course.ongoing) == ("pos", False)
