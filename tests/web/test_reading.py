import csv
import io
import json

from chartline.formats.timelines.text import to_json
from chartline.records.entry import Filters
from tests.stages.timeline.support import written
from tests.store.support import rows
from tests.web.support import ODD_NOTE, ODD_PATIENT, ODD_WORDS, entry_of, on_both_databases, path


def every_page(client, route, key="items", **params):
    page = client.get(route, params=params).json()
    return [page[key], *(every_page(client, route, key, **params | {"after": page["next"]}) if page["next"] else ())]


def concepts(client, **filters):
    return [entry["concept"] for entry in client.get("/patients/p/timeline", params=filters).json()["entries"]]


@on_both_databases
def test_patients_are_paged_and_found_by_part_of_an_id_or_alias(client, store):
    store.alias("Old-7", "p", "ana")
    pages = every_page(client, "/patients", limit=3)
    assert list(map(len, pages)) == [3, 1]
    assert {row["patient_id"] for page in pages for row in page} == {ODD_PATIENT, "breast", "p", "q"}
    (found,) = client.get("/patients", params={"q": "old"}).json()["items"]
    days = {"first_note": "2024-03-15", "last_note": "2024-06-20"}
    assert found == {"patient_id": "p", "aliases": ["Old-7"], "note_count": 3, **days}
    assert [client.get("/patients", params={"q": q}).json()["total"] for q in ("%", "_", "\0")] == [1, 0, 0]


def test_a_timeline_is_what_the_command_prints_and_takes_its_filters(client, store):
    whole = client.get("/patients/p/timeline", params={"all": True}).json()
    assert whole == json.loads(to_json(store.timeline("p", Filters(all=True))))
    pages = every_page(client, "/patients/p/timeline", "entries", all=True, limit=4)
    assert [entry for page in pages for entry in page] == whole["entries"]
    assert set(concepts(client, all=True)) - set(concepts(client)) == {"fever", "lymphoma"}
    assert concepts(client, category="test", since="2024-03", until="2024") == ["core-biopsy"]
    assert concepts(client, concept="biopsie") == concepts(client, text="BIOPS") == ["core-biopsy"]
    assert 0 < len(concepts(client, min_salience=0.7)) < len(concepts(client))


@on_both_databases
def test_search_finds_the_kinds_of_a_concept_within_dates_and_not_what_is_denied(client, store):
    store.save([written("2023-05-01", "{Cisplatin|R b in:t} on {4/2/2023|date 2023-04-02 #t}.", patient_id="r")])

    def found(**params):
        return [item["patient_id"] for page in every_page(client, "/search", limit=1, **params) for item in page]

    assert found(concept="chemotherapy") == found(concept="chimiothérapie") == ["q", "r"]
    assert (found(concept="chemotherapy", since="2023"), found(concept="chemotherapy", until="2022-01")) == (
        ["r"],
        ["q"],
    )
    assert (found(concept="fever"), found(concept="fever", all=True), found(concept="lymphoma")) == ([], ["p"], [])
    assert client.get("/concepts", params={"q": "fièvre"}).json()["items"][0]["key"] == "fever"


def test_an_entry_gives_each_mention_in_its_sentence_with_the_words_that_date_it(client):
    route = f"/patients/p/entries/{entry_of(client, 'core-biopsy')['id']}"
    first, second = (client.get(route, params={"limit": 1, "after": at}).json()["evidence"] for at in (0, 1))
    assert (first["next"], second["next"], first["total"]) == ("1", None, 2)
    (item,) = second["items"]
    text = client.get("/patients/p/notes/second").json()["text"]
    assert text[item["sentence_begin"] :].startswith(item["sentence"])
    assert item["sentence"] == "The core biopsy of 3/12/2024 is reviewed."
    assert [text[span["begin"] : span["end"]] for span in (item, item["date_span"])] == ["core biopsy", "3/12/2024"]


