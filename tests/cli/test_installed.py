"""The package as users install it: outside the checkout, with the runtime alone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY

UV = shutil.which("uv", path=Path(sys.executable).parent) or "uv"
# Python runs this at start-up. It ends the process, so that no `except` can hide the attempt.
WATCH = """
import os, sys

def watch(event, arguments):
    heavy = event == "import" and arguments[0].partition(".")[0] in ("torch", "transformers")
    if heavy or event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        os.write(2, f"forbidden: {event} {arguments[0]}".encode())
        os._exit(9)

sys.addaudithook(watch)
os.write(2, b"watching ")
"""


def succeed(*command, **settings):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("CHARTLINE_", "PYTHONPATH"))}
    result = subprocess.run(command, env={"UV_SYSTEM_CERTS": "1"} | env | settings, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


def without_network():
    """Where the system allows it, native code is cut off as well."""
    prefix = ["unshare", "--map-root-user", "--net"]
    allowed = shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    return prefix if allowed else []


def from_wheel():
    succeed(UV, "build", "--wheel", "--out-dir", "dist", REPOSITORY)
    return next(Path("dist").glob("*.whl"))


def from_git():
    if not (REPOSITORY / ".git").exists():
        pytest.skip("this copy is not a git repository")
    return f"chartline @ git+{REPOSITORY.as_uri()}"


@pytest.mark.parametrize("package", [from_wheel, from_git])
def test_the_demo_needs_no_checkout_no_network_and_no_torch(package, own_folder):
    succeed(UV, "venv", "--python", sys.executable, "env")
    succeed(UV, "pip", "install", "--python", "env", "--constraint", REPOSITORY / "requirements.lock", package())
    Path("sitecustomize.py").write_text(WATCH)
    result = succeed(*without_network(), "env/bin/chartline", "demo", PYTHONPATH=str(own_folder))
    assert result.stderr.startswith("watching ")
    assert "lumpectomy" in result.stdout.lower()
    (installed,) = Path("env").glob("lib/*/site-packages/chartline")
    assert (installed / "schemas/note.avsc").is_file()
    assert not (installed.parent / "torch").exists()
