"""What every runner promises, on a real broker."""

import json
import threading
import time
from collections import Counter
from contextlib import closing

import pytest
from kafka import TopicPartition

from chartline.records.errors import OutageError
from chartline.streaming.steps import AnnotationStep
from chartline.streaming.survey import Survey
from tests.streaming.support import MARKER, PATIENCE, chartline, eventually, incompressible, note

pytestmark = pytest.mark.kafka
STAGE = "segmentation"


class Hindered(AnnotationStep):
    """The real first stage, after a hindrance of the test's choosing."""

    def __init__(self, resources, before=lambda note_ids: None, check=None):
        super().__init__(STAGE, resources, check)
        self.before, self.seen = before, Counter()

    def run(self, documents):
        note_ids = [document.note.note_id for document in documents]
        self.seen.update(note_ids)
        self.before(note_ids)
        return super().run(documents)


def delivered(stream) -> list[str]:
    return sorted(document.note.note_id for document in stream.outputs(STAGE))


def test_bad_messages_give_one_dead_letter_each_and_hold_up_nothing(stream, runner, resources, caplog):
    def fail(note_ids):
        if "raises" in note_ids:
            raise ValueError(MARKER)

    stream.cap(stream.names.output(STAGE), 20_000)
    stream.cap(stream.names.dead_letters, 20_000)
    step, garbage = Hindered(resources, fail), b"\xff\x00" + MARKER.encode()
    with stream.worker(step, runner=runner) as worker:
        stream.feed(note("a"), partition=0)
        stream.drain(STAGE)
        bad = [garbage, b"\xc3\x01unknown!", note("large", incompressible(35_000)), note("raises")]
        stream.feed(note("b"), *bad, note("c"), partition=0, linger_ms=200)
        stream.drain(STAGE)
        assert delivered(stream) == ["a", "b", "c"]
        letters = sorted(stream.letters(), key=lambda letter: letter.offset)
        assert [letter.id for letter in letters] == [f"{STAGE}-0-{offset}" for offset in (2, 3, 4, 5)]
        causes = ["not valid Avro or JSON", "unknown schema", "max.message.bytes", "failed 3 times: ValueError at"]
        assert all(cause in letter.cause for cause, letter in zip(causes, letters, strict=True))
        assert (letters[0].value, letters[2].value, letters[2].note_id) == (garbage, None, "large")
        assert worker.metric("chartline_dead_letters_total") == 4
        listed = chartline("dead-letters", "list", env=stream.env)
        assert len(listed.splitlines()) == 4
        assert "dead letter" in caplog.text
        assert MARKER not in listed + caplog.text
        assert json.loads(chartline("dead-letters", "show", letters[2].id, env=stream.env)) == bad[2]

        step.before = lambda _: None
        stream.cap(stream.names.output(STAGE), 2**20)
        chartline("dead-letters", "dismiss", letters[0].id, letters[1].id, env=stream.env)
        chartline("dead-letters", "replay", env=stream.env)
        chartline("dead-letters", "replay", env=stream.env)
        stream.drain(STAGE)
    assert delivered(stream) == ["a", "b", "c", "large", "raises"]
    assert chartline("dead-letters", "list", env=stream.env) == ""
    stamps = {document.note.note_id: document.note.received_at for document in stream.outputs(STAGE)}
    assert stamps["b"] < stamps["large"] < stamps["raises"] < stamps["c"]


def test_a_message_that_fits_only_when_compressed_passes_and_an_overlong_note_does_not(stream, runner, resources):
    text = "She has a fever and a cough that came on today. " * 1000
    settings = stream.settings.model_copy(update={"max_message_bytes": 20_000})
    stream.cap(stream.names.output(STAGE), 20_000)
    stream.feed(note("overlong", "x" * 1_000_001), note("long", text), partition=0)
    with stream.worker(Hindered(resources), settings, runner=runner):
        stream.drain(STAGE)
    assert [document.note.text for document in stream.outputs(STAGE)] == [text]
    (letter,) = stream.letters()
    assert (letter.note_id, letter.value) == ("overlong", None)
    assert "1,000,000 characters" in letter.cause


