"""What the deployment tests share."""

import shutil
import subprocess
from copy import deepcopy
from functools import cache
from pathlib import Path

import yaml
from typer.testing import CliRunner

from chartline.cli.main import app
from chartline.inference.bundle import Bundle, write_manifest
from deploy.local.kubernetes import tool
from deploy.local.process import ServerError
from tests.servers.fixtures import unavailable
from tests.support import REPOSITORY

OVERLAYS = sorted(path.name for path in (REPOSITORY / "k8s/overlays").iterdir())


def program(name: str) -> Path:
    try:
        return tool(name)
    except ServerError as error:
        unavailable(error)


@cache
def rendered(overlay: str) -> str:
    done = subprocess.run(
        [program("kubectl"), "kustomize", REPOSITORY / "k8s/overlays" / overlay], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@cache
def _parsed(overlay: str) -> list[dict]:
    return list(yaml.safe_load_all(rendered(overlay)))


def objects(overlay: str, *kinds: str) -> dict[str, dict]:
    return {each["metadata"]["name"]: deepcopy(each) for each in _parsed(overlay) if each["kind"] in kinds}


def another_bundle(bundle: Bundle, folder: Path) -> Bundle:
    """A copy that gives each event another confidence, and so changes every entry."""
    shutil.copytree(bundle.folder, folder)
    decoding = {**bundle.manifest["decoding"], "confidence": [0.1, -1.0]}
    return write_manifest(folder, {**bundle.manifest, "decoding": decoding})


def invoke(*arguments, env=None):
    """Run a command in this process, whatever its exit status."""
    return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False)
