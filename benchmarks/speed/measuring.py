"""What a command or a server costs. Processor time counts, since other work on the machine hardly changes it."""

import json
import os
import platform
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median


class CommandError(Exception):
    """A command that was to be measured has failed."""


@dataclass(frozen=True)
class Cost:
    words: int
    cpu: float
    wall: float
    peak_megabytes: float = 0

    @property
    def per_cpu(self) -> float:
        return self.words / self.cpu

    @property
    def per_wall(self) -> float:
        return self.words / self.wall


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    target: str = ""
    met: bool | None = None


def typical(costs: Sequence[Cost]) -> Cost:
    """The median times of runs on the same notes, and their highest memory."""
    times = median(cost.cpu for cost in costs), median(cost.wall for cost in costs)
    return Cost(costs[0].words, *times, max(cost.peak_megabytes for cost in costs))


def thread_settings(threads: int) -> dict[str, str]:
    """Threads that wait must not spin, which would count as a rival's work."""
    names = ("CHARTLINE_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
    return dict.fromkeys(names, str(threads)) | {"OMP_WAIT_POLICY": "PASSIVE"}


def run(command: Sequence[object], threads: int, words: int = 0) -> tuple[Cost, str]:
    """The cost of a command and its children, and its output. Raises CommandError."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started, environment = time.perf_counter(), os.environ | thread_settings(threads)
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode, wall = os.waitstatus_to_exitcode(status), time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise CommandError(f"{' '.join(map(str, command))} failed:\n{errors.read()[-2000:]}")
        return Cost(words, usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss * 1024 / 1e6), output.read()


def reported(command: Sequence[object], threads: int) -> dict:
    """The JSON on the last line of a command that times itself."""
    return json.loads(run(command, threads)[1].splitlines()[-1])


def tree_cpu(root: int) -> float:
    """The processor seconds so far of a running process and all its descendants, living or ended."""
    children, ticks = defaultdict(list), {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        children[int(fields[1])].append(int(path.parent.name))
        ticks[int(path.parent.name)] = sum(map(int, fields[11:15]))
    family = [root]
    for member in family:
        family += children[member]
    return sum(ticks[member] for member in family) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid: int) -> float:
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text()).group(1)) * 1024 / 1e6


def hardware() -> str:
    about = Path("/proc/cpuinfo").read_text()
    name = found.group(1) if (found := re.search(r"model name\s*: (.*)", about)) else platform.machine()
    return f"{len(os.sched_getaffinity(0))} cores of {name}, {'with' if 'vnni' in about else 'without'} VNNI"
