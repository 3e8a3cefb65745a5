"""`status` and `trace`, on a real broker with the workers in threads."""

import json
import time
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from types import SimpleNamespace

import pytest

from chartline.app import health
from chartline.stages.pipeline import STAGE_NAMES
from chartline.store import open_store
from chartline.streaming.steps import AnnotationStep, TimelineStep
from chartline.streaming.survey import client_id
from deploy.local.process import LOOPBACK, free_port
from tests.deploy.support import invoke
from tests.stages.timeline.support import written
from tests.streaming.support import MARKER, chartline, eventually, note

GERMAN = "Die Patientin hat seit drei Tagen Fieber und wurde gestern mit starken Schmerzen in die Klinik aufgenommen."


class Fussy(AnnotationStep):
    def run(self, documents):
        if any(document.note.note_id == "refused" for document in documents):
            raise ValueError
        return super().run(documents)


@pytest.fixture
def db(tmp_path):
    chartline("db", "upgrade", "--db", url := f"sqlite:///{tmp_path}/chartline.db")
    return url


def status(env, *options) -> dict:
    result = invoke("status", "--seconds=0", "--format=json", *options, env=env)
    report = json.loads(result.stdout)
    assert result.exit_code == bool(report["problems"])
    return report


def fates(env, *options) -> dict[str, int]:
    received = status(env, *options)["received"]
    return {name: count for name, count in received.items() if count and name not in ("whole", "missing_notes")}


def trace(env, patient, note_id) -> tuple[int, str]:
    result = invoke("trace", patient, note_id, env=env)
    assert MARKER not in result.output
    return result.exit_code, result.stdout


@pytest.mark.kafka
def test_each_note_is_accounted_for_wherever_it_is(stream, db, resources, tmp_path, monkeypatch):
    env, bundle = stream.env | {"CHARTLINE_DB": db}, resources.model.hash
    # Long enough that no worker drops out of its group on a busy machine.
    member = partial(stream.worker, session_seconds=45)

    def worker(stage):
        if stage == "timeline":
            return member(TimelineStep(partial(open_store, db, resources.vocabulary)), client_id=client_id(""))
        step = (Fussy if stage == "dct" else AnnotationStep)(stage, resources, None)
        return member(step, client_id=client_id(bundle))

    chartline("erase", "gone", "--force", "--db", db)
    stream.feed(note("a"), note("a"), note("a", version=2), note("de", GERMAN), note("b", patient_id="gone"))
    stream.feed(note("refused"), note("undated", created_at="soon"))
    assert fates(env) == {"messages": 7, "on_their_way": 5, "repeats": 1, "erased": 1}
    assert "at segmentation" in trace(env, "p1", "de")[1]

    with ExitStack() as running:
        running.enter_context(worker("segmentation"))
        stream.drain("segmentation")
        report = status(env)
        assert [(stage["workers"], stage["lag"]) for stage in report["stages"][:3]] == [(1, 0), (0, 6), (0, 0)]
        assert report["problems"][0].startswith("no worker has joined ner, dct,")
        assert fates(env) == {"messages": 7, "on_their_way": 4, "repeats": 1, "erased": 1, "dead_letters": 1}
        code, said = trace(env, "p1", "de")
        assert (code, said.startswith("on its way: version 1"), "at ner" in said) == (0, True, True)

        # The rest start while `status` measures, so that `ner` has a rate.
        def start_the_rest(_):
            for stage in STAGE_NAMES[1:]:
                running.enter_context(worker(stage))
            stream.drain("ner")

        monkeypatch.setattr(health, "time", SimpleNamespace(sleep=start_the_rest, monotonic=time.monotonic))
        assert [stage["notes_per_second"] > 0 for stage in status(env)["stages"][:2]] == [False, True]
        monkeypatch.undo()
        stream.drain(*STAGE_NAMES)
        assert fates(env) == {"messages": 7, "stored": 2, "skipped": 1, "repeats": 1, "erased": 1, "dead_letters": 2}
        first, second = trace(env, "p1", "a")[1].splitlines()
        assert ("another revision wins" in first, f"annotated by {bundle}" in second) == (True, True)
        for patient, note_id, expected, words in [
            ("p1", "de", 0, "neither English nor French"),
            ("p1", "refused", 1, "dead letter: dct-"),
            ("p1", "undated", 1, "created_at"),
            ("gone", "b", 1, "erased"),
            ("p1", "never-sent", 1, "not found"),
        ]:
            code, said = trace(env, patient, note_id)
            assert (code, words in said) == (expected, True), said

        chartline("dead-letters", "dismiss", *(letter.id for letter in stream.letters()), env=env)
        table = chartline("status", "--seconds=0", env=env)
        print(table)
        assert "2 stored, 1 skipped, 0 on their way, 0 dead letters, 2 dismissed" in table
        assert table.count(f"{version('chartline')} {bundle}") == len(STAGE_NAMES) - 1
        newest = status(env, "--notes=1")["received"]
        assert (newest["whole"], 1 <= newest["messages"] <= 3) == (False, True)

        with member(AnnotationStep("ner", resources, None), client_id="chartline_0.0.1_0123456789ab"):
            eventually(lambda: status(env)["stages"][1]["workers"] == 2, "another release has joined")
            problems = " ".join(status(env)["problems"])
        assert ("different versions: 0.0.1" in problems, "different bundles" in problems) == (True, True)

    # A database restored from before these notes came, and the manual's remedy.
    env["CHARTLINE_DB"] = db = f"sqlite:///{tmp_path}/restored.db"
    chartline("db", "upgrade", env=env)
    assert sorted(each["note_id"] for each in status(env)["received"]["missing_notes"]) == ["a", "a", "b", "de"]
    code, said = trace(env, "p1", "de")
    assert (code, said.startswith("missing")) == (1, True)
    chartline("erase", "gone", "--force", env=env)
    for partition in stream.cluster.extents(topic := stream.names.input("timeline")):
        stream.cluster.commit(stream.names.group("timeline"), topic, partition, 0)
    with worker("timeline"):
        stream.drain("timeline")
    assert fates(env) == {"messages": 7, "stored": 2, "skipped": 1, "repeats": 1, "erased": 1, "dismissed": 2}