def test_an_outage_makes_no_dead_letter_and_a_stop_during_one_loses_nothing(stream, runner, resources):
    away = threading.Event()

    def check(_):
        if away.is_set():
            raise OutageError("the server is away")

    def go_away(_):
        away.set()
        raise ConnectionError

    with stream.worker(Hindered(resources, go_away, check), runner=runner) as worker:
        stream.feed(note("a"), note("b"))
        eventually(lambda: worker.metric("chartline_outage_retries_total") > 4, "it has tried again and again")
        assert worker.status.problems == ["the server is away"]
        assert worker.status.alive
    assert (stream.lag(STAGE), stream.letters()) == (2, [])
    with stream.worker(Hindered(resources, check=check), runner=runner) as worker:
        eventually(lambda: worker.metric("chartline_outage_retries_total"), "it waits for the server")
        assert worker.metric("chartline_lag_messages") == 2
        away.clear()
        stream.drain(STAGE)
        eventually(lambda: worker.metric("chartline_ready"), "it is ready")
    assert (delivered(stream), stream.letters()) == (["a", "b"], [])


def test_a_slow_batch_keeps_its_membership_and_is_drained_on_stop(stream, runner, resources):
    def members():
        with stream.admin() as admin:
            group = admin.describe_groups([stream.names.group(STAGE)])[stream.names.group(STAGE)]
        return {member["member_id"] for member in group["members"]} if group["group_state"] == "Stable" else set()

    finish = threading.Event()
    step = Hindered(resources, lambda _: finish.wait(PATIENCE))
    stream.feed(note("slow"), partition=0)
    with stream.worker(step, runner=runner) as worker:
        eventually(lambda: step.seen, "the batch has begun")
        member = members()
        time.sleep(5)  # Longer than the session.
        assert len(member) == 1
        assert members() == member
        with stream.worker(Hindered(resources), runner=runner):
            eventually(lambda: members() > member, "a replica has joined in the middle of the batch", 40)
        eventually(lambda: members() == member, "the replica has left")
        stream.feed(note("last"), partition=1)
        finish.set()
        stream.drain(STAGE)
        finish.clear()
        stream.feed(note("drained"), partition=1)
        eventually(lambda: step.seen["drained"], "the last batch has begun")
        worker.worker.stop()
        time.sleep(0.5)
        finish.set()
    assert set(delivered(stream)) == {"slow", "last", "drained"}
    assert (stream.lag(STAGE), members()) == (0, set())


def test_an_expired_offset_stops_the_worker_until_it_is_told_to_go_on(stream, runner, resources):
    stream.feed(note("lost"), note("kept"), partition=0)
    with stream.admin() as admin:
        admin.delete_records({TopicPartition(stream.names.notes, 0): 1})
    with stream.worker(Hindered(resources), runner=runner) as worker:
        assert f"offset 0 of {stream.names.notes}, partition 0, has expired" in worker.take_error()
    assert delivered(stream) == []
    with stream.worker(Hindered(resources), runner=runner, skip_expired=True):
        stream.drain(STAGE)
    assert delivered(stream) == ["kept"]


@pytest.mark.parametrize("deleted", [1, 3])
def test_a_group_that_kafka_has_forgotten_goes_on_unless_unread_notes_are_gone(stream, runner, resources, deleted):
    stream.feed(note("a"), note("b"), partition=0)
    with stream.worker(Hindered(resources), runner=runner):
        stream.drain(STAGE)
    stream.feed(note("c"), note("d"), partition=0)
    group = stream.names.group(STAGE)
    with stream.admin() as admin:
        admin.delete_records({TopicPartition(stream.names.notes, 0): deleted})
        eventually(
            lambda: admin.delete_groups([group]) and not stream.cluster.committed(group, stream.names.notes), "gone"
        )
    with closing(Survey(stream.settings)) as survey:
        assert survey.progress(STAGE).expired == max(0, deleted - 2)
    with stream.worker(Hindered(resources), runner=runner) as worker:
        if deleted == 3:
            assert "has expired" in worker.take_error()
        else:
            stream.drain(STAGE)
    assert set(delivered(stream)) == set("ab" if deleted == 3 else "abcd")


def test_feeds_may_compress_use_transactions_and_give_no_key(stream, runner, resources):
    codecs = ["gzip", "lz4", "snappy", "zstd"]
    for codec in codecs:
        stream.feed(note(codec, "Fever. " * 100), compression_type=codec)
    with stream.producer(transactional_id=stream.names.prefix) as producer:
        producer.init_transactions()
        for note_id, end in (("aborted", producer.abort_transaction), ("committed", producer.commit_transaction)):
            producer.begin_transaction()
            producer.send(stream.names.notes, json.dumps(note(note_id)).encode(), b"other", partition=0).get(60)
            end()
    with stream.worker(Hindered(resources), runner=runner):
        # A transaction's last offset is its marker, which must not stand as lag for ever.
        stream.drain(STAGE)
    assert delivered(stream) == ["committed", *codecs]
    assert {message.key for message in stream.messages(stream.names.output(STAGE))} == {b"p1"}
