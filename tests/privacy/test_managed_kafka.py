"""Sign-in by OAuth and by Kerberos, and a schema registry, each with the real servers."""

import io
import json
import os
import shutil
import subprocess
from contextlib import closing

import httpx
import pytest
from fastavro import schemaless_writer

from chartline.records.errors import ChartlineError, InputError
from chartline.records.note import note_from_mapping
from chartline.streaming.codec import decode_feed
from chartline.streaming.publisher import NotePublisher
from chartline.streaming.registry import Registry
from chartline.streaming.settings import StreamSettings
from chartline.streaming.steps import AnnotationStep
from deploy.local.java_servers import SchemaRegistry
from deploy.local.kafka import Kafka
from deploy.local.process import LOOPBACK, end, free_port, spawn
from tests.privacy.realm import SECRET
from tests.servers.fixtures import started
from tests.streaming.conftest import runner  # noqa: F401
from tests.streaming.support import Stream, incoming, note

pytestmark = pytest.mark.kafka

OAUTH = "org.apache.kafka.common.security.oauthbearer"


def signing_in(mechanism, host, properties):
    """A broker with a second listener for this mechanism, and a client's settings."""
    kafka, port = Kafka(), free_port()
    own = f"listener.name.sasl_plaintext.{mechanism.lower()}."
    kafka.properties |= {
        "advertised.listeners": f"PLAINTEXT://{kafka.address},SASL_PLAINTEXT://{host}:{port}",
        "listeners": f"{kafka.properties['listeners']},SASL_PLAINTEXT://{LOOPBACK}:{port}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT",
        "sasl.enabled.mechanisms": mechanism,
        **{name.replace("*.", own): value for name, value in properties.items()},
    }
    protocol = {"kafka_security_protocol": "SASL_PLAINTEXT", "kafka_sasl_mechanism": mechanism}
    return kafka, {"brokers": f"{host}:{port}", **protocol}


def check_that_a_note_passes(kafka, given, resources, **options):
    with closing(Stream(kafka.address)) as stream:
        settings = StreamSettings(topic_prefix=stream.names.prefix, **given)
        with NotePublisher(settings) as publisher:
            publisher.publish(note_from_mapping(note("a")))
        with stream.worker(AnnotationStep("segmentation", resources, None), settings, **options):
            stream.drain("segmentation")
        assert [document.note.note_id for document in stream.outputs("segmentation")] == ["a"]


