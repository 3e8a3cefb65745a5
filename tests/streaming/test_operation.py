"""Topics, publishing, settings and the rarer faults, on a real broker."""

import json
import re
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest
from kafka.admin import ConfigResource
from typer.testing import CliRunner

from chartline.cli.main import app
from chartline.records.document import Document
from chartline.records.errors import ChartlineError, InputError, OutageError
from chartline.records.mentions import Event, Span
from chartline.records.note import note_from_mapping
from chartline.streaming.codec import decode_feed, encode
from chartline.streaming.metrics import Metrics
from chartline.streaming.publisher import NotePublisher
from chartline.streaming.sender import Sender
from chartline.streaming.settings import StreamSettings, load_settings
from chartline.streaming.steps import AnnotationStep
from chartline.streaming.survey import Survey
from chartline.streaming.topics import create_topics
from deploy.local.kafka import Kafka
from deploy.local.workers import WorkerProcess
from tests.servers.fixtures import started
from tests.streaming.support import PATIENCE, chartline, eventually, incompressible, note

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/streaming.md").read_text()


@pytest.mark.kafka
def test_creating_topics_again_takes_nothing_away(stream):
    with stream.admin() as admin:
        admin.alter_configs([ConfigResource("topic", stream.names.notes, {"retention.ms": "-1"})])
    eventually(lambda: create_topics(stream.settings)[0].retention_days is None, "the broker shows the change")
    again = chartline("topics", "create", env=stream.env).splitlines()
    assert again[0] == f"exists  {stream.names.notes}: 2 partitions, kept for ever"
    assert again[1].endswith("2 partitions, kept 14 days")
    assert again[-1].endswith("kept 90 days")
    grown = chartline("topics", "create", "--partitions", 3, "--retention-days", 7, env=stream.env)
    assert grown.splitlines()[0].endswith("3 partitions, kept 7 days")
    eventually(lambda: len(stream.cluster.extents(stream.names.notes)) == 3, "the partition is there")
    assert CliRunner().invoke(app, ["topics", "create", "--retention-days", "6"], env=stream.env).exit_code == 2


@pytest.mark.kafka
def test_topics_are_not_made_with_fewer_copies_while_brokers_are_down():
    server = Kafka()
    server.properties["offsets.topic.replication.factor"] = "3"
    # The usual check needs a group, which this cluster cannot have yet.
    server.answers = lambda: brokers_up(server.address)
    for _ in started(server):
        settings = StreamSettings(brokers=server.address)
        with pytest.raises(ChartlineError, match=r"set up for 3 brokers .* only 1 .* --replicas 1"):
            create_topics(settings)
        assert all(topic.created for topic in create_topics(settings, 1, replicas=1))
        assert not any(topic.created for topic in create_topics(settings))


def brokers_up(address):
    with suppress(OutageError), closing(Survey(StreamSettings(brokers=address))) as survey:
        return survey.brokers()


@pytest.mark.kafka
def test_publish_reports_what_it_cannot_send_and_sends_the_rest(stream, tmp_path):
    stream.cap(stream.names.notes, 20_000)
    lines = [json.dumps(note("a")), "{", json.dumps(note("large", incompressible(35_000))), json.dumps(note("b"))]
    (tmp_path / "notes.jsonl").write_text("\n".join(lines))
    result = CliRunner().invoke(app, ["publish", str(tmp_path / "notes.jsonl")], env=stream.env)
    assert result.exit_code == 1
    assert re.search(r"line 2.*note large is too large.*max\.message\.bytes.*Published 2 notes", result.stderr, re.S)
    messages = stream.messages(stream.names.notes)
    (first,), (second,) = map(decode_feed, messages)
    assert (first.note_id, second.note_id, messages[0].key) == ("a", "b", b"p1")
    assert first.received_at < second.received_at


@pytest.mark.kafka
def test_notes_that_fit_alone_but_not_together_all_arrive_once_and_in_order(stream):
    stream.cap(stream.names.notes, 40_000)
    sizes = [60_000 if number == 7 else 15_000 for number in range(20)]
    notes = [note_from_mapping(note(f"n{number}", incompressible(size))) for number, size in enumerate(sizes)]
    with NotePublisher(stream.settings) as publisher:
        (refusal,) = publisher.publish_all(notes)
    assert "note n7 is too large" in str(refusal)
    arrived = [each.note_id for message in stream.messages(stream.names.notes) for each in decode_feed(message)]
    assert arrived == [f"n{number}" for number in range(20) if number != 7]


@pytest.mark.kafka
def test_missing_topics_are_named_and_waited_for(stream, resources):
    stream.settings = stream.settings.model_copy(update={"topic_prefix": f"{stream.names.prefix}-later"})
    with NotePublisher(stream.settings) as publisher, stream.worker(AnnotationStep("ner", resources, None)) as worker:
        with pytest.raises(OutageError, match="chartline topics create"):
            publisher.publish(note_from_mapping(note("a")))
        eventually(lambda: "chartline topics create" in str(worker.status.problems), "the worker names the remedy")
        create_topics(stream.settings, 1)
        publisher.publish(note_from_mapping(note("a")))
        eventually(lambda: not worker.status.problems, "the worker is ready")
    assert stream.count(stream.settings.names.notes) == 1


