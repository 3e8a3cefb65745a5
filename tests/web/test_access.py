import re
from dataclasses import replace
from ipaddress import ip_network

import pytest

from chartline.records.errors import InputError
from chartline.store import AccessLog, open_store
from chartline.vocabulary import load_vocabulary
from chartline.web.access import Access, read_hosts, read_proxies
from chartline.web.guard import PUBLIC
from chartline.web.server import listen
from chartline.web.users import TOKEN_USER, User, read_tokens
from tests.store.support import dump
from tests.web.support import SECRET, TOKEN, entry_of, on_both_databases, record, serving

BEARER = {"Authorization": f"Bearer {TOKEN}"}
ALIAS = {"kind": "alias", "patient_id": "p", "same_as": "q", "author": "someone else"}


def operations(client):
    paths = client.get("/openapi.json").json()["paths"]
    return [(method, route) for route, methods in paths.items() for method in methods]


def all_reads(client):
    """The answers of every route that reads, for each of p's notes and entries, in every format."""
    entries = client.get("/patients/p/timeline", params={"all": True}).json()["entries"]
    ids = {"note_id": ["first", "second", "secret"], "entry_id": [entry["id"] for entry in entries]}
    for route in (route.replace("{patient_id}", "p") for method, route in operations(client) if method == "get"):
        name = next((name for name in ids if name in route), "")
        options = {
            "/search": [{"concept": concept} for concept in ("syphilis", "hypertension")],
            "/patients/p/timeline": [{"format": kind} for kind in ("json", "csv", "fhir", "html")],
        }
        for value in ids.get(name, [""]):
            for more in options.get(route, [{}]):
                yield route, client.get(route.replace(f"{{{name}}}", value), params={"all": True, **more})


def test_with_a_token_every_route_but_the_probes_refuses_a_request_without_it(store):
    before = dump(store)
    with serving(store, tokens={TOKEN: TOKEN_USER}) as client:
        private = [(method, route) for method, route in operations(client) if route not in PUBLIC]
        assert len(private) >= 14
        wrong = (
            {},
            {"Authorization": "Bearer wrong"},
            {"Authorization": f"Basic {TOKEN}"},
            {"X-Forwarded-User": "ana"},
        )
        for method, route in private:
            for headers in wrong:
                answer = client.request(method, re.sub("{.*?}", "p", route), json=ALIAS, headers=headers)
                assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer"), route
        assert dump(store) | {"access_log": [], "settings": []} == before | {"settings": []}
        assert {record.action for record in AccessLog(store).latest(100)} == {"refused sign-in"}
        assert {client.get(route).status_code for route in ("/", "/static/main.js", "/healthz", "/readyz")} == {200}
        for route in ("/static/..%2Fapp.py", "/static/%2E%2E/patients/p/timeline"):
            assert client.get(route).status_code == 404
        answer = client.get("/patients/p/timeline", headers=BEARER)
        assert (answer.status_code, answer.headers["cache-control"]) == (200, "no-store")


@pytest.mark.parametrize("stored_with_them", [False, True])
def test_no_route_gives_a_restricted_note_unless_the_server_allows_it(url, store, stored_with_them):
    with open_store(url, load_vocabulary(), allow_restricted=True) as allowing, serving(allowing) as client:
        if stored_with_them:
            allowing.rebuild("p")
            decision = {"kind": "confirm", "patient_id": "p", "entry_id": entry_of(client, "hypertension")["id"]}
            client.post("/decisions", json=decision).raise_for_status()
        telling = {route for route, answer in all_reads(client) if SECRET in answer.text}
        assert len(telling) >= 5
    with serving(store) as client:
        assert [route for route, answer in all_reads(client) if SECRET in answer.text] == []
        assert client.get("/patients/p/notes/secret").status_code == 404
        span = {"kind": "confirm", "patient_id": "p", "note_id": "secret", "begin": 0, "end": 20}
        assert client.post("/decisions", json=span).status_code == 422
        assert SECRET not in client.post("/decisions/undo", json={"ids": [3]}).text


def test_a_patient_with_only_restricted_notes_is_not_listed(client, store):
    secret = next(document for document in record() if document.note.note_id == "secret")
    store.save([replace(secret, note=replace(secret.note, patient_id="hidden"))])
    assert client.get("/patients", params={"q": "hidden"}).json()["items"] == []


