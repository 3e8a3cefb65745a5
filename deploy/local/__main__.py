"""`python -m deploy.local servers` starts empty servers; `stack` adds the workers and the demo notes."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path

from chartline.cli.console import tell
from chartline.inference.bundle import load_bundle
from chartline.inference.local import usable_cores
from chartline.records.errors import ChartlineError
from chartline.stages.pipeline import STAGE_NAMES
from chartline.streaming.cluster import Cluster
from chartline.streaming.settings import load_settings
from deploy.local.kafka import Kafka
from deploy.local.postgres import Postgres
from deploy.local.process import Server, ServerError
from deploy.local.triton import Triton
from deploy.local.workers import WorkerProcess

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(with_workers: bool) -> None:
    model = os.environ.get("CHARTLINE_MODEL")
    bundle = load_bundle(Path(model) if model else None)
    with ExitStack() as running:
        tell("Starting Kafka, PostgreSQL and Triton...")
        kafka, postgres = running.enter_context(Kafka()), running.enter_context(Postgres())
        triton = running.enter_context(Triton(bundle, instances=min(4, usable_cores())))
        processes: list[Server] = [kafka, postgres, triton]
        _start(processes)
        addresses = {"brokers": kafka.address, "db": postgres.create_database("chartline"), "triton": triton.address}
        print(json.dumps(addresses), flush=True)
        tell(f"Triton's model repository is {triton.repository}")
        if with_workers:
            settings = {f"CHARTLINE_{name.upper()}": value for name, value in addresses.items()}
            workers = [running.enter_context(WorkerProcess(stage, settings)) for stage in STAGE_NAMES]
            # They drain side by side, before each is waited for.
            running.callback(lambda: [worker.signal(signal.SIGTERM) for worker in workers])
            processes += workers
            _run_demo(workers, settings, processes)
        tell("Ctrl-C stops them and deletes their data.")
        while True:
            _watch(processes)


def _run_demo(workers: Sequence[WorkerProcess], settings: Mapping[str, str], processes: Sequence[Server]) -> None:
    def chartline(*arguments: str, output: int | None = subprocess.DEVNULL) -> None:
        command = [sys.executable, "-m", "chartline", *arguments]
        if subprocess.run(command, env=os.environ | settings, stdout=output).returncode:
            raise ServerError(f"`chartline {arguments[0]}` failed")

    chartline("topics", "create")
    chartline("db", "upgrade")
    tell(f"Starting the workers: {', '.join(STAGE_NAMES)}...")
    _start(workers)
    notes = Path(str(files("chartline.demo") / "notes.jsonl"))
    chartline("publish", str(notes))
    stream = load_settings(settings["CHARTLINE_BROKERS"])
    with Cluster(stream) as cluster:
        for stage in STAGE_NAMES:
            while any(cluster.lag(stream.names.group(stage), stream.names.input(stage)).values()):
                _watch(processes)
    chartline("timeline", json.loads(notes.read_bytes().splitlines()[0])["patient_id"], output=None)
    tell("To send your own notes with `chartline publish`, or browse with `chartline serve`, first run:")
    tell("  export " + " ".join(f"{name}={value}" for name, value in settings.items()))


def _start(servers: Sequence[Server]) -> None:
    for server in servers:
        server.launch()
    for server in servers:
        server.start()


def _watch(processes: Sequence[Server]) -> None:
    time.sleep(0.5)
    for process in processes:
        if not process.running:
            raise ServerError(f"{process.name} has stopped:\n{process.output()[-2000:]}")


def _end(*_: object) -> None:
    # `make` passes its own signal on, and a second one would cut the stopping short.
    for number in _ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise SystemExit(0)


if __name__ == "__main__":
    if sys.argv[1:] not in (["servers"], ["stack"]):
        sys.exit(__doc__)
    for each in _ENDING_SIGNALS:
        signal.signal(each, _end)
    try:
        main(with_workers=sys.argv[1] == "stack")
    except (ServerError, ChartlineError) as error:
        sys.exit(f"error: {error}")
