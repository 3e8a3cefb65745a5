import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from chartline.records.errors import InputError, OutageError
from chartline.store import StoreError, open_store, schema, tables, upgrade_database
from chartline.vocabulary import load_vocabulary
from tests.stages.timeline.support import written
from tests.store.support import as_bytes, labels


def test_the_migrations_give_the_tables_that_the_code_expects(store):
    with store.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})
        assert compare_metadata(context, tables.metadata) == []
        assert context.get_current_revision() == schema.HEAD


def test_upgrading_is_safe_twice_and_from_several_places_at_once(url, monkeypatch):
    # Separate processes share no such lock, so the database's own must do.
    monkeypatch.setattr(schema, "_ONE_AT_A_TIME", nullcontext())
    with ThreadPoolExecutor(3) as pool:
        before = [found for found, _ in pool.map(upgrade_database, [url] * 3)]
    assert sorted(before, key=bool) == [None, schema.HEAD, schema.HEAD]


def test_a_newer_database_is_refused(store, url):
    with store.database.writing() as connection:
        connection.execute(text(f"UPDATE {schema.VERSION_TABLE} SET version_num = '9999'"))
    for attempt in (lambda: open_store(url, load_vocabulary()), lambda: upgrade_database(url)):
        with pytest.raises(StoreError, match="from a newer Chartline"):
            attempt()


@pytest.mark.parametrize(
    "url", ["hunter2", "mysql://u:hunter2@h/d", "postgresql://u:hunter2@h:port/d", "postgresql://u:a@hunter2@h/d"]
)
def test_a_bad_url_is_refused_without_its_password(url):
    with pytest.raises(InputError, match="URL") as caught:
        open_store(url, load_vocabulary())
    assert "hunter2" not in str(caught.value)


def test_a_server_that_does_not_answer_is_an_outage():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(OutageError, match="does not answer") as caught:
            open_store(f"postgresql://u:hunter2@127.0.0.1:{unheard.getsockname()[1]}/d", load_vocabulary())
    assert "hunter2" not in str(caught.value)


def test_files_that_are_no_database_of_ours(tmp_path):
    (tmp_path / "text.db").write_text("not a database, " * 20)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE notes (a)")
    for name, error, cause in (
        ("text.db", StoreError, "not a database"),
        ("other.db", StoreError, "not Chartline's"),
        ("missing/new.db", InputError, "cannot be created"),
    ):
        with pytest.raises(error, match=cause):
            open_store(f"sqlite:///{tmp_path / name}", load_vocabulary())
    with pytest.raises(InputError, match="no database at"):
        open_store(f"sqlite:///{tmp_path}/new.db", load_vocabulary(), create=False)
    assert not (tmp_path / "new.db").exists()


def test_two_writers_on_the_same_patients_leave_correct_timelines(store, url):
    markup = "{Asthma|P o}. {CT|T o}. On {warfarin|R bo}."
    batches = [[written(f"2024-01-{day:02}", markup, patient_id=name) for name in "pq"] for day in range(1, 13)]

    def write(own):
        with open_store(url, load_vocabulary()) as writer:
            for batch in own:
                writer.save(batch)
                writer.timeline("p")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, [batches, [batch[::-1] for batch in reversed(batches)]]))
    with open_store("sqlite://", load_vocabulary()) as alone:
        alone.save([document for batch in batches for document in batch])
        assert [as_bytes(store, name) for name in "pq"] == [as_bytes(alone, name) for name in "pq"]


@pytest.mark.postgres
def test_every_method_reports_an_outage_and_works_again_after_it(postgres_server, postgres_url):
    document = written("2024-01-01", "{Asthma|P o}.")
    with open_store(postgres_url, load_vocabulary()) as store:
        postgres_server.stop()
        try:
            for call in (
                lambda: store.save([document]),
                lambda: store.unseen([document.note], "first"),
                lambda: store.timeline("p"),
                lambda: store.alias("p", "q", "ana"),
                lambda: store.erase("p"),
                store.ping,
            ):
                with pytest.raises(OutageError):
                    call()
        finally:
            postgres_server.start()
        store.save([document])
        assert labels(store) == ["asthma"]
