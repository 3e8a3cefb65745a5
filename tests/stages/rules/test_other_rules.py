"""The rules that back up the network on allergies, the note's date and links, each on labelled mentions."""

from dataclasses import replace

import pytest

from chartline.stages.containment.candidates import link_candidates
from chartline.stages.coreference.candidates import antecedent_candidates
from chartline.stages.head_inputs import mention_table
from chartline.stages.ner.gold import as_if_found
from chartline.stages.rules.category import ALLERGEN
from chartline.stages.rules.chains import SAME_NAME
from chartline.stages.rules.doc_time import doc_time_votes
from chartline.stages.rules.links import OTHER_PARAGRAPH, link_votes
from chartline.stages.rules.overrides import overridden
from chartline.values.times import find_times, time_context
from tests.support import labelled, note


def found(markup, resources, language="en"):
    return as_if_found(labelled(markup, language).document, resources.vocabulary)


@pytest.mark.parametrize(
    ("language", "markup"),
    [
        ("en", "ALLERGIES: {Codeine|P bo}, {lisinopril|P bo} (given {Benadryl|R b}) and {latex|P bo}."),
        ("en", "Allergies:\n- {Sulfa|P bo}\n\nMedications: {aspirin|R bo}"),
        ("en", "Allergies: none\n{Aspirin|R bo} 81 mg"),
        ("en", "Allergic to {vancomycin|P bo}, so we gave {linezolid|R b}."),
        ("fr", "Allergique à la {morphine|P bo} et aux {AINS|P bo}. Prend du {Doliprane|R bo}."),
    ],
)
def test_an_allergen_is_never_a_treatment(resources, language, markup):
    gold = found(markup, resources, language)
    mistaken = replace(gold, events=tuple(replace(event, category="treatment") for event in gold.events))
    assert overridden(mistaken, [ALLERGEN], resources.vocabulary, resources.applies)[0] == gold


@pytest.mark.parametrize(
    ("language", "markup", "expected"),
    [
        ("en", "A {5-day|dur ?} history of {fever|P bo}.", ["before-overlap"]),
        ("en", "She has had {vertigo|P bo} since {Monday|date ?}.", ["before-overlap"]),
        ("en", "She had {vertigo|P b} for {2 days|dur ?}.", []),
        ("fr", "{Prurit|P bo} depuis {un mois|dur ?}.", ["before-overlap"]),
        ("fr", "Il avait un {prurit|P b} depuis {un mois|dur ?}.", []),
    ],
)
def test_words_that_settle_the_relation_to_the_note(resources, language, markup, expected):
    document = found(markup, resources, language)
    assert [vote.value for vote in doc_time_votes(document) if vote.event == "e1"] == expected


def test_a_date_reaches_its_run_of_results_and_no_further(resources):
    markup = "Labs of {5/2/2024|date ?} show {Hb|T b} {9|V}, {WBC|T b} {4|V}. {Sodium|T b} {138|V}.\n{Pulse|T o} {80|V}"
    document = found(markup, resources)
    assert {vote.event for vote in link_votes(document)} == {"e1", "e2", "e3"}


def test_a_link_seldom_reaches_into_another_paragraph(resources):
    document = found("On {5/2/2024|date ?} she {fell|P b}. She had {pain|P b}.\n\nA {bruise|P o}.", resources)
    table = mention_table(document)
    pairs = link_candidates(table)
    parted = pairs.rows[OTHER_PARAGRAPH.condition(document, table, pairs)]
    assert {table.mentions[row].text for row in parted[:, 1]} == {"bruise"}


def test_two_names_of_one_drug_are_alike_but_two_scans_are_not(resources):
    document = found("{Eliquis|R bo}, {CT|T b}, {heparin|R b}, {apixaban|R bo}, {CT|T b}", resources)
    table = mention_table(document)
    pairs = antecedent_candidates(table, resources.vocabulary)
    assert pairs.rows[SAME_NAME.condition(document, table, pairs)].tolist() == [[0, 3]]


@pytest.mark.parametrize(
    ("text", "values"),
    [("Chest pain, abnormal ECG (2/24/18)", ["2018-02-24"]), ("Apgars 8/9/10", []), ("May need surgery", [])],
)
def test_what_only_looks_like_a_score_or_a_month(text, values):
    context = time_context(text, "en", note(text).day, None, None)
    assert [time.value for time in find_times(text, context, [(0, 3, "date")] if "May" in text else [])] == values
