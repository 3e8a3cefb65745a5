"""A sign-on provider (Keycloak) and a schema registry (Apicurio), from their archives on Maven Central."""

import json
import os
import shutil
import subprocess
import tarfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

from deploy.local.process import LOOPBACK, Server, cached, run, spawn

_JAVA_OPTIONS = ("-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
_KEYCLOAK_BUILD = ("--db=dev-file", "--features-disabled=organization,authorization,admin-fine-grained-authz")


class Keycloak(Server):
    """It has the one realm that it is given, and `address` is that realm's issuer."""

    name = "Keycloak"

    def __init__(self, realm: Mapping[str, Any]) -> None:
        super().__init__()
        self._realm = realm
        self.address = f"http://{LOOPBACK}:{self.port}/realms/{realm['realm']}"

    def answers(self) -> bool:
        return _answers(f"{self.address}/.well-known/openid-configuration")

    def _spawn(self) -> subprocess.Popen[bytes]:
        home = self.folder / "home"
        if not home.exists():
            shutil.copytree(next(cached("keycloak-26.0.8", _install_keycloak).glob("keycloak-*/")), home)
            (home / "data/import").mkdir(parents=True, exist_ok=True)
            (home / "data/import/realm.json").write_text(json.dumps(self._realm))
        listening = (f"--http-host={LOOPBACK}", f"--http-port={self.port}", "--http-enabled=true", "--cache=local")
        command = [home / "bin/kc.sh", "start", "--optimized", "--import-realm", "--hostname-strict=false", *listening]
        return spawn(command, self.log, env=os.environ | {"JAVA_OPTS": " ".join(_JAVA_OPTIONS)})


class SchemaRegistry(Server):
    """It keeps its schemas in memory. `address` is its Confluent-compatible API."""

    name = "Apicurio"

    def __init__(self) -> None:
        super().__init__()
        self.address = f"http://{LOOPBACK}:{self.port}/apis/ccompat/v6"

    def answers(self) -> bool:
        return _answers(f"{self.address}/subjects")

    def _spawn(self) -> subprocess.Popen[bytes]:
        folder = cached("apicurio-2.3.1", partial(_unpack, "io.apicurio:apicurio-registry-app:2.3.1.Final:tar.gz:all"))
        listening = (f"-Dquarkus.http.host={LOOPBACK}", f"-Dquarkus.http.port={self.port}")
        return spawn(["java", *_JAVA_OPTIONS, *listening, "-jar", next(folder.rglob("*-runner.jar"))], self.log)


def _install_keycloak(folder: Path) -> None:
    _unpack("org.keycloak:keycloak-quarkus-dist:26.0.8:tar.gz", folder)
    script = next(folder.glob("keycloak-*/bin/kc.sh"))
    run([script, "build", *_KEYCLOAK_BUILD], env=os.environ | {"JAVA_OPTS": " ".join(_JAVA_OPTIONS)})


def _unpack(artifact: str, folder: Path) -> None:
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"
    run(["mvn", "--quiet", "--batch-mode", goal, f"-Dartifact={artifact}", f"-DoutputDirectory={folder}"], cwd=folder)
    archive = next(folder.glob("*.tar.gz"))
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    archive.unlink()


def _answers(url: str) -> bool:
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=10):
            return True
    except OSError:
        return False
