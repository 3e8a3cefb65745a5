"""Follows the Dockerfile with no container engine: its build steps run in a folder that stands for the root."""

import json
import os
import re
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from deploy.local.process import run
from tests.support import REPOSITORY


@dataclass(frozen=True)
class Image:
    entrypoint: list[str]
    environment: dict[str, str]


def read_stages() -> dict[str, tuple[str, list[tuple[str, str]]]]:
    """Each stage's base and instructions."""
    stages = {}
    for line in (REPOSITORY / "deploy/Dockerfile").read_text().replace("\\\n", " ").splitlines():
        instruction, _, rest = line.partition(" ")
        if instruction == "FROM":
            base, _, name = rest.split()
            stages[name] = (base, steps := [])
        elif instruction.isupper():
            steps.append((instruction, rest))
    return stages


def build(root: Path) -> dict[str, Image]:
    """The stages that install run in full. The final ones only copy the result and say how to start it."""
    stages, source, system = read_stages(), root / "src", root / "bin"
    for folder in (source, system, root / "opt"):
        folder.mkdir()
    (system / "python").symlink_to(Path(sys.executable).resolve())
    path = f"{system}:{os.defpath}"
    here = {
        "/opt/": f"{root}/opt/",
        "/usr/local/lib": sysconfig.get_config_var("LIBDIR"),
        "stubs/3.11/": f"stubs/{sysconfig.get_python_version()}/",
        "$PATH": path,
    }

    def local(text: str) -> str:
        return re.sub("|".join(map(re.escape, here)), lambda match: here[match[0]], text)

    def variables(text: str) -> dict[str, str]:
        return dict(local(pair).split("=", 1) for pair in text.split())

    environment = os.environ | {"PATH": path}
    for name in ("installer", "triton-build", "chartline-build"):
        for instruction, rest in stages[name][1]:
            if instruction == "COPY":
                *origins, target = rest.split()
                for origin in origins:
                    _copy(origin, source / target)
            elif instruction == "ENV":
                environment |= variables(rest)
            elif instruction == "RUN":
                run(["sh", "-c", local(rest)], cwd=source, env=environment)
            else:
                assert (instruction, rest) == ("WORKDIR", "/src")
    # So that nothing can lean on the sources.
    shutil.rmtree(source)
    finals = {"chartline": dict(stages["chartline"][1]), "chartline-triton": dict(stages["triton"][1])}
    return {name: Image(json.loads(steps["ENTRYPOINT"]), variables(steps["ENV"])) for name, steps in finals.items()}


def _copy(origin: str, target: Path) -> None:
    assert f"!{origin}" in (REPOSITORY / ".dockerignore").read_text().split(), f".dockerignore leaves out {origin}"
    if (REPOSITORY / origin).is_dir():
        shutil.copytree(REPOSITORY / origin, target, ignore=shutil.ignore_patterns("__pycache__"))
    else:
        shutil.copy(REPOSITORY / origin, target)
