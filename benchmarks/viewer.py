"""Opening a 500-note patient in Chromium, and reads while notes arrive: python -m benchmarks.viewer"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, islice
from statistics import median, quantiles
from time import perf_counter

import httpx
from playwright.sync_api import sync_playwright

from benchmarks.long_record import corpus_sentences, long_record
from chartline.store import open_store
from chartline.vocabulary import load_vocabulary

LONG, SHORT, SENTENCES = 500, 10, 20
READERS = 4


@contextmanager
def served(db: str) -> Iterator[str]:
    command = [sys.executable, "-m", "chartline", "serve", "--db", db, "--port", "0", "--threads", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stderr.readline()).group()
        finally:
            server.terminate()


def opening(url: str, times: int) -> None:
    """From the click in the list until the summary and the chart are painted, then until an entry's evidence is."""
    painted = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
    seconds: dict[str, list[float]] = {".lane .mark": [], ".evidence mark": []}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        for _ in range(times):
            page.goto(url)
            for link, awaited in zip(("a[href='#patient=long']", ".summary .line"), seconds, strict=True):
                target = page.wait_for_selector(link)
                started = perf_counter()
                target.evaluate("(element) => element.click()")
                page.wait_for_function("(selector) => document.querySelector(selector)", arg=awaited)
                page.evaluate(painted)
                seconds[awaited].append(perf_counter() - started)
        browser.close()
    patient, evidence = map(median, seconds.values())
    print(f"opening the patient: {patient:.2f} s; an entry's evidence: {evidence:.2f} s (medians of {times})")


def repeat(request: Callable[[httpx.Client], httpx.Response], url: str, seconds: float) -> list[float]:
    """How long each took. Any failure ends the benchmark."""
    taken = []
    with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
        end = perf_counter() + seconds
        while (started := perf_counter()) < end:
            request(client).raise_for_status()
            taken.append(perf_counter() - started)
    return taken


def reading(url: str, seconds: float, texts: list[str]) -> None:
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
        with ThreadPoolExecutor(READERS + senders) as pool:
            jobs = [pool.submit(repeat, request, url, seconds) for request in [read] * READERS + [send] * senders]
        reads, sent = ([one for job in part for one in job.result()] for part in (jobs[:READERS], jobs[READERS:]))
        print(f"with {len(sent) / seconds:.1f} notes/s arriving: {len(reads) / seconds:.0f} reads/s, ", end="")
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
        with served(db) as url:
            opening(url, 5)
            reading(url, arguments.seconds, texts)


if __name__ == "__main__":
    main()
