import json
import re
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import closing, contextmanager

import httpx
import pytest
from typer.testing import CliRunner

from chartline.cli.main import app
from chartline.records.errors import ChartlineError
from chartline.streaming.codec import decode_feed
from tests.streaming.support import Stream
from tests.web.support import TOKEN

NOTE = {"patient_id": "new", "note_id": "1", "created_at": "2024-06-15", "text": "The patient has a fever."}


@contextmanager
def running(*flags, verify=False):
    """The command prints one line, whatever it is asked, and Ctrl+C ends it well."""
    command = [sys.executable, "-m", "chartline", "serve", "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address, token = re.search(
                r"(https?://127\.0\.0\.1:\d+)/(?:#token=(\w+))?", server.stderr.readline()
            ).groups()
            with httpx.Client(base_url=address, verify=verify, timeout=120, trust_env=False) as client:
                client.headers.update({"Authorization": f"Bearer {token}"} if token else {})
                yield client
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.stderr.read(), server.wait()) == ("", 0)


def test_serve_answers_over_tls_logs_the_user_and_stops_cleanly(url, tmp_path):
    certificate, key, tokens = (tmp_path / name for name in ("certificate.pem", "key.pem", "tokens"))
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tokens.write_text(f"ana {TOKEN}\n")
    flags = ["--db", url, "--token-file", tokens, "--tls-certificate", certificate, "--tls-key", key]
    with running(*flags, verify=ssl.create_default_context(cafile=certificate)) as client:
        assert (client.base_url.scheme, client.post("/notes", json=NOTE).status_code) == ("https", 401)
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        client.post("/notes", json=NOTE).raise_for_status()
        assert "fever" in client.get("/patients/new/timeline").text
    lines = CliRunner().invoke(app, ["access-log", "new", "--db", url]).stdout.splitlines()
    assert [(r["user_name"], r["action"]) for r in map(json.loads, lines)] == [
        ("ana", "read timeline"),
        ("ana", "send note"),
    ]


def test_on_loopback_only_the_printed_token_gets_in(url):
    with running("--db", url) as client:
        assert client.get("/patients/p/timeline").status_code == 200
        del client.headers["Authorization"]
        assert client.get("/patients/p/timeline").status_code == 401


def test_serve_names_what_stops_it_from_starting(url):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for flags, cause in (
            (["--port", str(taken.getsockname()[1])], "cannot listen"),
            (["--port", "0", "--host", "0.0.0.0"], "set CHARTLINE_TOKEN"),
            (["--port", "0", "--tls-certificate", "absent.pem"], "PEM"),
        ):
            with pytest.raises(ChartlineError, match=cause):
                CliRunner().invoke(app, ["serve", "--db", url, *flags], catch_exceptions=False)


@pytest.mark.kafka
def test_with_brokers_a_posted_note_goes_to_kafka_and_not_to_sql(url, kafka_server):
    kafka_server.start()
    with closing(Stream(kafka_server.address)) as stream:
        with running("--db", url, "--brokers", kafka_server.address, "--topic-prefix", stream.names.prefix) as client:
            assert client.post("/notes", json=NOTE).status_code == 202
            assert client.get("/patients/new/timeline").status_code == 404
        assert [decode_feed(message)[0].text for message in stream.messages(stream.names.notes)] == [NOTE["text"]]