@pytest.mark.kafka
@pytest.mark.parametrize("page", ["docs/streaming.md", "tests/docs/released/0.1.0.md"])
def test_the_manuals_producer_is_understood(page, stream, resources):
    code = re.search(r"```python\n(import io.*?)```", (ROOT / page).read_text(), re.S).group(1)
    assert "import chartline" not in code
    assert "from chartline" not in code
    code = code.replace("chartline.notes", stream.names.notes)
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=stream.env, check=True)
    with stream.worker(AnnotationStep("segmentation", resources, None)):
        stream.drain("segmentation")
    (document,) = stream.outputs("segmentation")
    assert (document.note.patient_id, document.note.text) == ("007", "Core biopsy on 3/12/2024.")


@pytest.mark.kafka
def test_a_note_that_kills_its_worker_becomes_a_dead_letter(stream, served_bundle, tmp_path):
    stream.feed(note("before"), note("kills-segmentation"), note("after"), partition=0)
    settings = {"BUG": str(tmp_path), "CHARTLINE_MODEL": str(served_bundle.folder), "CHARTLINE_SESSION_SECONDS": "2"}
    with WorkerProcess("segmentation", stream.env | settings, "tests.streaming.faulty_worker") as worker:
        for _ in range(3):
            worker.launch()
            assert worker.wait(PATIENCE) == 137
        worker.start()
        stream.drain("segmentation")
    assert [document.note.note_id for document in stream.outputs("segmentation")] == ["before", "after"]
    (letter,) = stream.letters()
    assert "3 workers died" in letter.cause
    assert json.loads(letter.value) == note("kills-segmentation")


@pytest.mark.kafka
def test_a_million_characters_of_lab_results_pass_the_default_cap(stream, runner, resources):
    """The densest kind of note. Its mentions are written out, since the model would take minutes to find them."""
    lines = [f"Hb {index % 997:03} g/L\n" for index in range(1_000_000 // 11)]
    fields = {"text": "Hb", "category": "test", "concept": "hemoglobin", "unit": "g/L", "doc_time_rel": "overlap"}
    dating = {"date": "2024-06-15", "date_basis": "note", "section": "results"}
    events = tuple(
        Event(
            id=f"e{i}", begin=11 * i, end=11 * i + 2, head=Span(11 * i, 11 * i + 2), value=line[3:6], **fields | dating
        )
        for i, line in enumerate(lines)
    )
    document = Document(note_from_mapping(note("labs", "".join(lines))), language="en", events=events)
    message = encode(stream.names.input("frames"), "p1", document)
    assert len(message.value) > stream.settings.max_message_bytes
    with closing(Sender(stream.settings)) as sender:
        assert sender.send([message]) == [message]
    # Decoding it holds the interpreter for longer than the other tests' short session.
    with stream.worker(AnnotationStep("frames", resources, None), runner=runner, session_seconds=60):
        stream.drain("frames")
    assert [each.value == message.value for each in stream.messages(stream.names.output("frames"))] == [True]


@pytest.mark.kafka
@pytest.mark.faust
def test_the_faust_runner_reads_what_faust_passes_over(stream, resources, monkeypatch):
    from chartline.streaming.faust_runner import _Agent

    processed = _Agent._processed
    monkeypatch.setattr(
        _Agent, "_processed", lambda self, batch: processed(self, [m for m in batch if m.offset % 3 == 2])
    )
    stream.feed(*(note(f"n{offset}") for offset in range(6)), partition=0)
    with stream.worker(AnnotationStep("segmentation", resources, None), runner="faust"):
        stream.drain("segmentation")
    assert [document.note.note_id for document in stream.outputs("segmentation")] == [f"n{i}" for i in range(6)]


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"BROKERS": ""}, "--brokers"),
        ({"BROKERS": "kafka://127.0.0.1:1"}, "CHARTLINE_BROKERS: give HOST:PORT"),
        ({"TOPIC_PREFIX": "a b"}, "CHARTLINE_TOPIC_PREFIX"),
        ({"MAX_MESSAGE_BYTES": "8MB"}, "CHARTLINE_MAX_MESSAGE_BYTES"),
        ({"KAFKA_SECURITY_PROTOCOL": "SASL_SSL"}, "CHARTLINE_KAFKA_PASSWORD"),
        ({"KAFKA_USERNAME": "chartline", "KAFKA_PASSWORD": "hunter2"}, "SASL_SSL"),
        ({"KAFKA_CA_FILE": __file__}, "TLS files need"),
        ({"KAFKA_CA_FILE": __file__, "KAFKA_SECURITY_PROTOCOL": "SSL"}, "PEM"),
        ({"SCHEMA_REGISTRY": "https://user:hunter2@127.0.0.1"}, "CHARTLINE_SCHEMA_REGISTRY"),
    ],
)
def test_a_bad_setting_is_named_before_anything_connects(monkeypatch, variables, complaint):
    for name, value in ({"BROKERS": "127.0.0.1:1"} | variables).items():
        monkeypatch.setenv(f"CHARTLINE_{name}", value)
    with pytest.raises(InputError, match=complaint) as raised:
        load_settings().connection()
    assert "hunter2" not in str(raised.value)


def test_the_manual_lists_every_metric_and_setting():
    families = [family for family in Metrics("ner").registry.collect() if family.name.startswith("chartline_")]
    metrics = {family.name + "_total" * (family.type == "counter") for family in families}
    assert set(re.findall(r"`(chartline_\w+)`", MANUAL)) == metrics
    assert all(f"CHARTLINE_{name.upper()}" in MANUAL for name in StreamSettings.model_fields.keys() - {"topic_prefix"})