def test_notes_are_listed_and_reached_under_an_alias_but_not_once_retracted(client, store):
    listed = [note for page in every_page(client, "/patients/p/notes", limit=2) for note in page]
    assert [(n["note_id"], bool(n["skipped"])) for n in listed] == [
        ("first", False),
        ("second", False),
        ("german", True),
    ]
    store.alias("p", "q", "ana")
    note = client.get("/patients/q/notes/first").json()
    assert entry_of(client, "colonoscopy", "q")["id"] in [place["entry_id"] for place in note["entries"]]
    store.save([written("2024-03-15", "Gone.", note_id="first", version=2, status="retracted")])
    assert client.get("/patients/p/notes/first").status_code == 404


def test_three_reports_give_one_lesion_and_frames_with_scopes(client):
    for route in ("timeline", "overview"):
        answer = client.get(f"/patients/breast/{route}").json()
        assert [[seen["size_mm"] for seen in lesion["observations"]] for lesion in answer["lesions"]] == [[8, 11, 17]]
        assert [seen["score"] for seen in answer["risk_scores"]] == [3, 3, 4]
    note = client.get("/patients/breast/notes/2022-01-10").json()
    scope = note["frames"][0]["mentions"][2]["scope"]
    assert note["text"][scope["begin"] : scope["end"]] == "It measures 8 mm"


@on_both_databases
def test_odd_ids_and_words_stay_text_in_urls_sql_and_csv(client, store):
    note = client.get(path("patients", ODD_PATIENT, "notes", ODD_NOTE), params={"source": "s/1"}).json()
    assert (note["patient_id"], note["note_id"]) == (ODD_PATIENT, ODD_NOTE)
    assert [note["text"][event["begin"] : event["end"]] for event in note["events"]] == [ODD_WORDS, "CT"]
    assert rows(store, "SELECT patient_id, note_id FROM patient_notes WHERE source = 's/1'") == [
        (ODD_PATIENT, ODD_NOTE)
    ]
    assert (ODD_WORDS,) in rows(store, "SELECT text FROM entry_mentions")

    answer = client.get(path("patients", ODD_PATIENT, "timeline"), params={"format": "csv"})
    table = list(csv.DictReader(io.StringIO(answer.text)))
    assert {row["patient_id"] for row in table} == {f"'{ODD_PATIENT}"}
    assert any(row["label"].lower().startswith("'=sum(a1)") for row in table)
    assert not any(cell.startswith("=") for row in table for cell in row.values())
    assert not set('<>"/') & set(answer.headers["content-disposition"])


def test_ids_that_spell_a_route_are_ids(client, store):
    store.save([written("2024-01-01", "{Cough|P o}.", patient_id="notes", note_id="timeline")])
    assert client.get("/patients/notes/notes/timeline").json()["text"] == "Cough."
    assert client.get("/patients/notes/timeline").json()["patient_id"] == "notes"


def test_a_timeline_is_also_given_as_fhir(client):
    answer = client.get("/patients/p/timeline", params={"format": "fhir"})
    assert answer.headers["content-type"] == "application/fhir+json"
    assert "Condition" in {entry["resource"]["resourceType"] for entry in answer.json()["entry"]}


def test_errors_are_json_that_names_the_cause(client):
    expected = {
        "/patients/nobody/timeline": (404, "not_found", "no note of that patient"),
        "/patients/p/entries/gone": (404, "not_found", "no such entry"),
        "/nowhere": (404, "not_found", "no such route"),
        "/annotate": (405, "method_not_allowed", "Method"),
        "/patients?limit=0": (422, "invalid", "limit"),
        "/patients/p/timeline?since=March": (422, "invalid", "since must be"),
        "/patients/p/timeline?since=2025&until=2024": (422, "invalid", "until is before since"),
        "/search": (422, "invalid", "concept is missing"),
        "/search?concept=zorblax": (422, "invalid", "no such concept"),
    }
    for route, (status, code, cause) in expected.items():
        answer = client.get(route)
        assert (answer.status_code, answer.json()["error"]) == (status, code), route
        assert cause in answer.json()["detail"], route
