import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import text

from chartline import Chartline
from chartline.store import AccessLog, Subject, open_store, schema
from chartline.store.database import Database
from chartline.vocabulary import load_vocabulary
from tests.cli.running import run
from tests.stages.timeline.support import written
from tests.store.support import dump


def change(store, statement):
    with store.database.writing() as connection:
        connection.execute(text(statement))


def test_commands_and_python_are_logged_and_the_log_outlasts_an_erasure(store, url):
    store.save([written("2024-06-15", "{Gout|P o}.", patient_id=name, note_id="note-7") for name in ("mrn-1", "mrn-2")])
    db = ("--db", url)
    run("timeline", "mrn-1", *db)
    run("export", *db)
    number = run("decide", "confirm", "mrn-1", "--note", "note-7", "--span", "0:4", "--author", "bo", *db).out.strip()
    run("decisions", "undo", number, *db)
    with Chartline(url) as api:
        api.timeline("mrn-1")
        api.table("medications")
    run("alias", "mrn-2", "mrn-1", *db)
    run("erase", "mrn-2", *db)
    records = run("access-log", "mrn-1", *db).lines[::-1]
    assert [(each["address"].partition("@")[0], each["action"]) for each in records] == [
        ("command", "read timeline"),
        *[("command", "export csv")] * 2,
        ("command", "confirm"),
        ("command", "undo"),
        ("python", "read timeline"),
        *[("python", "export medications")] * 2,
        *[("command", "alias")] * 2,
        *[("command", "erase")] * 2,
    ]
    assert len({each["patient_hash"] for each in records}) == 2
    assert not any(word in json.dumps(dump(store)) for word in ("mrn-", "note-7"))
    run("access-log", "--verify", *db)
    run("erase", "mrn-1", "--undo", *db)
    assert "intact: 13 records" in run("access-log", "--verify", *db).err


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("UPDATE access_log SET user_name = 'bo' WHERE id = 2", "record 2 was changed"),
        ("UPDATE access_log SET patient_id = 'z' WHERE id = 2", "of record 2 was changed"),
        ("UPDATE access_log SET note_id = NULL WHERE id = 2", "of record 2 was changed"),
        ("UPDATE access_log SET patient_id = NULL, source = NULL, note_id = NULL WHERE id = 2", "of record 2"),
        ("DELETE FROM access_log WHERE id = 1", "before it were removed"),
        ("DELETE FROM access_log WHERE id = 2", "before it were removed"),
        ("DELETE FROM access_log WHERE id = 3", "after 2 were removed"),
        ("DELETE FROM access_log", "after 0 were removed"),
    ],
)
def test_verify_finds_a_changed_or_removed_record(store, url, statement, said):
    AccessLog(store).record("ana", "here", "read note", [Subject(name, "", "n") for name in "abc"])
    change(store, statement)
    assert said in run("access-log", "--verify", "--db", url, status=1).err
    AccessLog(store).record("ana", "here", "read note", [None])
    run("access-log", "--verify", "--db", url, status=1)


def test_a_log_that_is_rewritten_whole_lacks_the_head_that_was_kept(store, url):
    AccessLog(store).record("ana", "here", "read note", [Subject("a")])
    head = run("access-log", "--verify", "--db", url).out
    AccessLog(store).record("ana", "here", "read note", [Subject("b")])
    run("access-log", "--verify", "--head", head, "--db", url)
    change(store, "DELETE FROM access_log")
    change(store, "DELETE FROM settings WHERE name = 'access_log_head'")
    AccessLog(store).record("bo", "here", "read note", [Subject("a")])
    assert "no longer holds" in run("access-log", "--verify", "--head", head, "--db", url, status=1).err


def test_writers_at_once_make_one_chain(store):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: AccessLog(store).record("ana", "here", "list", [Subject(str(n)), None]), range(20)))
    found = AccessLog(store).verify()
    assert (found.records, found.faults) == (40, [])


def test_an_upgrade_chains_the_records_that_were_there(url):
    with closing(Database(url)) as old:
        schema.upgrade(old, "0001")
        with old.writing() as connection:
            rows = "(1, 't', 'Zoé', 'a', 'list', 'p', NULL, NULL), (4, 't', 'bo', 'a', 'read note', 'p', '', 'é')"
            connection.execute(text(f"INSERT INTO access_log VALUES {rows}"))
        schema.upgrade(old)
    with open_store(url, load_vocabulary()) as store:
        log = AccessLog(store)
        log.record("ana", "here", "list", [Subject("p")])
        assert ([each.user_name for each in log.latest(9, "p")], log.verify().faults) == (["ana", "bo", "Zoé"], [])
