"""A timeline is a function of the winning notes and the decisions, however they arrived."""

from dataclasses import replace
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chartline.formats.timelines.text import to_json
from chartline.records.decision import Decision
from chartline.records.tables import by_table
from chartline.stages.rules.final import under_vocabulary
from chartline.stages.timeline import build_events, entries_of
from chartline.stages.timeline.tables import build_rows
from chartline.store import open_store, tables
from chartline.vocabulary import load_vocabulary
from tests.stages.timeline.support import matcher, written
from tests.store.support import as_bytes

SENTENCES = (
    "{Started|O b asp in:tN} {tamoxifen|R bo from:tN} {yesterday|date EVE #tN}.",
    "{Tamoxifen|R b to:tN} was stopped in {March 2024|date 2024-03 #tN}.",
    "{Chemotherapy|R o in:tN} given {today|date TODAY #tN}.",
    "{Chest CT|T o #cN} was done in the morning and showed a {lung nodule|P o in:cN}.",
    "A {CT|T b} was reviewed with the patient and her family.",
    "We will obtain a {CT|T a}.",
    "{Left core biopsy|T b left in:tN} {yesterday|date EVE #tN}.",
    "{Biopsy|T b in:tN} in {January 2024|date 2024-01 #tN}.",
    "{Left mastectomy|R a left in:tN} on {2/20/2024|date 2024-02-20 #tN}.",
    "{Mastectomy|R o} was performed.",
    "{Breast cancer|P bo}.",
    "{Invasive ductal carcinoma|P o left}, {ER|T o} {positive|V}.",
    "She declined the {CT|T o neg}.",
    "{Right ductal carcinoma|P bo right}.",
    "{Left ductal carcinoma|P bo left}.",
    "{Zorblax|R b in:tN} in {2023|date 2023 #tN}.",
    "On {zorblax|R bo}.",
    "No {fever|P o neg}.",
    "{Fever|P o}.",
    "{Metformin|R bo} {500 mg|V}.",
    "{Metformin|R bo} {850 mg|V} and {lisinopril/hydrochlorothiazide|R bo} {20/25 mg|V}.",
    "{Lisinopril|R bo} {10 mg|V}.",
    "Stop {metformin|R bo stop}.",
    "{Lisinopril|R a start from:tN} from {2/15/2024|date 2024-02-15 #tN}.",
    "{Metformin|R bo to:tN} until {3/1/2024|date 2024-03-01 #tN}.",
    "{Anemia|P o} {9.1 g/dL|V}.",
    "{Hemoglobin|T o} {9.1 g/dL|V}.",
    "No {smoking|P o neg}.",
)
PATIENTS, NOTE_IDS = ("p", "q"), ("a", "b", "c", "d", "e")


@st.composite
def revisions(draw):
    day = date(2024, 1, 10) + timedelta(draw(st.sampled_from((0, 1, 20, 41, 90, 400))))
    sentences = draw(st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=5))
    markup = " ".join(s.replace("tN", f"t{i}").replace("cN", f"c{i}") for i, s in enumerate(sentences))
    return written(
        str(day),
        markup.replace("TODAY", str(day)).replace("EVE", str(day - timedelta(1))),
        patient_id=draw(st.sampled_from(PATIENTS)),
        note_id=draw(st.sampled_from(NOTE_IDS)),
        version=draw(st.integers(1, 2)),
        received_at=draw(st.integers(1, 3)),
        status=draw(st.sampled_from(("current",) * 5 + ("retracted",))),
        replaces=draw(st.sampled_from((None,) * 20 + NOTE_IDS)),
        confidentiality=draw(st.sampled_from(("normal",) * 7 + ("restricted",))),
    )


@st.composite
def decisions(draw, documents, number):
    signed = {"author": "ana", "made_at": f"2025-01-01T00:00:0{number}"}
    kind, changes = draw(
        st.sampled_from(
            [
                ("alias", {}),
                ("reject", {}),
                ("confirm", {}),
                ("correct", {"date": "2023"}),
                ("correct", {"concept": "mri"}),
            ]
        )
    )
    if kind == "alias":
        return Decision(kind=kind, patient_id="q", same_as="p", **signed)
    document = draw(st.sampled_from(documents))
    event, note = draw(st.sampled_from(document.events)), document.note
    span = {"note_id": note.note_id, "begin": event.begin, "end": event.end, "quote": event.text}
    return Decision(kind=kind, patient_id=note.patient_id, changes=changes, **span, **signed)


def emptied(store):
    with store.database.writing() as connection:
        for table in (tables.entries, tables.notes, tables.decisions, tables.patients):
            connection.execute(table.delete())
    return store


def test_any_order_gives_the_bytes_of_a_rebuild_from_scratch(store, url, scratch):
    @settings(max_examples=40 if url.startswith("sqlite") else 10)
    @given(st.data())
    def check(data):
        documents = data.draw(st.lists(revisions(), min_size=3, max_size=12))
        made = [data.draw(decisions(documents, number)) for number in range(data.draw(st.integers(0, 3)))]
        undone = data.draw(st.lists(decisions(documents, 9), max_size=1))
        repeats = data.draw(st.lists(st.sampled_from(documents), max_size=3))
        emptied(store), emptied(scratch)
        to_undo = []
        for step in data.draw(st.permutations([*documents, *repeats, *made, *undone])):
            if not isinstance(step, Decision):
                store.save([step])
            elif (stored := store.decide([step])[0]) and step in undone:
                to_undo.append(stored.id)
        store.undo(to_undo, "ana")
        scratch.save(documents)
        scratch.decide(made)
        for patient_id in scratch.patient_ids():
            scratch.rebuild(patient_id)
            assert as_bytes(store, patient_id) == as_bytes(scratch, patient_id)

    check()


@pytest.fixture(scope="module")
def scratch():
    with open_store("sqlite://", load_vocabulary()) as store:
        yield store


@settings(max_examples=30)
@given(documents=st.lists(revisions(), min_size=2, max_size=10))
def test_the_store_agrees_with_the_pure_stage_and_cites_each_mention_once(scratch, documents):
    fresh = {"patient_id": "p", "status": "current", "replaces": None, "confidentiality": "normal"}
    documents = [replace(d, note=replace(d.note, note_id=str(i), **fresh)) for i, d in enumerate(documents)]
    events = build_events([under_vocabulary(document, matcher().vocabulary) for document in documents], matcher())
    last_day = max(document.note.day.toordinal() for document in documents)
    entries, rows = entries_of(events, matcher()), by_table(build_rows(events, matcher(), last_day))
    emptied(scratch)
    for document in documents:
        scratch.save([document])
    assert as_bytes(scratch) == to_json(replace(scratch.timeline("p"), entries=tuple(entries), **rows))
    cited = sorted((m.note_id, m.begin) for entry in entries for m in entry.mentions)
    assert cited == sorted((d.note.note_id, event.begin) for d in documents for event in d.events)
    assert all(e.earliest <= e.latest for e in entries if e.earliest and e.latest)
