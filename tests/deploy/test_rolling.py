"""Scaling and an upgrade under load, with every worker a process. `make soak` runs this at full size."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, closing
from importlib.resources import files
from pathlib import Path

import pytest
import yaml

from chartline.stages.pipeline import STAGE_NAMES
from chartline.store import open_store
from chartline.store.census import Census
from chartline.streaming.survey import Survey
from chartline.vocabulary import load_vocabulary
from deploy.local.workers import WorkerProcess
from tests.deploy.support import invoke
from tests.streaming.support import chartline, eventually, note
from tests.streaming.test_stack import SOAK, timelines, write_notes
from tests.support import REPOSITORY

pytestmark = [pytest.mark.kafka, pytest.mark.triton, pytest.mark.postgres]

# Neither with the flow nor against it, so that notes pass from the old bundle to the new and back.
ROLL = ("dct", "ner", "timeline", "coreference", "containment", "segmentation", "frames")
PARTS = 5 + len(ROLL)
# Each part has a note of each patient, and so reaches every partition.
PATIENTS = [f"p{number}" for number in range(30 if SOAK else 6)]


def make_parts() -> list[list[dict]]:
    texts = [json.loads(line)["text"] for line in (files("chartline.demo") / "notes.jsonl").read_text().splitlines()]
    length = 700 if SOAK else 120
    return [
        [
            note(
                f"n{part}",
                "\n\n".join([texts[(part + number) % len(texts)]] * 5)[:length],
                patient_id=patient,
                created_at=f"2025-{1 + part:02}-01",
            )
            for number, patient in enumerate(PATIENTS)
        ]
        for part in range(PARTS)
    ]


def usage(server) -> Counter:
    """CPU seconds and peak resident MiB of a server's processes, which share its session."""
    total = Counter()
    for path in Path("/proc").glob("[0-9]*") if server._process else ():
        try:
            fields, status = (path / "stat").read_text().rpartition(")")[2].split(), (path / "status").read_text()
        except OSError:
            continue
        if int(fields[3]) == server._process.pid and "VmHWM:" in status:
            total["cpu"] += (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
            total["memory"] += int(status.partition("VmHWM:")[2].split()[0]) / 1024
    return total


def requested_memory() -> dict[str, int]:
    deployments = yaml.safe_load_all((REPOSITORY / "k8s/base/workers.yaml").read_text())
    containers = (each["spec"]["template"]["spec"]["containers"][0] for each in deployments)
    return {each["args"][1]: int(each["resources"]["requests"]["memory"].removesuffix("Mi")) for each in containers}


@pytest.fixture
def triton(triton_server, next_bundle, tmp_path):
    triton_server.start()
    yield triton_server
    for folder in triton_server.repository.glob(f"*_{next_bundle.hash}"):
        shutil.move(folder, tmp_path)


def test_scaling_and_a_roll_to_another_bundle_lose_nothing(
    stream, triton, postgres_url, served_bundle, next_bundle, tmp_path
):
    parts = make_parts()
    everything = write_notes(tmp_path / "all.jsonl", [each for part in parts for each in part])
    servers = stream.env | {"CHARTLINE_TRITON": triton.address, "CHARTLINE_DB": postgres_url}
    old, new = (servers | {"CHARTLINE_MODEL": str(bundle.folder)} for bundle in (served_bundle, next_bundle))
    chartline("db", "upgrade", env=servers)

    def status() -> dict:
        return json.loads(invoke("status", "--seconds=0", "--format=json", env=new).stdout)

    def load(stage: str) -> None:
        """Returns as the first of some more notes arrives at the stage, with the others on their way."""
        before = stream.count(stream.names.input(stage))
        stream.feed(*parts.pop())
        eventually(lambda: stream.count(stream.names.input(stage)) > before, f"a note reaches {stage}", 600)

    def retire(worker: WorkerProcess) -> None:
        worker.signal(signal.SIGTERM)
        assert worker.wait(120) == 0, worker.output()

    with ExitStack() as running, Survey(stream.settings) as survey:

        def launch(stage: str, settings: dict[str, str]) -> WorkerProcess:
            worker = running.enter_context(WorkerProcess(stage, settings))
            running.callback(lambda: print(worker.output()))
            worker.launch()
            return worker

        workers = {stage: launch(stage, old) for stage in STAGE_NAMES}
        for worker in workers.values():
            worker.start()
        load("ner")
        stream.drain(*STAGE_NAMES, patience=600)
        measure(stream, workers | {"triton": triton}, parts.pop())

        replicas = [launch("ner", old), launch("ner", old)]
        load("ner")
        for replica in replicas:
            replica.start()
        eventually(lambda: len(survey.members("ner")) == 3, "ner has three workers")
        stream.drain("segmentation", "ner", patience=600)
        load("ner")
        for each in (workers["ner"], *replicas):
            eventually(lambda each=each: each.metric("chartline_messages_total"), "each replica has had notes", 600)
        load("ner")
        for replica in replicas:
            retire(replica)
        eventually(lambda: len(survey.members("ner")) == 1, "ner has one worker")

        triton.add(next_bundle)
        for stage in ROLL:
            (successor := launch(stage, new)).start()
            load(stage)
            retire(workers[stage])
            workers[stage] = successor
            if stage == "ner":
                midway = status()
                assert midway["received"]["missing"] == 0
                assert [problem for problem in midway["problems"] if "different bundles" in problem]
        stream.drain(*STAGE_NAMES, patience=1200)
        after = status()
        assert (after["problems"], after["received"]["stored"]) == ([], PARTS * len(PATIENTS))
        assert after["database"]["outdated"] >= len(PATIENTS)
        reprocess_with_a_kill(new, next_bundle.hash, after["database"]["outdated"])
        for worker in workers.values():
            worker.signal(signal.SIGTERM)

    chartline("ingest", everything, "--db", fresh := f"sqlite:///{tmp_path}/fresh.db", "--model", next_bundle.folder)
    assert timelines(postgres_url, PATIENTS) == timelines(fresh, PATIENTS)


def measure(stream, processes: dict, notes: list[dict]) -> None:
    """Prints the figures of the manual's section on sizing, and holds the manifests' requests to them."""
    idle = {name: usage(each) for name, each in processes.items()}
    stream.feed(*notes)
    stream.drain(*STAGE_NAMES, patience=600)
    words, requests = sum(len(each["text"].split()) for each in notes), requested_memory()
    print(f"{len(notes)} notes, {words} words")
    for name, process in processes.items():
        used = usage(process)
        cost = (used["cpu"] - idle[name]["cpu"]) / words * 1e6
        print(f"{name}: {cost:.0f} CPU ms for 1,000 words, {used['memory']:.0f} MiB")
        assert used["memory"] <= requests.get(name, used["memory"])


def reprocess_with_a_kill(settings: dict[str, str], bundle: str, outdated: int) -> None:
    command, db = [sys.executable, "-m", "chartline", "reprocess"], settings["CHARTLINE_DB"]
    with (
        open_store(db, load_vocabulary()) as store,
        closing(Census(db)) as census,
        subprocess.Popen(command, env=os.environ | settings) as first,
    ):

        def has_begun() -> bool:
            timeline = store.timeline(PATIENTS[0])
            assert (timeline.note_count, bool(timeline.entries)) == (PARTS, True)
            return census.holdings(bundle).outdated < outdated

        try:
            eventually(has_begun, "some notes are reprocessed", 600)
        finally:
            first.kill()
        first.wait()
        left = census.holdings(bundle).outdated
        assert left or not SOAK
        again = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
        assert (again.returncode, f"Annotated {left} notes" in again.stderr) == (0, True), again.stderr
        assert census.holdings(bundle).outdated == 0
