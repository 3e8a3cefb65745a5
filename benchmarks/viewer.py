"""Opening a 500-note patient in Chromium, and reads while notes arrive: python -m benchmarks.viewer"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

import httpx
from playwright.sync_api import sync_playwright

from benchmarks.long_record import corpus_sentences, long_record
from chartline.store import open_store
from chartline.vocabulary import load_vocabulary

LONG, SHORT, SENTENCES = 500, 10, 20
READERS = 4


def cpu_seconds(pid: int) -> float:
    """On Linux. Unlike the clock's seconds, these hardly depend on what else the machine is doing."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def served(db: str) -> Iterator[tuple[str, int]]:
    command = [sys.executable, "-m", "chartline", "serve", "--db", db, "--port", "0", "--threads", "1", "--no-token"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stderr.readline()).group(), server.pid
        finally:
            server.terminate()


def opening(url: str, pid: int, times: int) -> None:
    """From the click in the list until the summary and the chart are painted, then until an entry's evidence is."""
    painted = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
    steps = {
        "the patient": ("a[href='#patient=long']", ".lane .mark"),
        "evidence": (".summary .line", ".evidence mark"),
    }
    taken: dict[str, list[list[float]]] = {name: [] for name in steps}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(300_000)
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable")

        def clocks() -> tuple[float, float, float]:
            metrics = {metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]}
            return perf_counter(), cpu_seconds(pid), metrics["ProcessTime"]

        for _ in range(times):
            page.goto(url)
            for name, (link, awaited) in steps.items():
                target = page.wait_for_selector(link)
                started = clocks()
                target.evaluate("(element) => element.click()")
                page.wait_for_function("(selector) => document.querySelector(selector)", arg=awaited, polling=10)
                page.evaluate(painted)
                taken[name].append([now - then for now, then in zip(clocks(), started, strict=True)])
        browser.close()
    for name, runs in taken.items():
        clock, server, page = map(median, zip(*runs, strict=True))
        print(f"opening {name}: {clock:.2f} s; CPU {server:.2f} s in the server and {page:.2f} s in the page")


def repeat(request: Callable[[httpx.Client], httpx.Response], url: str, seconds: float) -> list[float]:
    """How long each took. Any failure ends the benchmark."""
    taken = []
    with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
        end = perf_counter() + seconds
        while (started := perf_counter()) < end:
            request(client).raise_for_status()
            taken.append(perf_counter() - started)
    return taken


def reading(url: str, pid: int, seconds: float, texts: list[str]) -> None:
    numbers = count()

    def send(client: httpx.Client) -> httpx.Response:
        number = next(numbers)
        note = {"patient_id": f"new-{number // SHORT}", "note_id": str(number), "created_at": "2024-06-15"}
        return client.post("notes", json=note | {"text": texts[number % len(texts)]})

    def read(client: httpx.Client) -> httpx.Response:
        return client.get("patients/short/timeline")

    # The first note loads the model.
    repeat(send, url, 0.01)
    for senders in (0, 1):
        started, before = perf_counter(), cpu_seconds(pid)
        with ThreadPoolExecutor(READERS + senders) as pool:
            jobs = [pool.submit(repeat, request, url, seconds) for request in [read] * READERS + [send] * senders]
        reads, sent = ([one for job in part for one in job.result()] for part in (jobs[:READERS], jobs[READERS:]))
        for unit, elapsed in (("second", perf_counter() - started), ("server CPU second", cpu_seconds(pid) - before)):
            print(f"each {unit}: {len(reads) / elapsed:.1f} reads and {len(sent) / elapsed:.1f} notes; ", end="")
        print(f"median {median(reads) * 1000:.0f} ms, 95th percentile {quantiles(reads, n=20)[-1] * 1000:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", help="A database to fill; by default, a temporary SQLite file.")
    parser.add_argument("--seconds", type=float, default=10, help="Of each run of reads.")
    arguments = parser.parse_args()
    pool = corpus_sentences()
    long = list(islice(long_record("long", pool, SENTENCES), LONG))
    texts = [document.note.text for document in long]
    with tempfile.TemporaryDirectory() as folder:
        db = arguments.db or f"sqlite:///{folder}/viewer.db"
        with open_store(db, load_vocabulary()) as store:
            store.save([*long, *islice(long_record("short", pool, SENTENCES), SHORT)])
            for name, notes in (("long", LONG), ("short", SHORT)):
                print(f"{notes} notes: {len(store.timeline(name).entries):,} entries")
        print(f"a note has {sum(len(text.split()) for text in texts) // LONG} words")
        with served(db) as (url, pid):
            opening(url, pid, 3)
            reading(url, pid, arguments.seconds, texts)


if __name__ == "__main__":
    main()
