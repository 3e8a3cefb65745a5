"""TLS and SASL/SCRAM, on a real broker of their own."""

import subprocess
from contextlib import closing

import pytest

from chartline.records.errors import OutageError
from chartline.records.note import note_from_mapping
from chartline.streaming.publisher import NotePublisher
from chartline.streaming.settings import StreamSettings
from chartline.streaming.steps import AnnotationStep
from deploy.local.kafka import Kafka
from deploy.local.process import LOOPBACK, free_port
from tests.servers.fixtures import started
from tests.streaming.support import Stream, note

pytestmark = pytest.mark.kafka


@pytest.fixture(scope="module")
def secured():
    kafka, address = Kafka(), f"{LOOPBACK}:{free_port()}"
    key, certificate, both = (kafka.folder / name for name in ("key.pem", "certificate.pem", "both.pem"))
    request = f"req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=broker -addext subjectAltName=IP:{LOOPBACK}"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    both.write_text(key.read_text() + certificate.read_text())
    kafka.format_arguments += ["--add-scram", "SCRAM-SHA-512=[name=chartline,password=right]"]
    kafka.properties |= {
        "listeners": f"{kafka.properties['listeners']},SASL_SSL://{address}",
        "sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
            "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(both),
    }
    security = {"kafka_security_protocol": "SASL_SSL", "kafka_ca_file": certificate, "kafka_username": "chartline"}
    for _ in started(kafka):
        yield kafka, {"brokers": address, "kafka_password": "right", **security}


@pytest.fixture
def stream(secured):
    with closing(Stream(secured[0].address)) as opened:
        yield opened


def test_a_note_passes_over_tls_with_a_password(stream, secured, runner, resources):
    settings = StreamSettings(topic_prefix=stream.names.prefix, **secured[1])
    with NotePublisher(settings) as publisher:
        publisher.publish(note_from_mapping(note("a")))
    with stream.worker(AnnotationStep("segmentation", resources, None), settings, runner=runner):
        stream.drain("segmentation")
    assert [document.note.note_id for document in stream.outputs("segmentation")] == ["a"]


def test_a_wrong_password_stops_the_worker_and_says_so(stream, secured, resources):
    settings = StreamSettings(**secured[1] | {"kafka_password": "hunter2"})
    with stream.worker(AnnotationStep("segmentation", resources, None), settings) as worker:
        complaint = worker.take_error()
    assert "CHARTLINE_KAFKA_PASSWORD" in complaint
    assert "hunter2" not in complaint


def test_a_certificate_that_is_not_trusted_is_named(secured):
    with (
        NotePublisher(StreamSettings(**secured[1] | {"kafka_ca_file": None})) as publisher,
        pytest.raises(OutageError, match="certificate verify failed"),
    ):
        publisher.publish(note_from_mapping(note("a")))
