"""PostgreSQL from the system's packages."""

import os
import secrets
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql

from deploy.local.process import LOOPBACK, Server, ServerError, run, spawn

USER = "chartline"


class Postgres(Server):
    name = "PostgreSQL"
    # SIGTERM would wait for every client to leave.
    stop_signal = signal.SIGINT

    def __init__(self) -> None:
        super().__init__()
        self.password = secrets.token_hex(12)
        self.address = f"{LOOPBACK}:{self.port}"

    def create_database(self, database: str) -> str:
        """The SQLAlchemy URL of a new, empty database."""
        self._execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(database)))
        return f"postgresql+psycopg://{USER}:{self.password}@{self.address}/{database}"

    def drop_database(self, database: str) -> None:
        self._execute(sql.SQL("DROP DATABASE {} WITH (FORCE)").format(sql.Identifier(database)))

    def answers(self) -> bool:
        try:
            self._execute(sql.SQL("SELECT 1"))
        except psycopg.OperationalError:
            return False
        return True

    def _execute(self, statement: sql.SQL | sql.Composed) -> None:
        url = f"postgresql://{USER}:{self.password}@{self.address}/postgres"
        with psycopg.connect(url, autocommit=True, connect_timeout=10) as connection:
            connection.execute(statement)

    def _spawn(self) -> subprocess.Popen[bytes]:
        binaries, data = programs(), self.folder / "data"
        options: dict[str, Any] = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(self.folder, "nobody")
            options["user"] = "nobody"
        if not data.exists():
            password = self.folder / "password"
            password.write_text(self.password)
            password.chmod(0o644)
            # Most servers sort by a language's rules, unlike SQLite, so this one does too.
            locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
            account = [f"--username={USER}", f"--pwfile={password}", "--auth=scram-sha-256"]
            run([binaries / "initdb", "--no-sync", *account, *locale, data], **options)
        settings = [f"listen_addresses={LOOPBACK}", f"port={self.port}", "unix_socket_directories=", "fsync=off"]
        return spawn([binaries / "postgres", "-D", data, *(f"--{each}" for each in settings)], self.log, **options)


def programs() -> Path:
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    if debian := list(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return max(debian, key=lambda path: float(path.parts[-3])).parent
    raise ServerError("PostgreSQL is not installed: version 15 or later is needed, with initdb on PATH")
