"""Jars from Maven Central."""

import hashlib
from pathlib import Path

from deploy.local.process import cached, run

_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"


def jars_of(name: str, pom: Path) -> Path:
    """The folder of all that the POM depends on, fetched the first time. Blocks; raises ServerError."""

    def download(folder: Path) -> None:
        run(["mvn", "--quiet", "--batch-mode", "--file", pom, _GOAL, f"-DoutputDirectory={folder}"])

    return cached(f"{name}-{hashlib.sha256(pom.read_bytes()).hexdigest()[:8]}", download)
