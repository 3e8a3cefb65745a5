"""The package as users install it: outside the checkout, with no lock, at both ends of what it allows."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.formats import samples
from tests.support import REPOSITORY

UV = shutil.which("uv", path=Path(sys.executable).parent) or "uv"
PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
# It reaches the libraries that only the servers use. Triton's own process imports `triton_model`.
IMPORT_EVERYTHING = """
import importlib, pathlib, chartline

root = pathlib.Path(chartline.__file__).parent
for file in root.rglob("*.py"):
    parts = file.relative_to(root.parent).with_suffix("").parts
    if not {"training", "migrations", "triton_model", "__main__"} & set(parts):
        importlib.import_module(".".join(parts).removesuffix(".__init__"))

from chartline.app.serving import web_backend
from chartline.store import open_store
from chartline.vocabulary import load_vocabulary
from chartline.web.access import Access
from chartline.web.app import create_app

print(create_app(web_backend(open_store("sqlite://", load_vocabulary()), None), Access()).openapi()["info"]["title"])
"""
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


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    succeed(UV, "build", "--wheel", "--out-dir", folder, REPOSITORY)
    return next(folder.glob("*.whl"))


@pytest.fixture
def git_url():
    """It installs the last commit, without changes that are not yet committed."""
    if not (REPOSITORY / ".git").exists():
        pytest.skip("this copy is not a git repository")
    return f"git+{REPOSITORY.as_uri()}"


def install(package, versions, extras):
    """Installs into `env` with no lock. uv takes only what is named to it for a direct dependency."""
    succeed(UV, "venv", "--python", sys.executable, "env")
    wanted = PROJECT["dependencies"] + [each for extra in extras for each in PROJECT["optional-dependencies"][extra]]
    lowest = ["--resolution", "lowest-direct", *wanted] if versions == "lowest" else []
    url = package.as_uri() if isinstance(package, Path) else package
    succeed(UV, "pip", "install", "--python", "env", f"chartline[{','.join(extras)}] @ {url}", *lowest)
    if versions == "lowest":
        listed = json.loads(succeed(UV, "pip", "list", "--python", "env", "--format", "json").stdout)
        installed = {each["name"]: Version(each["version"]) for each in listed}
        for requirement in map(Requirement, wanted):
            (bound,) = [Version(each.version) for each in requirement.specifier if each.operator in (">=", "~=")]
            assert installed[requirement.name] == bound, f"the lower bound of {requirement} cannot be installed"


@pytest.mark.parametrize("versions", ["newest", "lowest"])
@pytest.mark.parametrize(("package", "extras"), [("wheel", ["faust", "parquet"]), ("git_url", [])])
def test_it_works_with_no_lock_no_checkout_no_network_and_no_torch(package, extras, versions, own_folder, request):
    install(request.getfixturevalue(package), versions, extras)
    (installed,) = Path("env").glob("lib/*/site-packages/chartline")
    assert (installed / "schemas/note.avsc").is_file()
    assert not (installed.parent / "torch").exists()
    Path("sitecustomize.py").write_text(WATCH)

    def chartline(*arguments):
        result = succeed(*without_network(), "env/bin/chartline", *arguments, PYTHONPATH=str(own_folder))
        assert result.stderr.startswith("watching ")
        return result

    assert re.search(r"2024-02-27 +lumpectomy", chartline("demo").stdout)
    Path("notes").mkdir()
    forms = samples.every_form()
    for name, content in forms.items():
        Path("notes", name).write_bytes(content)
    assert "failed" not in chartline("ingest", "notes").stderr
    assert "2024-03-12" in chartline("timeline", "007").stdout
    assert "--columns" in chartline("ingest", "--help").stdout
    if extras:
        chartline("export", "-o", "timelines.parquet")
        assert succeed("env/bin/python", "-c", IMPORT_EVERYTHING).stdout.strip() == "Chartline"
