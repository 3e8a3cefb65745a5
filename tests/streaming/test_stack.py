"""Every worker as a process, on real Kafka, Triton and PostgreSQL. `make soak` runs this file at full size."""

import json
import signal
import time
from contextlib import ExitStack
from functools import partial
from importlib.resources import files

import pytest
import sqlalchemy

from chartline.stages.pipeline import STAGE_NAMES
from chartline.streaming.codec import decode
from chartline.streaming.steps import TimelineChanged
from deploy.local.workers import WorkerProcess
from tests.streaming.support import MARKER, PATIENCE, SOAK, chartline, eventually, incompressible, note, retry

pytestmark = [pytest.mark.kafka, pytest.mark.triton, pytest.mark.postgres]

NOTES, PATIENTS = (200, 20) if SOAK else (20, 4)
TEXTS = [
    "Core biopsy of the left breast on {month}/12/2023 showed {marker} carcinoma. She denies fever. It was excised.",
    "Patiente opérée le 0{month}/03/2023 d'une tumeur {marker} du sein gauche. Pas de toux. Chimiothérapie prévue.",
    "He has had {marker} chest pain for {month} days. Started aspirin 81 mg yesterday. His mother had diabetes.",
    "MAMMOGRAM\nFINDINGS: A {month} mm {marker} mass in the left breast at 2 o'clock.\nIMPRESSION: BI-RADS 4.",
    "Hypertension depuis 201{month}, traitée par amlodipine. Scanner {marker} il y a 3 semaines : pas de récidive.",
]
DEMO = [json.loads(line) for line in (files("chartline.demo") / "notes.jsonl").read_bytes().splitlines()]


def make_text(index: int) -> str:
    if index % 3 == 2:
        return f"{DEMO[index // 3 % len(DEMO)]['text']}\n{MARKER}"
    return TEXTS[index % 7 % len(TEXTS)].format(month=1 + index % 9, marker=MARKER)


def make_notes() -> list[dict]:
    notes = [
        note(
            f"n{index}",
            make_text(index),
            patient_id=f"00{index % PATIENTS}",
            created_at=f"2024-{1 + index % 12:02}-{1 + index % 28:02}",
        )
        for index in range(NOTES)
    ]
    # A revision that comes before what it revises, and a retraction.
    notes.insert(0, notes[-1] | {"version": 2, "text": f"Appendectomy in 2019 for {MARKER} appendicitis."})
    notes.append(notes[3] | {"status": "retracted", "text": ""})
    return notes


def timelines(db: str, patients) -> dict[str, str]:
    return {patient: chartline("timeline", patient, "--db", db, "--format", "json", "--all") for patient in patients}


def write_notes(path, notes):
    path.write_text("".join(json.dumps(each) + "\n" for each in notes))
    return path


class Stack(ExitStack):
    def __init__(self, stream, settings: dict[str, str]) -> None:
        super().__init__()
        self.stream, self.settings = stream, stream.env | settings
        self.processes: list[WorkerProcess] = []
        self.workers = {stage: self.add(stage) for stage in STAGE_NAMES}
        self.metrics = ""

    def add(self, stage: str) -> WorkerProcess:
        self.processes.append(self.enter_context(WorkerProcess(stage, self.settings, "tests.streaming.faulty_worker")))
        self.processes[-1].launch()
        return self.processes[-1]

    def wait_until_ready(self) -> None:
        for worker in self.workers.values():
            eventually(lambda worker=worker: not worker.running or worker.answers(), f"{worker.name} is ready")
            assert worker.running
        self.metrics += "".join(worker.get("/metrics")[1] for worker in self.workers.values())

    def feed_until_reaching(self, stage: str, notes: list[dict]) -> None:
        """Returns as the first of these notes arrives at the stage, with the others on their way."""
        topic = self.stream.names.input(stage)
        before = self.stream.count(topic)
        self.stream.feed(*notes)
        eventually(lambda: self.stream.count(topic) > before, f"a note reaches {stage}")

    def stop(self) -> list[int]:
        for worker in self.workers.values():
            worker.signal(signal.SIGTERM)
        return [worker.wait(PATIENCE) for worker in self.workers.values()]

    def logs(self) -> str:
        return "".join(process.output() for process in self.processes)

    def __exit__(self, *details):
        print(self.logs())
        return super().__exit__(*details)


@pytest.fixture
def settings(triton_server, postgres_url, served_bundle, tmp_path):
    triton_server.start()
    return {
        "CHARTLINE_TRITON": triton_server.address,
        "CHARTLINE_DB": postgres_url,
        "CHARTLINE_MODEL": str(served_bundle.folder),
        "CHARTLINE_SESSION_SECONDS": "4",
        "BUG": str(tmp_path / "bug"),
    }


