"""Connections and transactions on SQLite and PostgreSQL, and their failures as errors that hold no patient's text."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Engine, Insert, StaticPool, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from chartline.records.errors import InputError, OutageError
from chartline.store.errors import classify

T = TypeVar("T")

_EXAMPLES = "such as sqlite:///chartline.db or postgresql://user@host/name"
_SQLITE_WAIT_SECONDS = 60
# Without keep-alives, a call to a server that vanished would wait for hours.
_POSTGRES_DEFAULTS = {
    **{"connect_timeout": "10", "keepalives_idle": "20", "keepalives_interval": "5", "keepalives_count": "3"},
    **{"tcp_user_timeout": "60000", "application_name": "chartline", "client_encoding": "utf8"},
}
_ADVISORY_LOCK = int.from_bytes(b"chartlin")
# Fewer than either database takes in one statement.
_MOST_PARAMETERS = 5000


class Database:
    """Thread-safe."""

    def __init__(self, url: str, *, create: bool = True) -> None:
        """Raises InputError for a URL that cannot be read, or for a missing SQLite file without `create`."""
        parsed = _parsed(url)
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        self.name = parsed.set(query={}).render_as_string(hide_password=True)
        # Runs at the start of each writing transaction, once no upgrade can be under way.
        self.before_writing: Callable[[Connection], None] = lambda _: None
        in_memory = self.is_sqlite and parsed.database in (None, "", ":memory:")
        # A database in memory lives in one connection, which threads must take in turn.
        self._turn: AbstractContextManager[object] = threading.RLock() if in_memory else nullcontext()
        self.is_read_only = self.is_sqlite and parsed.query.get("mode") == "ro"
        if self.is_sqlite and not in_memory and "uri" not in parsed.query:
            path = Path(parsed.database or "")
            _prepare_file(path, create)
            if not all(os.access(each, os.W_OK) for each in (path, path.resolve().parent)):
                self.is_read_only, parsed = True, _read_only(parsed, path.resolve())
        try:
            self._engine = _sqlite_engine(parsed, in_memory) if self.is_sqlite else _postgres_engine(parsed)
        except (ArgumentError, ValueError):
            raise InputError(f"the options of the database URL {self.name} cannot be read") from None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction that sees one moment of the database. Raises OutageError or StoreError."""
        with self._connection() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self, *, alone: bool = False) -> Iterator[Connection]:
        """A transaction that commits on leaving. Blocks for other writers on SQLite, or anywhere with `alone`."""
        with self._connection() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(
                    f"SELECT pg_advisory_xact_lock{'' if alone else '_shared'}({_ADVISORY_LOCK})"
                )
            self.before_writing(connection)
            yield connection
            connection.commit()

    def wait_for_writers(self) -> None:
        """Blocks until the transactions that are writing now have ended."""
        if not self.is_read_only:
            with self.writing(alone=True):
                pass

    def flush_log(self) -> None:
        """Empty SQLite's write-ahead log, where deleted text would linger."""
        if self.is_sqlite:
            with self._connection() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        connected = False
        try:
            with self._turn, self._engine.connect() as connection:
                connected = True
                yield connection
        except PoolTimeoutError:
            raise OutageError(f"the database {self.name} is busy: no connection came free") from None
        except DBAPIError as error:
            raise classify(error, self.name, connected=connected) from None


def insert_missing(connection: Connection, table: Table) -> Insert:
    """An INSERT that passes over rows whose key is already there."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table).on_conflict_do_nothing()
    return postgresql.insert(table).on_conflict_do_nothing()


def in_parts(values: Sequence[T]) -> Iterator[Sequence[T]]:
    """Lists that are short enough for `IN`."""
    return (values[start : start + _MOST_PARAMETERS] for start in range(0, len(values), _MOST_PARAMETERS))


def _parsed(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        # It is not repeated, since a password in it could not be told apart.
        raise InputError(f"the database URL cannot be read: give one {_EXAMPLES}") from None
    if "@" in (parsed.host or ""):
        raise InputError("the database URL cannot be read: write an @ in a password as %40")
    if parsed.get_backend_name() in ("postgresql", "postgres"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.get_backend_name() != "sqlite":
        raise InputError(f"the database must be SQLite or PostgreSQL: give a URL {_EXAMPLES}")
    if parsed.host or parsed.username:
        raise InputError("a SQLite URL has three slashes before a relative path, and four before an absolute one")
    return parsed.set(drivername="sqlite")


def _prepare_file(path: Path, create: bool) -> None:
    try:
        if path.exists():
            return
        if not create:
            raise InputError(f"there is no database at {path}: give --db, or make one with `chartline ingest`")
        # Only its owner may read a new file of patients' notes.
        path.touch(mode=0o600)
    except (OSError, ValueError) as error:
        raise InputError(f"the database {path} cannot be created: {getattr(error, 'strerror', error)}") from None


def _read_only(url: URL, path: Path) -> URL:
    """SQLite must make a file beside the database to read it, unless it is there or nobody can be writing."""
    needs_no_file = Path(f"{path}-wal").exists() or os.access(path.parent, os.W_OK)
    options = {"uri": "true", "mode": "ro"} | ({} if needs_no_file else {"immutable": "1"})
    return url.set(database=path.as_uri()).update_query_dict(options)


def _sqlite_engine(url: URL, in_memory: bool) -> Engine:
    arguments = {"timeout": _SQLITE_WAIT_SECONDS, "check_same_thread": False, "isolation_level": None}
    engine = create_engine(
        url, connect_args=arguments, hide_parameters=True, poolclass=StaticPool if in_memory else None
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        # The mode lasts. Setting it fails at once, without waiting, while another process is doing the same.
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode = WAL")
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "cache_size = -32000"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(url: URL) -> Engine:
    arguments = {name: value for name, value in _POSTGRES_DEFAULTS.items() if name not in url.query}
    return create_engine(
        url, connect_args=arguments, hide_parameters=True, pool_pre_ping=True, isolation_level="READ COMMITTED"
    )
