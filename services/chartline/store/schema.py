"""Brings a database to the schema of this version, with Alembic."""

import threading
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from chartline.store.database import Database
from chartline.store.errors import StoreError

# The newest migration's number, from its file's name, so that opening a database need not load Alembic.
HEAD = max(path.name[:4] for path in Path(__file__).with_name("migrations").glob("versions/[0-9]*.py"))
# A hospital's own Alembic history may share the database.
VERSION_TABLE = "chartline_version"
_VERSION_QUERY = text(f"SELECT version_num FROM {VERSION_TABLE}")

# Alembic keeps the running migration in a module's globals.
_ONE_AT_A_TIME = threading.Lock()


def upgrade_database(url: str) -> tuple[str | None, str]:
    """Create or upgrade the database at this URL. Returns and raises what `upgrade` does."""
    with closing(Database(url)) as database:
        return upgrade(database)


def upgrade(database: Database, to: str = HEAD) -> tuple[str | None, str]:
    """The versions before and after. Blocks while anyone else writes or upgrades. Raises StoreError if it is newer."""
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    with _ONE_AT_A_TIME, database.writing(alone=True) as connection:
        before = _version(connection)
        if before is None:
            _refuse_others_tables(connection, database)
        elif before not in {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}:
            raise _too_new(database, before)
        config.attributes["connection"] = connection
        command.upgrade(config, to)
    return before, to


def require_current(database: Database) -> None:
    """An empty database is set up, and SQLite is upgraded. A server's data is migrated only when its owner asks.

    From then on each write checks the version again, since a newer Chartline may migrate it under this one.
    """
    with database.reading() as connection:
        found = _version(connection)
    if database.is_read_only and (found is None or found < HEAD):
        raise StoreError(f"the database {database.name} is read-only and must be upgraded: open a writable copy")
    if found is None or (found < HEAD and database.is_sqlite):
        upgrade(database)
    else:
        _refuse_other_version(database, found)
    database.before_writing = lambda connection: _refuse_other_version(database, connection.scalar(_VERSION_QUERY))


def check_version(database: Database) -> None:
    """Changes nothing. Raises StoreError unless the schema is this version's."""
    with database.reading() as connection:
        _refuse_other_version(database, _version(connection))


def _refuse_other_version(database: Database, found: str | None) -> None:
    if found is None or found < HEAD:
        state = "an older schema" if found else "no tables yet"
        raise StoreError(f"the database {database.name} has {state}: run `chartline db upgrade`")
    if found > HEAD:
        raise _too_new(database, found)


def _version(connection: Connection) -> str | None:
    version: str | None = connection.scalar(_VERSION_QUERY) if inspect(connection).has_table(VERSION_TABLE) else None
    return version


def _refuse_others_tables(connection: Connection, database: Database) -> None:
    from chartline.store.tables import metadata

    taken = sorted(set(inspect(connection).get_table_names()) & set(metadata.tables))
    if taken:
        raise StoreError(
            f"the database {database.name} already has a table '{taken[0]}' that is not Chartline's: "
            "give an empty database or schema"
        )


def _too_new(database: Database, version: str) -> StoreError:
    return StoreError(
        f"the database {database.name} has schema {version}, from a newer Chartline than this one (schema {HEAD}): "
        "upgrade Chartline"
    )
