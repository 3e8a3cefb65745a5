"""What holds for any text, with the shipped model."""

import json
from dataclasses import replace
from graphlib import TopologicalSorter

from hypothesis import given, settings
from hypothesis import strategies as st

from chartline.demo import DEMO_NOTES
from chartline.records.annotated import annotations_from_json, annotations_to_json
from chartline.records.dates import agrees_with_relation
from chartline.records.document import Document
from chartline.stages.pipeline import ANNOTATION_STAGES, annotate_notes, run_stage
from chartline.store import open_store
from tests.support import note

DEMO_TEXTS = [json.loads(line)["text"] for line in DEMO_NOTES.read_text(encoding="utf-8").splitlines()]
any_unicode = st.text(st.characters(exclude_categories=()), max_size=12)
clinical = st.sampled_from([piece for text in DEMO_TEXTS for piece in text.split(". ")])
texts = st.lists(any_unicode | clinical | st.sampled_from([" ", ". ", "\r\n", "\n\n", ": "]), max_size=10).map("".join)


@given(texts)
@settings(max_examples=120)
def test_offsets_are_exact_and_the_graph_is_consistent(resources, text):
    (document,) = annotate_notes([note(text)], resources)
    stored = document.note.text
    assert len(stored) == len(text)
    assert all(stored[mention.begin : mention.end] == mention.text != "" for mention in document.mentions)
    assert all(event.begin <= event.head.begin < event.head.end <= event.end for event in document.events)
    if document.skipped is None:
        assert "".join("".join(stored[s.begin : s.end] for s in document.sentences).split()) == "".join(stored.split())
    for kind in ("contains", "before"):
        graph = TopologicalSorter()
        for relation in document.relations:
            if relation.type == kind:
                graph.add(relation.target, relation.source)
        graph.prepare()
    chained = [mention_id for chain in document.chains for mention_id in chain]
    assert len(chained) == len(set(chained))
    for event in document.events:
        if event.date_basis in ("stated", "note"):
            assert agrees_with_relation(event.date, event.doc_time_rel, document.note.day)
    assert annotations_from_json(document.note, json.loads(json.dumps(annotations_to_json(document)))) == document


@given(st.lists(texts, min_size=2, max_size=5))
@settings(max_examples=25)
def test_annotations_do_not_depend_on_the_batch(resources, batch):
    notes = [note(text) for text in batch]
    assert annotate_notes(notes, resources) == [annotate_notes([one], resources)[0] for one in notes]


def test_vectors_have_the_same_bits_in_any_batch(resources):
    segmented = run_stage("segmentation", [Document(note(text)) for text in DEMO_TEXTS * 2], resources)
    together = run_stage("ner", segmented, resources)
    assert [d.vectors for d in together] == [run_stage("ner", [d], resources)[0].vectors for d in segmented]


@given(st.lists(texts, min_size=1, max_size=3))
@settings(max_examples=15)
def test_ingesting_twice_changes_nothing(resources, tmp_path_factory, batch):
    documents = annotate_notes([note(text, note_id=str(index)) for index, text in enumerate(batch)], resources)
    with open_store(f"sqlite:///{tmp_path_factory.mktemp('twice')}/db", resources.vocabulary) as store:
        store.save(documents)
        first = store.timeline("p")
        assert store.unseen([document.note for document in documents], resources.model.hash) == []
        store.save(documents)
        assert store.timeline("p") == first


def test_missing_or_foreign_vectors_are_made_again(resources):
    notes = [note(text) for text in DEMO_TEXTS[:2]]
    documents = [Document(one) for one in notes]
    for stage in ANNOTATION_STAGES:
        spoiled = [replace(documents[0], vectors=None), replace(documents[1], bundle="another", events=())]
        documents = run_stage(stage.name, spoiled if stage.reads_vectors else documents, resources)
    assert documents == annotate_notes(notes, resources)


def test_a_long_note_is_read_to_its_end(resources):
    unbroken = "and then some more words " * 150
    text = "CT on 3/4/2021 showed a nodule. No fever.\n" * 160 + unbroken + "\n\nAppendectomy on 5/6/2019."
    (document,) = annotate_notes([note(text)], resources)
    assert sum(event.text == "fever" for event in document.events) == 160
    assert (document.events[-1].text, document.events[-1].date) == ("Appendectomy", "2019-05-06")


def test_scoring_pairs_in_parts_changes_no_link_or_chain(resources, monkeypatch):
    text = "She has a nodule. CT on 3/4/2021 showed the nodule, and a biopsy on 5/6/2021 confirmed it.\n" * 4
    (whole,) = annotate_notes([note(text)], resources)
    monkeypatch.setattr("chartline.stages.head_inputs._MOST_PAIRS", 7)
    (parted,) = annotate_notes([note(text)], resources)
    assert whole.relations and whole.chains
    assert annotations_to_json(parted) == annotations_to_json(whole)


def test_an_empty_note_is_valid_and_has_no_events(resources):
    (document,) = annotate_notes([note("")], resources)
    assert (document.skipped, document.events) == (None, ())
