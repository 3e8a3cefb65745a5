"""Decoding, given scores or links: no model is needed."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from chartline.inference.outputs import Outputs
from chartline.records.mentions import Relation
from chartline.stages.containment.dating import with_dates
from chartline.stages.containment.graph import Link, consistent
from chartline.stages.ner.gold import as_if_found
from chartline.stages.ner.results import with_results
from chartline.stages.ner.spans import as_tagged
from chartline.stages.ner.viterbi import best_tags, tagged_spans
from tests.support import labelled


def test_viterbi_finds_the_best_legal_path_of_each_sentence_and_layer():
    chance = np.random.default_rng(0)
    outputs = Outputs({"layers": {"a": ["x", "y"], "b": ["z"]}, "attributes": {}, "vector_width": 1})
    transitions = chance.normal(size=(2, 5, 5)).astype(np.float32) + outputs.forbidden_transitions
    lengths, starts = np.array([2, 4, 1, 3]), np.array([0, 2, 6, 7])
    scores = chance.normal(size=(10, 2, 5)).astype(np.float32)
    tags = best_tags(scores, transitions, starts, lengths)
    for layer, (start, length) in itertools.product(range(2), zip(starts, lengths, strict=True)):
        paths = np.array(list(itertools.product(range(5), repeat=length)))
        before = np.hstack([np.zeros((len(paths), 1), dtype=int), paths[:, :-1]])
        totals = (scores[start + np.arange(length), layer, paths] + transitions[layer, before, paths]).sum(axis=1)
        assert tags[start : start + length, layer].tolist() == paths[totals.argmax()].tolist()


def test_tagged_spans():
    assert list(tagged_spans(np.array([1, 2, 1, 0, 3, 4]))) == [(0, 2, 0), (2, 3, 0), (4, 6, 1)]


def test_times_can_keep_the_taggers_spans(resources):
    document = as_if_found(
        labelled("Seen {3 days ago|date ?}, at dusk, {today|date ?}.").document, resources.vocabulary
    )
    times = as_tagged(document.times, [(5, 11, "date"), (20, 24, "time")], document.note.text)
    assert [(time.id, time.text, time.value) for time in times] == [
        ("t1", "3 days", "2024-06-12"),
        ("t2", "dusk", None),
    ]


def test_the_least_sure_link_of_a_cycle_is_dropped():
    links = [Link(Relation("contains", a, b), p) for a, b, p in [("a", "b", 0.9), ("c", "a", 0.6), ("b", "c", 0.8)]]
    assert consistent(links) == [links[0], links[2]]


def dated(markup, resources, probability=0.9):
    """The product's dates, given the labelled links."""
    document = as_if_found(labelled(markup).document, resources.vocabulary)
    blank = tuple(replace(event, date=None, date_basis=None, end_date=None) for event in document.events)
    links = [Link(relation, probability) for relation in document.relations]
    document, _ = with_dates(replace(document, events=blank), links, resources)
    return [(event.date, event.date_basis, event.doc_time_rel) for event in document.events]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("{MRI|T b in:t #m} on {3/4/2021|date ? #t}: {cyst|P b in:m}", ("2021-03-04", "stated", "before")),
        ("{Gout|P bo with:d} for {2 years|dur ? #d}", ("2022", "stated", "before-overlap")),
        ("{Heparin|R b with:d} for {5 days|dur ? #d}", (None, None, "before")),
        ("{Gout|P bo with:d} over the {past 2 years|dur ? #d}", ("2022", "stated", "before-overlap")),
        ("A {3-day|dur ? #d} history of {gout|P bo with:d}", ("2024-06-12", "stated", "before-overlap")),
        ("Continue {heparin|R bo with:d} for {5 days|dur ? #d}", (None, None, "before-overlap")),
        ("{Heparin|R bo with:d} daily for {6 weeks|dur ? #d}", (None, None, "before-overlap")),
        ("Has been on {heparin|R bo with:d} for {5 days|dur ? #d}", ("2024-06-10", "stated", "before-overlap")),
        ("{Migraines|P bo with:d} lasting {2 days|dur ? #d}", (None, None, "before-overlap")),
        ("On {3/4/2024|date ?} he had had {gout|P bo with:d} for {5 days|dur ? #d}", (None, None, "before-overlap")),
        ("{Radiation|R b to:t} ended in {August 2010|date ? #t}", ("2010-08", "end", "before")),
        ("{Edema|P o}", ("2024-06-15", "note", "overlap")),
        ("{Surgery|R a in:t} in {March|date ? #t}", ("2025-03", "stated", "after")),
        ("{Surgery|R b in:t} in {July|date ? #t}", ("2023-07", "stated", "before")),
        ("{Surgery|R a neg in:t} on {May 3|date ? #t} was cancelled", ("2024-05-03", "stated", "before")),
        ("{Biopsy|T o in:t} on {1/2/2020|date ? #t}", ("2020-01-02", "stated", "before")),
        # What happened during a stay may be days after it began.
        ("{Admitted|O b in:t #a} on {3/4/2021|date ? #t}. Had a {fall|P b in:a}.", (None, None, "before")),
        ("{Chemotherapy|R b from:t #c} from {May 2020|date ? #t}, with {nausea|P b in:c}", (None, None, "before")),
    ],
)
def test_the_date_of_the_last_event(resources, markup, expected):
    assert dated(markup, resources)[-1] == expected


def test_an_unsure_link_against_the_document_time_relation_gives_no_date(resources):
    assert dated("{Biopsy|T a in:t} {1/2/2020|date ? #t}", resources, probability=0.6) == [(None, None, "after")]


@pytest.mark.parametrize(
    "markup",
    [
        "{Hb|T o} {7.2 g/dL|V}, {platelets|T o} were {120|V}",
        "Given {2 units|V of:r} of {red cells|R b #r} for {anemia|P b}",
        "{Metformin|R bo} for {diabetes|P bo #d}. Stage {IIA|V of:c} {carcinoma|P bo #c}",
        "{ER|T b} {negative|V}, {normal|V of:e} {ECG|T o #e}",
    ],
)
def test_results_go_to_their_events(resources, markup):
    example = labelled(markup)
    gold = as_if_found(example.document, resources.vocabulary)
    blank = replace(gold, events=tuple(replace(event, value=None, unit=None) for event in gold.events))
    assert with_results(blank, [(span.begin, span.end, "result") for span in gold.details]) == gold


def test_the_encoder_can_tell_a_ticked_box_from_an_empty_one(resources):
    empty, ticked, checked = resources.model.splitter.split("☐ ☒ ✓").pieces
    assert empty != ticked == checked
