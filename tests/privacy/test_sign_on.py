"""Single sign-on with a real Keycloak. A small issuer of our own signs the tokens that no real one would."""

import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from joserfc import jwt
from joserfc.jwk import ECKey, OctKey
from playwright.sync_api import expect

from chartline.store import AccessLog, open_store
from chartline.vocabulary import load_vocabulary
from chartline.web.provider import Provider, Registration
from chartline.web.sign_on import SignOn
from chartline.web.users import Rights, Role
from tests.cli.running import run
from tests.privacy.realm import PASSWORD, SECRET
from tests.web.support import record, serving
from tests.web.test_command import running
from tests.web.test_roles import bearer

GROUPS = {"oncology": Rights(roles=frozenset([Role.READER]))}


@pytest.fixture
def store(tmp_path):
    with open_store(f"sqlite:///{tmp_path}/db", load_vocabulary()) as opened:
        opened.save(record())
        yield opened


def signing_on(store, issuer, **options):
    provider = Provider(Registration(issuer=issuer, client_id="chartline", client_secret=SECRET, audience="chartline"))
    return serving(store, sign_on=SignOn(provider, GROUPS, **{"recheck_seconds": 0} | options))


def ask(keycloak, endpoint, client="chartline", **form):
    url = f"{keycloak.address}/protocol/openid-connect/{endpoint}"
    return httpx.post(url, data=form, auth=(client, SECRET), timeout=120, trust_env=False).raise_for_status()


def access_token(keycloak, user, client="chartline"):
    return ask(keycloak, "token", client, grant_type="password", username=user, password=PASSWORD).json()[
        "access_token"
    ]


def test_a_providers_token_gives_its_groups_roles_until_it_is_withdrawn(store, keycloak):
    own, no_group, foreign = (access_token(keycloak, *each) for each in (["ana"], ["bo"], ["ana", "payroll"]))
    with signing_on(store, keycloak.address) as client:
        assert client.get("/patients/p/timeline", headers=bearer(own)).status_code == 200
        assert AccessLog(store).latest(1)[0].user_name == "ana"
        assert client.post("/notes", json={}, headers=bearer(own)).status_code == 403
        assert client.get("/patients", headers=bearer(no_group)).status_code == 403
        ask(keycloak, "revoke", token=own)
        for token, cause in ((own, "withdrawn"), (foreign, "another application"), ("opaque", "does not know")):
            answer = client.get("/patients", headers=bearer(token))
            assert (answer.status_code, cause in answer.json()["detail"]) == (401, True), answer.text


def test_serve_takes_its_sign_on_from_its_options(store, keycloak, tmp_path):
    (tmp_path / "groups").write_text("oncology reviewer\n")
    flags = ["--db", store.name, "--oidc-issuer", keycloak.address, "--oidc-client-secret", SECRET]
    assert "--group-file" in run("serve", *flags, status=1).err
    with running(*flags, "--group-file", tmp_path / "groups") as client:
        assert client.get("/me", headers=bearer(access_token(keycloak, "ana"))).json()["roles"] == ["reviewer"]


def test_the_viewer_signs_in_by_the_code_flow_and_signing_out_ends_the_session(store, keycloak, page):
    with signing_on(store, keycloak.address) as client:
        page.goto(f"{client.base_url}#patient=p")
        page.get_by_role("button", name="hospital account").click()
        page.get_by_label("Username").fill("ana")
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_role("button", name="Sign In").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Patient p")
        assert page.url == f"{client.base_url}#patient=p"
        session = bearer(page.evaluate("sessionStorage['chartline.token']"))
        assert client.get("/me", headers=session).json()["name"] == "ana"
        assert "sign in" in [each.action for each in AccessLog(store).latest(9, user_name="ana")]

        started = client.post("/sign-in/start", json={"redirect_uri": str(client.base_url)}).json()
        assert client.get("/me", headers=bearer(started["attempt"])).status_code == 401
        forged = {"attempt": started["attempt"], "code": "a-code", "state": "another"}
        assert client.post("/sign-in/finish", json=forged).status_code == 401

        page.get_by_role("button", name="Sign out").click()
        page.get_by_role("button", name="Logout").click()
        expect(page.get_by_text("You are logged out").first).to_be_visible()
        assert client.get("/me", headers=session).status_code == 401


@pytest.fixture
def issuer():
    """Its address, and the list of the keys that it publishes. It answers no question about a token."""
    keys = [ECKey.generate_key("P-256", {"kid": "first"})]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            published = [key.as_dict(private=False) for key in keys]
            self.wfile.write(json.dumps({"issuer": address, "jwks_uri": f"{address}/keys", "keys": published}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield address, keys
        server.shutdown()


def test_expired_foreign_and_unsigned_tokens_are_refused(store, issuer, monkeypatch):
    address, keys = issuer
    claims = {"iss": address, "aud": "chartline", "sub": "ana", "exp": int(time.time()) + 600}

    def signed(key=keys[0], alg="ES256", **changes):
        given = {name: value for name, value in (claims | {"a": {"b": ["oncology"]}} | changes).items() if value}
        return jwt.encode({"alg": alg, "kid": key.kid}, given, key)

    with signing_on(store, address, groups_claim="a.b") as client:

        def answer(token):
            given = client.get("/patients", headers=bearer(token))
            return given.json()["detail"] if given.status_code == 401 else given.status_code

        assert answer(signed()) == 200
        assert "expired" in answer(signed(exp=int(time.time()) - 600))
        assert "another issuer" in answer(signed(iss="https://other.example"))
        assert "another application" in answer(signed(aud="payroll"))
        for token in (
            signed(exp=None),
            signed(aud=None),
            signed(ECKey.generate_key("P-256", {"kid": "first"})),
            signed(OctKey.import_key(SECRET * 2, {"kid": "first"}), "HS256"),
            f"eyJhbGciOiJub25lIn0.{signed().split('.')[1]}.",
            *("a.b.c", "..", "opaque", "session.a.b.c.d.e"),
        ):
            assert "refused" in answer(token)

        monkeypatch.setattr("chartline.web.provider._UNKNOWN_KEY_SECONDS", 0)
        old, keys[:] = signed(), [ECKey.generate_key("P-256", {"kid": "second"})]
        assert answer(signed(keys[0])) == 200
        assert "refused" in answer(old)


def test_while_the_provider_is_away_nobody_gets_in(store):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with signing_on(store, f"http://127.0.0.1:{unheard.getsockname()[1]}") as client:
            assert client.get("/patients", headers=bearer("a.b.c")).status_code == 503