def test_each_server_that_fails_is_named_and_nothing_is_created(tmp_path):
    nobody = f"{LOOPBACK}:{free_port()}"
    report = status({}, "--brokers", nobody, "--triton", nobody, "--db", f"sqlite:///{tmp_path}/none.db")
    assert report["servers"] == {"kafka": None, "triton": None, "database": None}
    assert [problem.split()[0] for problem in report["problems"]] == ["Kafka", "Triton", "there"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.triton
def test_a_bundle_that_triton_lacks_is_a_problem(triton_server, served_bundle, next_bundle, db):
    triton_server.start()
    env = {"CHARTLINE_DB": db, "CHARTLINE_TRITON": triton_server.address}
    assert status(env, "--model", served_bundle.folder)["problems"] == []
    (problem,) = status(env, "--model", next_bundle.folder)["problems"]
    assert problem.startswith(f"Triton lacks the bundle {next_bundle.hash}")


def test_trace_says_why_a_stored_note_is_not_in_the_timeline(db, resources):
    fever = partial(written, "2024-06-15", "Has {fever|P o}.")
    with open_store(db, resources.vocabulary) as store:
        store.save([fever(note_id="old"), fever(note_id="new", replaces="old")])
        store.save([fever(note_id="secret", confidentiality="restricted"), fever(note_id="x", status="retracted")])
        store.alias("q", "p", "ana")
    said = {name: trace({"CHARTLINE_DB": db}, "q", name)[1].strip() for name in ("old", "secret", "x", "new")}
    assert [line.rpartition(": ")[2].partition(",")[0] for line in said.values()] == [
        "note new replaces it",
        "it is restricted",
        "it is a retraction",
        "cited by 1 entry of the timeline",
    ]
    held = status({"CHARTLINE_DB": db})["database"]
    assert held == {"patients": 1, "notes": 4, "skipped": 0, "retracted": 1, "outdated": 3}
