"""What the local servers share: a port, a folder, a log, and a process that can be stopped and started again."""

import ctypes
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

LOOPBACK = "127.0.0.1"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "chartline"

_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
_ports_given: set[int] = set()


class ServerError(Exception):
    """A server that cannot be installed or started."""


def free_port() -> int:
    """A port below those of outgoing connections, which could otherwise take it while its server is stopped."""
    while True:
        port = random.SystemRandom().randrange(15000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind((LOOPBACK, port))
            except OSError:
                continue
        if port not in _ports_given:
            _ports_given.add(port)
            return port


def spawn(command: Sequence[str | Path], log: Path, **options: Any) -> subprocess.Popen[bytes]:
    """Start a process that Ctrl-C does not reach, so that it can be stopped in order. On Linux it dies with us."""
    with log.open("ab") as output:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            preexec_fn=(lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)) if _prctl else None,
            **options,
        )


def end(process: subprocess.Popen[bytes], how: signal.Signals = signal.SIGTERM, patience: float = 30) -> None:
    """Ask a spawned process to stop and wait for it. Kill it and its children if it does not."""
    process.send_signal(how)
    try:
        process.wait(patience)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def run(command: Sequence[str | Path], **options: Any) -> None:
    """Run a step of a server's set-up. Blocks; raises ServerError with the end of its output."""
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    except FileNotFoundError:
        raise ServerError(f"{command[0]} is not installed") from None
    if done.returncode:
        raise ServerError(f"{Path(command[0]).name} failed:\n{done.stdout[-2000:]}")


def cached(name: str, install: Callable[[Path], None]) -> Path:
    """A folder of the cache, which `install` fills the first time."""
    import fcntl

    folder, finished = CACHE / name, CACHE / name / ".installed"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            print(f"Downloading {name} into {CACHE}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            finished.touch()
    return folder


class Server(ABC):
    """A server that keeps its address and data from `stop` to `start`, and loses them on `close`."""

    name: str
    address: str
    stop_signal = signal.SIGTERM

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=f"chartline-{self.name.lower()}-"))
        self.log = self.folder / "server.log"
        self.port = free_port()
        self._process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def _spawn(self) -> subprocess.Popen[bytes]:
        """Install and initialise whatever is missing, and start the process."""

    @abstractmethod
    def answers(self) -> bool: ...

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int:
        assert self._process is not None
        return self._process.pid

    def launch(self) -> None:
        if not self.running:
            self._process = self._spawn()

    def start(self, patience: float = 180) -> None:
        """Blocks until the server answers. Raises ServerError."""
        self.launch()
        deadline = time.monotonic() + patience
        while not self.answers():
            if not self.running or time.monotonic() > deadline:
                raise ServerError(f"{self.name} did not start:\n{self.output()[-2000:]}")
            time.sleep(0.25)

    def stop(self) -> None:
        if self._process is not None:
            end(self._process, self.stop_signal)

    def output(self) -> str:
        return self.log.read_text(errors="replace") if self.log.exists() else ""

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
