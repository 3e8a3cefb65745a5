from dataclasses import replace

import pytest

from chartline.records.mentions import Span
from chartline.stages.segmentation.stage import segment
from chartline.training.corpora.negex import read_negex
from chartline.training.evaluation import baselines, measures
from chartline.training.evaluation.matching import Comparison, Miss
from chartline.training.evaluation.report import error_report
from chartline.training.evaluation.svm import trained_svms
from chartline.training.evaluation.systems import blanked
from chartline.training.evaluation.tally import Tally, pooled
from chartline.vocabulary import load_vocabulary
from tests.support import labelled


def compared(gold, predicted):
    example, found = labelled(gold), labelled(predicted).document
    assert example.document.note.text == found.note.text
    return Comparison(example, found)


def scores(scorer, note):
    return {item.measure: round(pooled([item]), 2) for item in scorer(note) if isinstance(item, Tally)}


def unlabelled(markup):
    return segment([blanked(labelled(markup).document)])[0]


def test_one_long_prediction_matches_only_one_of_the_events_under_it():
    note = compared("{fever|P o} and {cough|P o}, {CT|T o}", "{fever and cough|P o}, {CT|R o}")
    assert scores(measures.events, note) == {"events": 0.8, "events.exact": 0.4}
    assert scores(measures.categories, note) == {"events.category": 0.4}


def test_the_gold_head_must_be_inside_the_span():
    note = compared("{chest pain|P o}, {dry cough|P o}", "{chest|P o} pain, dry {cough|P o}")
    assert scores(measures.heads, note)["events.head-inside"] == 0.5


def test_a_missed_mention_counts_against_its_labels():
    note = compared("no {fever|P o neg} or {rash|P o neg}; {pain|P o}", "no {fever|P o neg} or rash; {pain|P b}")
    assert scores(measures.attribute("polarity"), note) == {"negation": 0.67}
    assert scores(measures.doc_time_rel, note) == {"doc-time-rel": 0.4}


def test_an_implied_link_is_right_but_does_not_find_the_links_that_imply_it():
    note = compared(
        "{2020|date 2020 #t} {CT|T b in:t #c} {mass|P b in:c}", "{2020|date 2020 #t} {CT|T b in:t} {mass|P b in:t}"
    )
    assert next(measures.containment(note)).counts == (1, 2, 2, 2)


def test_an_unmatched_prediction_is_not_taken_for_the_gold_mention_with_its_id():
    note = compared("{2020|date 2020 #t} {CT|T b in:t} mass", "{2020|date 2020 #t} CT {mass|P b in:t}")
    assert scores(measures.containment, note) == {"containment": 0}


def test_overlap_links_have_no_direction():
    note = compared("{pain|P o #a} {rash|P o with:a}", "{pain|P o with:a} {rash|P o #a}")
    assert scores(measures.other_links, note)["links"] == 1


def test_singletons_flatter_a_system_that_links_nothing():
    note = compared(
        "{mass|P o =m} {CT|T o} {lesion|P o =m} {she} {her}", "{mass|P o} {CT|T o} {lesion|P o} {she} {her}"
    )
    found = scores(measures.event_coreference, note)
    assert found["event-coreference"] == 0 < 0.4 < found["event-coreference.with-singletons"]
    assert scores(measures.person_coreference, note)["person-coreference"] == 1


def test_a_date_may_come_from_the_chain_only_if_the_mention_has_none():
    note = compared(
        "{CT|T b @2020 =c} {scan|T b =c} {it|T b @2020-03 =c} {MRI|T b @2021} {rash|P b}",
        "{CT|T b @2020} {scan|T b @2020} {it|T b @2020} {MRI|T b} {rash|P b @2020}",
    )
    assert scores(measures.dates, note) == {"dates.right": 0.5, "dates.given": 0.67}


def test_confidence_answers_for_the_assertion_too():
    note = compared("{fever|P o neg} {rash|P o} ok", "{fever|P o} {rash|P b} {ok|P o}")
    assert [right for _, right in measures.event_outcomes(note.gold.events, note.found.events)] == [False, True, False]


def test_history_spans_excuse_predictions_in_one_measure_alone():
    note = compared("past asthma, {rash|P o}, seen", "past {asthma|P b}, {rash|P o}, {seen|O o}")
    found = scores(measures.clinical_events, replace(note, example=replace(note.example, unsure=(Span(0, 11),))))
    assert (found["events"], found["events.history-excused"]) == (0.67, 1)


def test_the_negex_concept_is_lower_cased_and_must_be_found(tmp_path):
    (tmp_path / "kit").write_text("1\tchest pain\tNo CHEST  PAIN on ECG.\tNegated\n")
    (example,) = read_negex(tmp_path / "kit")
    assert example.document.note.text == "No chest  pain on ECG."
    for markup, expected in (("No chest  {pain|P o neg} on ECG.", 1), ("No chest  pain on {ECG|T o neg}.", 0)):
        assert scores(measures.marked_negation, Comparison(example, labelled(markup).document)) == {
            "negation": expected
        }


def test_the_error_report_shows_each_miss_on_one_line():
    note = compared("She has\n{fever|P o} today.", "She has\nfever {today|P o}.")
    misses = [("ours", note.gold, item) for item in measures.events(note) if isinstance(item, Miss)]
    report = "\n".join(error_report(misses))
    assert "## ours, en, events: missed (1)\n\np/n | problem | She has¶[[fever]] today.\n" in report


def test_the_closest_time_is_sought_in_the_sentence():
    note = unlabelled("In {2019|date ?} she had a {CT|T b}, and in {2020|date ?} {surgery|R b}. She has {pain|P o}.")
    assert [(r.source, r.target) for r in baselines.closest_time(note).relations] == [("t2", "e1"), ("t2", "e2")]


def test_the_other_simple_baselines():
    note = unlabelled("No {fever|P o}. A {left mass|P o}. The {Mass|P o} grew. {Pneumonia|P o}.")
    assert baselines.same_head(note).chains == (("e2", "e3"),)
    assert [(e.polarity, e.laterality) for e in baselines.cue_rules(note).events[:2]] == [
        ("neg", None),
        ("pos", "left"),
    ]
    majority = baselines.majority_class([labelled("{a|P a} {b|P a} {c|P b}")])
    assert {event.doc_time_rel for event in majority(note).events} == {"after"}
    found = baselines.vocabulary_lookup(load_vocabulary(()))(note).events
    assert ("Pneumonia", "problem") in [(event.text, event.category) for event in found]


@pytest.mark.parametrize("language", ["en", "fr"])
def test_the_svms_learn_from_their_notes(language):
    story = "She had {%s|T b in:t} in {%d|date ? #t}. We plan {%s|T a} soon."
    names = ("CT", "MRI", "biopsy", "ECG", "PET", "EEG")
    training = [labelled(story % (a, 2001, b), language) for a in names for b in names]
    found = trained_svms(training)(unlabelled(story % ("colonoscopy", 1999, "ultrasound")))
    assert [event.doc_time_rel for event in found.events] == ["before", "after"]
    assert [(r.source, r.target) for r in found.relations] == [("t1", "e1")]
