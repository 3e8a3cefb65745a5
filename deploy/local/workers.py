"""A worker as a local process."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Mapping
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from deploy.local.process import LOOPBACK, Server, spawn


class WorkerProcess(Server):
    """`settings` are CHARTLINE_* variables. `module` stands in for the `chartline` command."""

    def __init__(self, stage: str, settings: Mapping[str, str], module: str = "chartline") -> None:
        self.name = stage
        super().__init__()
        self.address = f"{LOOPBACK}:{self.port}"
        self._command = [sys.executable, "-m", module, "worker", stage]
        self.settings = {**settings, "CHARTLINE_METRICS_PORT": str(self.port)}

    def get(self, path: str) -> tuple[int, str]:
        """The status and body of a probe; status 0 if it is not served yet."""
        try:
            with build_opener(ProxyHandler({})).open(f"http://{self.address}{path}", timeout=10) as response:
                return response.status, response.read().decode()
        except HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return 0, ""

    def metric(self, name: str) -> float:
        """The sum over its labels."""
        return sum(map(float, re.findall(rf"^{name}{{.*}} (\S+)$", self.get("/metrics")[1], re.MULTILINE)))

    def answers(self) -> bool:
        return self.get("/readyz")[0] == 200

    def signal(self, number: signal.Signals) -> None:
        if self._process is not None:
            self._process.send_signal(number)

    def wait(self, patience: float = 60) -> int:
        """Its exit status."""
        assert self._process is not None
        return self._process.wait(patience)

    def _spawn(self) -> subprocess.Popen[bytes]:
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | self.settings
        return spawn(self._command, self.log, env=environment)
