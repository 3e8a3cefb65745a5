"""Runs containers' commands and environments as local processes, with only addresses and paths replaced."""

import json
import re
import signal
import socket
import subprocess
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from deploy.local.process import LOOPBACK, free_port, spawn
from deploy.local.workers import WorkerProcess
from tests.deploy.images import Image
from tests.streaming.support import eventually

TOKEN = "a-token-for-the-tests"


@dataclass(frozen=True)
class Container:
    name: str
    image: str
    # None is the image's own.
    entrypoint: Sequence[str] | None
    arguments: Sequence[str]
    environment: Mapping[str, str]
    ports: Sequence[int] = ()
    mounts: Mapping[str, Path] = field(default_factory=dict)


class Process(WorkerProcess):
    def __init__(self, name: str, command: Sequence[str], environment: Mapping[str, str]) -> None:
        super().__init__(name, {})
        self._command, self._environment = command, environment

    def _spawn(self) -> subprocess.Popen[bytes]:
        return spawn(self._command, self.log, env=self._environment, cwd=self.folder)


def _whole(text: str) -> str:
    """Matches a port that is not part of a longer number, and a path that is not the end of a longer one."""
    return rf"\b{text}\b" if text.isdecimal() else r"(?<!\w)" * text.startswith("/") + re.escape(text)


class Machine(ExitStack):
    """`addresses` gives the local stand-in for each server that is not among the containers."""

    def __init__(self, images: Mapping[str, Image], root: Path, addresses: Mapping[str, str]) -> None:
        super().__init__()
        self._images, self._root, self._addresses = images, root, dict(addresses)
        self._ports: dict[tuple[str, int], int] = defaultdict(free_port)
        self.processes: dict[str, Process] = {}

    def port(self, name: str, port: int) -> int:
        return self._ports[name, port]

    def expose(self, name: str, port: int) -> None:
        self._addresses[f"{name}:{port}"] = f"{LOOPBACK}:{self.port(name, port)}"

    def local(self, text: str, container: Container) -> str:
        swaps = self._addresses | {"0.0.0.0": LOOPBACK, "://:": f"://{LOOPBACK}:", "/opt/": f"{self._root}/opt/"}
        swaps |= {path: str(folder) for path, folder in container.mounts.items()}
        swaps |= {str(port): str(self.port(container.name, port)) for port in container.ports}
        pattern = "|".join(map(_whole, sorted(swaps, key=len, reverse=True)))
        done = re.sub(pattern, lambda match: swaps[match[0]], text)
        assert not re.search(r"[a-z][\w.-]*:\d{4,5}\b", done), f"{done} still names a server that is not ours"
        return done

    def start(self, container: Container) -> Process:
        process = Process(container.name, *self._prepared(container))
        self.processes[container.name] = self.enter_context(process)
        process.launch()
        return process

    def complete(self, *containers: Container) -> None:
        """Run jobs side by side, to their end. One that found a server too slow starts again, as in a cluster."""
        for job in [self.start(container) for container in containers]:
            for _ in range(3):
                if job.wait(300) and "does not answer" in job.output().splitlines()[-1]:
                    job.launch()
            assert job.wait(300) == 0, job.output()
            self.processes.pop(job.name, None)

    def execute(self, container: Container, *command: str) -> subprocess.CompletedProcess[str]:
        """Like `docker exec`."""
        local = [self.local(part, container) for part in command]
        return subprocess.run(local, env=self._prepared(container)[1], capture_output=True, text=True, timeout=300)

    def wait_until(self, name: str, condition) -> None:
        process = self.processes[name]
        eventually(lambda: not process.running or condition(), f"{name} is healthy", 300)
        assert process.running, process.output()

    def get(self, name: str, port: int, path: str, **options) -> httpx.Response:
        try:
            return httpx.get(f"http://{LOOPBACK}:{self.port(name, port)}{path}", trust_env=False, timeout=30, **options)
        except httpx.TransportError:
            return httpx.Response(599)

    def stop(self, *names: str) -> list[str]:
        """Those that did not end in good order. The viewer, once it has drained, raises the signal again."""
        for name in names:
            self.processes[name].signal(signal.SIGTERM)
        ended = {name: self.processes[name].wait(120) for name in names}
        return [name for name, status in ended.items() if status and (name, status) != ("viewer", -signal.SIGTERM)]

    def __exit__(self, *details):
        for process in self.processes.values():
            print(f"--- {process.name}\n{process.output()[-2000:]}")
            process.signal(signal.SIGTERM)
        return super().__exit__(*details)

    def _prepared(self, container: Container) -> tuple[list[str], dict[str, str]]:
        image = self._images[container.image.rpartition("/")[2].partition(":")[0].removesuffix("-standby")]
        command = [self.local(part, container) for part in container.arguments]
        environment = {name: self.local(value, container) for name, value in container.environment.items()}
        return [*(container.entrypoint or image.entrypoint), *command], image.environment | environment


def check_that_a_note_reaches_its_timeline(machine: Machine, viewer: Container) -> None:
    """In through the MLLP listener, and out through the viewer's API."""
    segments = [
        r"MSH|^~\&|EHR|HOSPITAL|||20240615093000||MDM^T02|m1|P|2.5",
        "PID|1||007",
        "TXA|1|CN|TX|20240615093000||||||||n1",
        "OBX|1|TX|||She had a mastectomy on 3/12/2024.",
    ]
    with socket.create_connection((LOOPBACK, machine.port("listener", 2575)), timeout=120) as feed:
        feed.sendall(b"\x0b" + "\r".join(segments).encode() + b"\x1c\r")
        assert b"MSA|AA|m1" in feed.recv(4096)

    def timeline(token):
        return machine.get("viewer", 8080, "/patients/007/timeline", headers={"Authorization": f"Bearer {token}"})

    eventually(lambda: timeline(TOKEN).status_code == 200, "the patient has a timeline")
    assert "mastectomy" in [entry["concept"] for entry in timeline(TOKEN).json()["entries"]]
    assert timeline("another").status_code == 401
    status = json.loads(machine.execute(viewer, "chartline", "status", "--seconds=0", "--format=json").stdout)
    assert (status["problems"], status["received"]["stored"]) == ([], 1)
    assert all(status["servers"][name] for name in ("kafka", "triton", "database"))