@pytest.fixture(scope="module")
def with_oauth(keycloak):
    keys = f"{keycloak.address}/protocol/openid-connect/certs"
    properties = {
        "*.sasl.jaas.config": f"{OAUTH}.OAuthBearerLoginModule required;",
        "*.sasl.server.callback.handler.class": f"{OAUTH}.OAuthBearerValidatorCallbackHandler",
        "sasl.oauthbearer.jwks.endpoint.url": keys,
        "sasl.oauthbearer.expected.audience": "kafka",
        # With its default validator, this release of the broker takes a token for any audience.
        "sasl.oauthbearer.jwt.validator.class": f"{OAUTH}.BrokerJwtValidator",
    }
    kafka, settings = signing_in("OAUTHBEARER", LOOPBACK, properties)
    kafka.java_options.append(f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={keys}")
    client = {"kafka_oauth_token_url": keys.replace("certs", "token"), "kafka_username": "worker"}
    for _ in started(kafka):
        yield kafka, settings | client | {"kafka_password": SECRET}


def test_a_note_passes_with_a_providers_token(with_oauth, resources, runner):  # noqa: F811
    check_that_a_note_passes(*with_oauth, resources, runner=runner)


@pytest.mark.parametrize("wrong", [{"kafka_password": "hunter2"}, {"kafka_username": "payroll"}])
def test_a_wrong_secret_or_audience_is_named(with_oauth, wrong):
    with (
        pytest.raises(ChartlineError, match="CHARTLINE_KAFKA_PASSWORD") as refusal,
        NotePublisher(StreamSettings(**with_oauth[1] | wrong)) as publisher,
    ):
        publisher.publish(note_from_mapping(note("a")))
    assert "hunter2" not in str(refusal.value)


@pytest.fixture
def kdc(tmp_path, monkeypatch):
    """A Kerberos realm on loopback. Gives the folder of its keytabs."""
    pytest.importorskip("gssapi", reason="Kerberos needs `pip install gssapi`")
    if not shutil.which("krb5kdc") or not shutil.which("kadmin.local"):
        pytest.skip("MIT Kerberos's krb5kdc and kadmin.local are not installed")
    address = f"{LOOPBACK}:{free_port()}"
    (tmp_path / "krb5.conf").write_text(
        "[libdefaults]\ndefault_realm = TEST\ndns_lookup_kdc = false\ndns_canonicalize_hostname = false\n"
        f'qualify_shortname = ""\n[realms]\nTEST = {{\nkdc = {address}\nkdc_listen = {address}\n'
        f"kdc_tcp_listen = {address}\ndatabase_name = {tmp_path}/db\nkey_stash_file = {tmp_path}/stash\n}}\n"
    )
    for name, file in (("KRB5_CONFIG", "krb5.conf"), ("KRB5_KDC_PROFILE", "krb5.conf"), ("KRB5CCNAME", "tickets")):
        monkeypatch.setenv(name, str(tmp_path / file))
    subprocess.run(["kdb5_util", "create", "-s", "-P", "master"], check=True, capture_output=True)
    for principal in ("kafka/localhost", "chartline"):
        for query in (f"addprinc -randkey {principal}", f"ktadd -k {tmp_path}/{principal[:5]}.keytab {principal}"):
            subprocess.run(["kadmin.local", "-q", query], check=True, capture_output=True)
    process = spawn(["krb5kdc", "-n"], tmp_path / "kdc.log", env=dict(os.environ))
    yield tmp_path
    end(process)


def test_a_note_passes_with_a_kerberos_keytab(kdc, resources, monkeypatch):
    login = (
        f'useKeyTab=true storeKey=true isInitiator=false keyTab="{kdc}/kafka.keytab" principal="kafka/localhost@TEST"'
    )
    properties = {
        "*.sasl.jaas.config": f"com.sun.security.auth.module.Krb5LoginModule required {login};",
        "sasl.kerberos.service.name": "kafka",
    }
    kafka, settings = signing_in("GSSAPI", "localhost", properties)
    kafka.java_options.append(f"-Djava.security.krb5.conf={kdc}/krb5.conf")
    with pytest.raises(InputError, match="no Kerberos ticket"):
        StreamSettings(**settings).connection()
    monkeypatch.setenv("KRB5_CLIENT_KTNAME", f"{kdc}/chart.keytab")
    for _ in started(kafka):
        check_that_a_note_passes(kafka, settings, resources)


def test_a_feeds_schema_is_read_from_a_real_registry():
    fields = [{"name": name, "type": "string"} for name in note("a")]
    schema, body = {"type": "record", "name": "Report", "fields": fields}, io.BytesIO()
    schemaless_writer(body, schema, note("a"))
    for server in started(SchemaRegistry()):
        with httpx.Client(base_url=server.address, timeout=120, trust_env=False) as client:
            number = client.post("/subjects/reports-value/versions", json={"schema": json.dumps(schema)}).json()["id"]
        for message in (
            incoming(number.to_bytes(5) + body.getvalue()),
            incoming(body.getvalue(), {"apicurio.value.contentId": number.to_bytes(8)}),
            incoming(body.getvalue(), {"apicurio.value.globalId": number.to_bytes(8)}),
        ):
            assert decode_feed(message, Registry(server.address))[0].text == note("a")["text"]
        with pytest.raises(InputError, match="unknown schema"):
            decode_feed(incoming((number + 7).to_bytes(5) + body.getvalue()), Registry(server.address))
