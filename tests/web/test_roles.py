import re
from ipaddress import ip_network

import pytest
from playwright.sync_api import expect

from chartline.app.serving import web_backend
from chartline.records.errors import InputError
from chartline.store import AccessLog
from chartline.web.access import Access
from chartline.web.app import create_app
from chartline.web.guard import PUBLIC
from chartline.web.users import ALL_ROLES, Rights, Role, User, read_groups, read_tokens
from tests.web.support import SECRET, TOKEN, entry_of, on_both_databases, served, serving
from tests.web.test_access import all_reads, operations
from tests.web.test_viewer import mark, panel

NOTE = {"patient_id": "p", "note_id": "new", "created_at": "2024-06-15", "text": "Cough."}
ALIAS = {"kind": "alias", "patient_id": "q", "same_as": "p"}
# A route that is not here is for readers and reviewers if it is a GET, and otherwise for reviewers.
ROLES = {
    ("get", "/me"): {"reader", "reviewer", "feed", "admin"},
    ("get", "/access-log"): {"admin"},
    ("post", "/annotate"): {"reader", "reviewer", "feed"},
    ("post", "/cohort"): {"reader", "reviewer"},
    ("post", "/cohort.csv"): {"reader", "reviewer"},
    ("post", "/patients/{patient_id}/selection"): {"reader", "reviewer"},
    ("post", "/notes"): {"feed"},
    ("post", "/decisions"): {"reviewer", "admin"},
    ("post", "/decisions/undo"): {"reviewer", "admin"},
}


def tokens(**rights):
    """Each role's name is the token of a user who has only that role."""
    return {role: User(f"a {role}", True, Rights(roles=frozenset([role]), **rights)) for role in Role}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_every_route_lets_its_roles_in_and_no_other(store):
    with serving(store, tokens=tokens() | {"none": User("nobody", True, Rights())}) as client:
        for method, route in (each for each in operations(client) if each[1] not in PUBLIC):
            path = re.sub("{.*?}", "p", route)
            answers = {name: client.request(method, path, json={}, headers=bearer(name)) for name in (*Role, "none")}
            expected = ROLES.get((method, route), {"reader", "reviewer"} if method == "get" else {"reviewer"})
            assert {name for name, answer in answers.items() if answer.status_code != 403} == expected, route


def test_a_route_that_names_no_role_is_refused_to_all(store):
    access = Access()
    app = create_app(web_backend(store, None), access)
    app.get("/forgotten")(lambda: "a note")
    with served(app, access) as client:
        assert client.get("/forgotten").status_code == 403


def test_each_role_does_its_own_work_and_refusals_are_logged(store, resources):
    with serving(store, lambda: resources, tokens=tokens()) as client:

        def post(role, route, body):
            return client.post(route, json=body, headers=bearer(role))

        confirm = {"kind": "confirm", "patient_id": "p", "note_id": "first", "begin": 8, "end": 20}
        assert post("feed", "/notes", NOTE).status_code == 200
        for body, own, other in ((confirm, "reviewer", "admin"), (ALIAS, "admin", "reviewer")):
            assert post(other, "/decisions", body).status_code == 403
            ids = {"ids": [post(own, "/decisions", body).json()[0]["id"]]}
            assert post(other, "/decisions/undo", ids).status_code == 403
            assert store.decisions()[-1].state == "active"
            assert post(own, "/decisions/undo", ids).json()[0]["state"] == "undone"
        client.get("/patients/p/notes/first", headers=bearer("feed"))
        client.get("/patients/p/notes/secret", headers=bearer("reader"))
        logged = client.get("/access-log", params={"patient_id": "p", "limit": 2}, headers=bearer("admin")).json()
    assert [(each["user_name"], each["action"], each["note_id"]) for each in logged["items"]] == [
        ("a reader", "refused restricted note", "secret"),
        ("a feed", "refused note", "first"),
    ]


@pytest.mark.parametrize("server_allows", [False, True])
def test_restricted_notes_follow_the_users_own_right(store, server_allows):
    users = {
        "with": User("a", True, Rights(roles=frozenset([Role.READER]), restricted=True)),
        "without": User("b", True, Rights(roles=frozenset([Role.READER]))),
        "released": User("c", True, ALL_ROLES),
    }
    with serving(store.seen_with(server_allows, None), tokens=users) as client:
        for token, sees in (("with", True), ("without", False), ("released", server_allows)):
            client.headers.update(bearer(token))
            telling = {route for route, answer in all_reads(client) if SECRET in answer.text}
            assert len(telling) >= 5 if sees else not telling, token


