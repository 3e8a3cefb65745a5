"""`ingest` with several batches under way, in threads or in processes."""

import multiprocessing
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import count
from threading import Event

import pytest

from chartline.app.intake import Ingested, Ledger, ingest_batches, share_out
from chartline.app.jobs import JobSettings, ingest_in_jobs
from chartline.app.settings import load_resources
from chartline.inference.model import Model
from chartline.records.errors import ChartlineError, OutageError
from chartline.stages import batches
from chartline.store import open_store
from deploy.local.process import LOOPBACK, free_port
from tests.cli.running import BIOPSY, PNEUMONIA, json_lines, record, run
from tests.support import note

pytestmark = pytest.mark.usefixtures("own_folder")

# Only the order of arrival tells the revisions of n0 apart, and the first comes back last.
FEED = json_lines(
    *(record(f"n{n}", [BIOPSY, PNEUMONIA][n % 2], patient_id=f"p{n % 3}") for n in range(8)),
    "not a note",
    record("n0", PNEUMONIA, patient_id="p0"),
    record("n1", "", patient_id="p1", status="retracted"),
    record("n0", BIOPSY, patient_id="p0"),
    record("n5", PNEUMONIA, patient_id="p2"),
)


def ingested(db, *options):
    result = run("ingest", "-", "--db", db, *options, stdin=FEED, status=1)
    assert result.err.splitlines()[-1].startswith("Stored 11 notes")
    assert result.err.endswith("; 1 already stored; 1 failed.\n")
    return [run("timeline", f"p{n}", "--db", db, "--format", "json", "--all").out for n in range(3)]


@pytest.fixture
def in_turn(monkeypatch):
    monkeypatch.setattr(batches, "_MOST_NOTES", 2)
    timelines = ingested("sqlite:///in-turn.db", "--threads", 1)
    assert "biopsy" in timelines[0]
    return timelines


@pytest.mark.parametrize("options", [("--threads", 2), ("--jobs", 2)])
def test_the_timelines_are_those_of_one_batch_at_a_time(in_turn, options):
    assert ingested("sqlite:///together.db", *options) == in_turn
    assert not multiprocessing.active_children()


@pytest.mark.postgres
def test_jobs_write_to_postgresql_side_by_side(in_turn, postgres_url):
    assert ingested(postgres_url, "--jobs", 2) == in_turn


def test_batches_overlap_unless_they_share_a_note():
    first, other, revised = [note("a")], [note("b", note_id="m")], [note("c")]
    overlapped, futures = Event(), []

    def start(batch) -> Future:
        assert batch is not revised or futures[0].done()
        futures.append(pool.submit(work, batch))
        return futures[-1]

    def work(batch):
        if batch is other:
            overlapped.set()
        assert overlapped.wait(60)
        return Ingested(stored=1), ["a failure"] if batch is other else []

    causes = []
    with ThreadPoolExecutor(3) as pool:
        assert share_out([first, other, revised], start, 3, Ledger(causes.append, print)).stored == 3
    assert causes == ["a failure"]


def test_a_batch_is_stored_while_another_waits_for_the_encoder(resources):
    assert is_stored_while_another_waits("encoder", "sqlite:///x.db", resources)


@pytest.mark.postgres
def test_on_postgresql_a_batch_is_stored_while_another_is_at_a_later_stage(resources, postgres_url):
    assert is_stored_while_another_waits("dct", postgres_url, resources)


def is_stored_while_another_waits(slow_graph, db, resources):
    stored, waits = Event(), []

    class SlowAtFirst:
        def run(self, graph, requests):
            if graph == slow_graph and next(calls) == 0:
                waits.append(stored.wait(60))
            return resources.model.backend.run(graph, requests)

    calls, slow = count(), replace(resources, model=Model(resources.model.bundle, SlowAtFirst()))

    def feed():
        yield from ([note(BIOPSY)], [note(PNEUMONIA, note_id="m")])
        # The batch after this one is asked for only once one of the first two is stored.
        yield [note(BIOPSY, note_id="o")]
        stored.set()

    with open_store(db, resources.vocabulary) as store:
        assert ingest_batches(feed(), store, slow, Ledger(print, print)).stored == 3
    return waits == [True]


def test_an_outage_in_a_job_reaches_the_user(resources):
    load = partial(load_resources, resources.model.bundle.folder, triton=f"{LOOPBACK}:{free_port()}")
    with pytest.raises(OutageError, match="does not answer"):
        ingest_in_jobs([[note(BIOPSY)]], JobSettings(load, "sqlite:///x.db", False), 2, Ledger(print, print))


def test_a_job_that_is_killed_ends_the_run_with_one_line():
    def feed():
        yield [note(BIOPSY)]
        for job in multiprocessing.active_children():
            job.kill()
        yield [note(PNEUMONIA)]

    with pytest.raises(ChartlineError, match="a job was killed"):
        ingest_in_jobs(feed(), JobSettings(load_resources, "sqlite:///x.db", False), 2, Ledger(print, print))
