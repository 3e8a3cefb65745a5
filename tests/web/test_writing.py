import json

from chartline.records.annotated import annotations_to_json
from chartline.stages.pipeline import annotate_notes
from tests.store.support import as_bytes, dump, rows
from tests.support import note
from tests.web.support import entry_of, on_both_databases, serving

NOTE = {"patient_id": "new", "note_id": "1", "created_at": "2024-06-15", "text": "The patient has a fever and a cough."}
LINES = {"Content-Type": "application/x-ndjson"}


def test_annotate_gives_what_the_pipeline_does_and_stores_nothing(client, store, resources):
    before = dump(store)
    answer = client.post("/annotate", json={name: NOTE[name] for name in ("created_at", "text")}).json()
    (document,) = annotate_notes([note(NOTE["text"], patient_id="-", note_id="-")], resources)
    assert answer == annotations_to_json(document)
    assert answer["events"]
    assert dump(store) == before


def test_a_posted_note_is_stored_once_and_can_be_retracted(client, store, resources):
    assert client.post("/notes", json=NOTE).json() == {"accepted": 1, "rejected": []}
    before = as_bytes(store, "new")
    assert "fever" in before
    assert client.post("/notes", json=[NOTE]).status_code == 200
    assert as_bytes(store, "new") == before
    client.post("/notes", json=NOTE | {"text": None, "status": "retracted", "version": 2}).raise_for_status()
    assert store.timeline("new").note_count == 0


def test_a_bad_note_is_named_and_the_others_are_kept(client, store, resources):
    lines = [
        json.dumps(NOTE),
        "{broken",
        "",
        json.dumps(NOTE | {"created_at": "soon"}),
        json.dumps(NOTE | {"note_id": 2}),
    ]
    answer = client.post("/notes", content="\n".join(lines), headers=LINES)
    assert (answer.status_code, answer.json()["accepted"], store.timeline("new").note_count) == (422, 2, 2)
    (broken, undated) = answer.json()["rejected"]
    assert (broken["position"], undated["position"]) == (2, 4)
    assert "not JSON" in broken["cause"]
    assert "created_at" in undated["cause"]
    assert "fever" not in answer.text


def test_bodies_that_are_no_note_are_refused(client):
    as_json = {"Content-Type": "application/json"}
    assert client.post("/notes", content=json.dumps(NOTE), headers={"Content-Type": "text/plain"}).status_code == 415
    for body in (b"", b"\xff\xfe{", b"[" * 100_000, b"7", b'{"text": "x"}'):
        for route in ("/notes", "/annotate", "/decisions"):
            assert client.post(route, content=body, headers=as_json).status_code in (400, 422), (route, body[:9])


def test_a_failure_repeats_no_text_in_the_answer_or_the_log(store, caplog):
    def failing():
        raise ValueError(NOTE["text"])

    with serving(store, failing) as client:
        answers = [client.post(route, json=NOTE) for route in ("/annotate", "/notes")]
    assert [answer.status_code for answer in answers] == [500, 500]
    for said in (caplog.text, *(answer.json()["detail"] for answer in answers)):
        assert "ValueError" in said
        assert "fever" not in said


@on_both_databases
def test_a_decision_on_an_entry_covers_its_mentions_and_is_undone(client, store):
    before = as_bytes(store)
    body = {"kind": "reject", "patient_id": "p", "entry_id": entry_of(client, "hypertension")["id"], "author": "ana"}
    made = client.post("/decisions", json=body)
    assert (made.status_code, [d["note_id"] for d in made.json()]) == (201, ["first", "second"])
    assert rows(store, "SELECT label FROM patient_facts WHERE concept = 'hypertension'") == []
    assert client.get(f"/patients/p/entries/{body['entry_id']}").json()["decisions"] == made.json()
    client.post("/decisions/undo", json={"ids": [d["id"] for d in made.json()], "author": "ben"}).raise_for_status()
    assert as_bytes(store) == before
    listed = client.get("/decisions", params={"patient_id": "p"}).json()["items"]
    assert [(d["author"], d["undone_by"], d["state"]) for d in listed] == [("ana", "ben", "undone")] * 2


def test_a_span_is_corrected_and_two_ids_are_joined(client):
    mention = entry_of(client, "colonoscopy")["mentions"][0]
    span = {name: mention[name] for name in ("patient_id", "note_id", "begin", "end")}
    client.post("/decisions", json={"kind": "correct", "changes": {"date": None}, **span}).raise_for_status()
    client.post("/decisions", json={"kind": "alias", "patient_id": "p", "same_as": "q"}).raise_for_status()
    assert entry_of(client, "colonoscopy", "q")["date"] is None


def test_a_bad_decision_is_refused_with_its_cause(client, store):
    entry = {"patient_id": "p", "entry_id": entry_of(client, "colonoscopy")["id"]}
    for body, cause in (
        ({"kind": "reject", "patient_id": "p"}, "give one of"),
        ({"kind": "alias", **entry}, "same_as"),
        ({"kind": "correct", "changes": {"date": "2024-13"}, **entry}, "'date' must be"),
        ({"kind": "reject", "author": " ", **entry}, "signed"),
        ({"kind": "reject", "quote": "x", **entry}, "quote"),
    ):
        answer = client.post("/decisions", json=body)
        assert (answer.status_code, cause in answer.json()["detail"]) == (422, True), body
    assert store.decisions() == []