@on_both_databases
def test_a_list_of_patients_holds_for_every_route(store):
    store.alias("q-old", "q", "ana")
    listed = frozenset(["q-old", *(f"absent-{number}" for number in range(70_000))])
    users = {"all": User("a", True), "some": User("b", True, Rights(roles=frozenset(Role), patients=listed))}
    with serving(store, tokens=users) as client:
        client.headers.update(bearer("all"))
        confirm = {"kind": "confirm", "patient_id": "p", "entry_id": entry_of(client, "colonoscopy")["id"]}
        number = client.post("/decisions", json=confirm).json()[0]["id"]
        client.headers.update(bearer("some"))
        for route in (route for method, route in operations(client) if method == "get"):
            for patient in ("p", "never-stored"):
                answer = client.get(
                    re.sub("{.*?}", "first", route.replace("{patient_id}", patient)), params={"concept": "hypertension"}
                )
                assert answer.status_code == 403 or "{patient_id}" not in route, route
                assert not re.search(r'"patient_id": ?"(p|breast)"', answer.text), route
        page = client.get("/patients").json()
        assert ([each["patient_id"] for each in page["items"]], page["total"]) == (["q"], 1)
        assert len(client.get("/search", params={"concept": "chemotherapy"}).json()["items"]) == 1
        assert client.get("/patients/q/timeline", params={"format": "csv"}).status_code == 200
        for route, body in (
            ("/decisions", confirm),
            ("/decisions", ALIAS),
            ("/decisions/undo", {"ids": [number]}),
            ("/notes", NOTE),
            ("/notes", NOTE | {"patient_id": "q", "moved_from": "p"}),
        ):
            assert client.post(route, json=body).status_code == 403, body
            assert [(each.action[:7], each.patient_id) for each in AccessLog(store).latest(1)] == [("refused", "p")]
        for route in ("/decisions", "/access-log"):
            assert client.get(route, params={"patient_id": "p"}).status_code == 403


def test_a_trusted_proxys_groups_give_roles(store, tmp_path):
    (tmp_path / "trial.txt").write_text("\ufeffq\r\n\r\n")
    (tmp_path / "groups").write_text("Médecins du site reader\ntrial reviewer patients=trial.txt\npsy restricted\n")
    with serving(store, trusted_proxies=[ip_network("127.0.0.1")], groups=read_groups(tmp_path / "groups")) as client:

        def me(*groups):
            headers = [("X-Forwarded-User", "ana"), *(("X-Forwarded-Groups", each.encode()) for each in groups)]
            answer = client.get("/me", headers=headers).json()
            return answer.get("error") or (answer["roles"], answer["restricted"], answer["patients"])

        assert me("staff, Médecins du site,psy") == (["reader"], True, None)
        assert me("Médecins du site,trial") == (["reader", "reviewer"], False, 1)
        assert me() == me("staff") == me("admin") == me("trial", "psy") == "forbidden"


def test_a_token_line_gives_its_roles_and_a_mistyped_one_is_refused(tmp_path):
    file, reading = tmp_path / "tokens", frozenset([Role.READER, Role.FEED])
    (tmp_path / "ids").write_text("p\n")
    for rest, rights in (
        ("", ALL_ROLES),
        ("reader,feed", Rights(roles=reading)),
        ("Reader, feed restricted patients=ids", Rights(roles=reading, restricted=True, patients=frozenset("p"))),
    ):
        file.write_text(f"Ana Lee {TOKEN} {rest}")
        assert read_tokens(None, file) == {TOKEN: User("Ana Lee", True, rights)}
    for rest in ("raeder", "reader,fede", "read-only", "restricted", "reader patients=absent", "reader patient=ids"):
        file.write_text(f"ana {TOKEN} {rest}")
        with pytest.raises(InputError) as refusal:
            read_tokens(None, file)
        assert TOKEN not in str(refusal.value)


def test_the_viewer_signs_in_from_a_link_and_offers_only_what_the_role_can_do(page, store):
    store.alias("p-old", "p", "ana")
    with serving(store, tokens=tokens()) as client:
        for role, buttons in (("reviewer", 1), ("reader", 0)):
            page.goto(f"{client.base_url}#token={role}&patient=p")
            expect(page.locator("#bar")).to_contain_text(f"a {role}")
            assert "token" not in page.url
            page.get_by_role("button", name="Decisions").click()
            expect(panel(page).locator(".acts")).to_contain_text("p-old")
            expect(page.get_by_role("button", name="Undo")).to_have_count(0)
            mark(page, "Colonoscopy").click()
            expect(panel(page).locator(".evidence mark").first).to_be_visible()
            expect(page.get_by_role("button", name="Confirm")).to_have_count(buttons)
        page.goto(f"{client.base_url}#token=feed&patient=p")
        expect(page.get_by_role("heading")).to_have_text("This page is not for your role")
        expect(page.get_by_role("link")).to_have_text(["Try a note"])