def test_a_name_counts_only_from_a_trusted_proxy_and_then_signs_decisions(store):
    named = {"X-Forwarded-User": "Zoé".encode()}
    with serving(store, trusted_proxies=[ip_network("127.0.0.1")]) as client:
        assert client.post("/decisions", json=ALIAS, headers=named).json()[0]["author"] == "Zoé"
        assert client.get("/patients").status_code == 401
        assert client.get("/patients", headers=[("X-Forwarded-User", name) for name in "ab"]).status_code == 401
    with serving(store, trusted_proxies=[ip_network("192.0.2.0/24")]) as client:
        assert client.get("/patients", headers=named | {"X-Forwarded-For": "192.0.2.1"}).status_code == 401


def test_only_its_own_names_are_answered(store):
    with serving(store, hosts=["charts.example.org"]) as client:

        def status(host, route="/patients"):
            return client.get(route, headers={"Host": host}).status_code

        assert {status(host) for host in ("localhost:1", "[::1]:80", "Charts.Example.org:443")} == {200}
        assert {status(host) for host in ("other.example", "localhost.other.example", "localhost@other.example")} == {
            400
        }
        assert (status("other.example", "/"), status("other.example", "/healthz")) == (400, 200)


def test_a_page_of_another_site_cannot_write(client, store):
    foreign = [{"Origin": origin} for origin in ("https://other.example", "null", "http://127.0.0.1:1")]
    for headers in (*foreign, {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}):
        assert client.post("/decisions", json=ALIAS, headers=headers).status_code == 403, headers
    assert store.decisions() == []
    assert (
        client.post("/decisions", json=ALIAS, headers={"Origin": str(client.base_url).rstrip("/")}).status_code == 201
    )


def test_a_large_body_is_refused_whether_or_not_it_declares_its_length(store):
    with serving(store, max_body_bytes=1000) as client:
        for route in ("/notes", "/annotate", "/decisions"):
            for content in (b" " * 1001, iter([b" " * 600] * 2)):
                answer = client.post(route, content=content, headers={"Content-Type": "application/json"})
                assert (answer.status_code, answer.json()["error"]) == (413, "too_large"), route


@on_both_databases
def test_every_read_and_change_is_logged_by_name_without_text(store):
    log = AccessLog(store)
    with serving(store, tokens={TOKEN: User("Ana Lee", personal=True)}) as client:
        client.headers.update(BEARER)
        decision = {"kind": "confirm", "patient_id": "p", "entry_id": entry_of(client, "colonoscopy")["id"]}
        client.post("/decisions", json=decision | {"author": "someone else"})
        assert store.decisions()[0].author == "Ana Lee"
        (last,) = log.latest(1)
        assert (last.user_name, last.address, last.action, last.note_id) == ("Ana Lee", "127.0.0.1", "confirm", "first")
        for route, answer in all_reads(client):
            (newest,) = log.latest(1, "p")
            if re.search(r'"patient_id": ?"p"|^p,|"value": "p"', answer.text, re.MULTILINE):
                assert newest.id > last.id, route
            last = newest
    written = " ".join(dump(store)["access_log"]).lower()
    assert "read note" in written
    assert not any(word in written for word in ("colonoscopy", "hypertension", TOKEN))
    assert log.latest(5, user_name="nobody") == []


def test_an_erased_patients_id_does_not_return_to_the_log(client, store, resources):
    client.get("/patients/q/timeline")
    store.erase("q")
    client.post("/notes", json={"patient_id": "q", "note_id": "1", "created_at": "2024-06-15", "text": "Cough."})
    records = AccessLog(store).latest(5, "q")
    assert [(record.action, record.patient_id, record.note_id) for record in records] == [
        ("send note", None, None),
        ("read timeline", None, None),
    ]


def test_beyond_loopback_it_does_not_listen_unprotected():
    for host in ("0.0.0.0", ""):
        with pytest.raises(InputError, match="not a loopback address"):
            listen(host, 0, Access())


def test_settings_that_would_let_anyone_in_are_refused(tmp_path):
    file = tmp_path / "tokens"
    file.write_text(f"# staff\nAna Lee {TOKEN}\n")
    assert read_tokens("shared", file) == {"shared": TOKEN_USER, TOKEN: User("Ana Lee", personal=True)}
    for content, cause in (("", "no token"), (TOKEN, "line 1"), (f"a {TOKEN}\nb {TOKEN}", "another user's")):
        file.write_text(content)
        with pytest.raises(InputError, match=cause) as refusal:
            read_tokens(None, file)
        assert TOKEN not in str(refusal.value)
    for read, given in ((read_proxies, ["0.0.0.0/0"]), (read_proxies, ["proxy"]), (read_hosts, ["*"])):
        with pytest.raises(InputError):
            read(given)
    with pytest.raises(InputError, match="not empty"):
        read_tokens(" ", None)