def test_no_fault_changes_a_timeline(stream, runner, settings, kafka_server, triton_server, postgres_server, tmp_path):
    notes, db = make_notes(), settings["CHARTLINE_DB"]
    mended = note("raises-in-dct", f"Colonoscopy on 5/2/2022 found a {MARKER} polyp.", patient_id="000")
    patients, expected_db = sorted({each["patient_id"] for each in notes}), f"sqlite:///{tmp_path}/expected.db"
    chartline("ingest", write_notes(tmp_path / "all.jsonl", [*notes, mended]), "--db", expected_db)
    expected = timelines(expected_db, patients)
    assert all(json.loads(timeline)["entries"] for timeline in expected.values())
    count = len(STAGE_NAMES) + 6
    parts = [notes[index::count] for index in range(count)]
    (tmp_path / "bug").touch()
    stream.cap(stream.names.output("segmentation"), 50_000)

    with Stack(stream, settings | {"CHARTLINE_RUNNER": runner}) as stack:
        stack.wait_until_ready()
        large = note("large", incompressible(80_000))
        stream.feed(b"\xff" + MARKER.encode(), b"\xc3\x01unknown!" + MARKER.encode(), large, mended)
        for stage, worker in stack.workers.items():
            stack.feed_until_reaching(stage, parts.pop())
            worker.signal(signal.SIGKILL)
            worker.wait(PATIENCE)
            worker.launch()
        stack.wait_until_ready()

        replica = stack.add("ner")
        replica.start(PATIENCE)
        stack.feed_until_reaching("ner", parts.pop())
        replica.signal(signal.SIGTERM)
        assert replica.wait(PATIENCE) == 0

        stack.feed_until_reaching("dct", parts.pop())
        kafka_server.stop()
        time.sleep(30 if SOAK else 0)
        kafka_server.start()
        stream.cluster.close()

        for server, stage in ((triton_server, "ner"), (postgres_server, "timeline")):
            stack.wait_until_ready()
            worker, part = stack.workers[stage], parts.pop()
            stack.feed_until_reaching(stage, part)
            retries = worker.metric("chartline_outage_retries_total")
            server.stop()
            stream.feed(*part)
            eventually(
                lambda: worker.metric("chartline_outage_retries_total") > retries + 3,  # noqa: B023
                f"{stage} has tried more often than a bad note is tried",
            )
            assert (worker.get("/healthz")[0], worker.get("/readyz")[0]) == (200, 503)
            server.start()

        chartline("publish", write_notes(tmp_path / "published.jsonl", parts.pop()), env=stream.env)
        # A backfill beside the workers, which are storing the same notes.
        stream.feed(*parts[0])
        chartline("ingest", write_notes(tmp_path / "backfill.jsonl", parts.pop()), env=settings)
        stream.drain(*STAGE_NAMES)
        letters = stream.letters()
        assert sorted(letter.note_id or "" for letter in letters) == ["", "", "large", "raises-in-dct"]
        assert timelines(db, ["000"])["000"] != expected["000"]
        (tmp_path / "bug").unlink()
        chartline("dead-letters", "replay", "--stage", "dct", env=stream.env)
        stream.drain(*STAGE_NAMES)
        assert timelines(db, patients) == expected

        # Every message again, and so every message of every later stage.
        first, stored = stack.workers["segmentation"], stream.count(stream.names.input("timeline"))
        first.stop()
        for partition in stream.cluster.extents(stream.names.notes):
            retry(partial(stream.cluster.commit, stream.names.group("segmentation"), stream.names.notes, partition, 0))
        first.start(PATIENCE)
        stream.drain(*STAGE_NAMES)
        assert stream.count(stream.names.input("timeline")) >= stored + len(notes)
        assert timelines(db, patients) == expected
        assert len(stream.letters()) == 4
        stack.wait_until_ready()
        assert stack.stop() == [0] * len(STAGE_NAMES)
        said = stack.logs() + stack.metrics + triton_server.output() + postgres_server.output() + kafka_server.output()

    assert "dead letter dct-" in said
    assert "chartline_messages_total" in said
    assert MARKER not in said.lower()
    assert "[^App]" not in said, "the log of Faust, which can quote messages, is on"
    with sqlalchemy.create_engine(db, poolclass=sqlalchemy.NullPool).connect() as connection:
        stored_ids = connection.exec_driver_sql("SELECT note_id FROM patient_notes").scalars().all()
    assert sorted(stored_ids) == sorted({each["note_id"] for each in [*notes, mended]} - {notes[-1]["note_id"]})
    events = [decode(TimelineChanged, message) for message in stream.messages(stream.names.timeline_changed)]
    assert sorted({event.patient_id for event in events}) == patients


def test_a_long_note_passes_without_its_vectors(stream, settings, tmp_path):
    prose = "".join(f"{each['text']}\n\n" for each in DEMO if each["patient_id"] == DEMO[0]["patient_id"])
    length, cap = (1_000_000, 8 * 2**20) if SOAK else (4000, 16_384)
    path = write_notes(tmp_path / "long.jsonl", [note("long", (prose * (1 + length // len(prose)))[:length])])
    with Stack(
        stream, settings | {"CHARTLINE_MAX_MESSAGE_BYTES": str(cap), "CHARTLINE_SESSION_SECONDS": "15"}
    ) as stack:
        chartline("publish", path, env=stream.env)
        stream.drain(*STAGE_NAMES)
        assert stream.letters() == []
        assert stack.workers["ner"].metric("chartline_vectors_dropped_total") == 1
        print(
            {stage: [len(each.value) for each in stream.messages(stream.names.input(stage))] for stage in STAGE_NAMES}
        )
    chartline("ingest", path, "--db", f"sqlite:///{tmp_path}/expected.db")
    assert timelines(settings["CHARTLINE_DB"], ["p1"]) == timelines(f"sqlite:///{tmp_path}/expected.db", ["p1"])
