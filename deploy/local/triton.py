"""The real `tritonserver`, from NVIDIA's PyTriton wheel. It has only the Python back end, and runs on Linux."""

import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import version
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from chartline.inference.bundle import Bundle
from chartline.inference.triton_repository import export_repository
from deploy.local.process import LOOPBACK, Server, ServerError, cached, free_port, run, spawn

_PYTRITON = "0.7.0"
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


class Triton(Server):
    """It polls `repository`, so a bundle that is added while it runs is served a moment later."""

    name = "Triton"

    def __init__(self, bundle: Bundle, instances: int = 1) -> None:
        super().__init__()
        self.address, self.http_port = f"{LOOPBACK}:{self.port}", free_port()
        self.repository = self.folder / "repository"
        self.add(bundle, instances)

    def add(self, bundle: Bundle, instances: int = 1) -> None:
        export_repository(bundle, self.repository, "python", gpu=False, instances=instances)

    def answers(self) -> bool:
        try:
            with build_opener(ProxyHandler({})).open(f"http://{LOOPBACK}:{self.http_port}/v2/health/ready", timeout=5):
                return True
        except OSError:
            return False

    def _spawn(self) -> subprocess.Popen[bytes]:
        if sys.platform != "linux":
            raise ServerError("Triton runs on Linux alone")
        # Another version of ONNX Runtime would give other results than this process's own.
        home = cached(f"triton-{_PYTRITON}-python-{_PYTHON}-onnxruntime-{version('onnxruntime')}", _install)
        server = home / "wheel/pytriton/tritonserver"
        search = {"PATH": home / "venv/bin", "LD_LIBRARY_PATH": sysconfig.get_config_var("LIBDIR")}
        paths = {
            name: os.pathsep.join(filter(None, [str(first), os.environ.get(name)])) for name, first in search.items()
        }
        options = {
            "model-repository": self.repository,
            "model-control-mode": "poll",
            "repository-poll-secs": 1,
            "backend-directory": server / "backends",
            # Containers often have only 64 MB of shared memory. It grows when more is needed.
            "backend-config": "python,shm-default-byte-size=1048576",
            "grpc-address": LOOPBACK,
            "grpc-port": self.port,
            "http-address": LOOPBACK,
            "http-port": self.http_port,
            "allow-metrics": "false",
            "exit-timeout-secs": 5,
            "log-info": "false",
        }
        command = [server / "bin/tritonserver", *(f"--{name}={value}" for name, value in options.items())]
        # Bytecode written into the polled repository would look like a new model.
        settings = {"OPENBLAS_NUM_THREADS": "1", "PYTHONPYCACHEPREFIX": str(home / "bytecode")}
        return spawn(command, self.log, env=os.environ | paths | settings, cwd=self.folder)


def _install(home: Path) -> None:
    uv, python = shutil.which("uv", path=Path(sys.executable).parent), home / "venv/bin/python"
    run([sys.executable, "-m", "venv", *(["--without-pip"] if uv else []), home / "venv"])
    install = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
    environment = {"UV_SYSTEM_CERTS": "1"} | os.environ
    run([*install, "--no-deps", "--target", home / "wheel", f"nvidia-pytriton=={_PYTRITON}"], env=environment)
    # With numpy 2, the Python back end calls itself ready and returns empty tensors.
    run([*install, "numpy<2", f"onnxruntime=={version('onnxruntime')}"], env=environment)
    server = home / "wheel/pytriton/tritonserver"
    shutil.copy(server / f"python_backend_stubs/{_PYTHON}/triton_python_backend_stub", server / "backends/python")
