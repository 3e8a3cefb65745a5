"""The queries of docs/sql.md, on both databases."""

import re
from dataclasses import fields

import pytest

from chartline.records.entry import Entry
from chartline.store import open_store
from chartline.vocabulary import load_vocabulary
from tests.stages.timeline.support import written
from tests.support import REPOSITORY

PAGE = (REPOSITORY / "docs" / "sql.md").read_text(encoding="utf-8")
ANNE = {"patient_id": "anne", "birth_date": "1960-01-24"}
RECORDS = [
    written(
        "2010-01-23", "{Right core biopsy|T o right}: {ductal carcinoma|P o right}, {ER|T o} {NEGATIVE|V}.", **ANNE
    ),
    written(
        "2010-05-31", "{Adriamycin|R bo from:t} since {2/10/10|date 2010-02-10 #t}. No {tamoxifen|R o neg}.", **ANNE
    ),
    written("2010-07-10", "{Right mastectomy|R o right} after {Taxol|R b}.", **ANNE),
    written("2011-02-03", "{Left core biopsy|T o left}: {lobular carcinoma|P o left}, {ER|T o} {positive|V}.", **ANNE),
    written("2011-02-04", "{Left lumpectomy|R a left} is planned.", **ANNE),
    written("2011-02-15", "{Left segmental mastectomy|R o left}.", patient_id="anne-2"),
    written("2011-06-01", "On {Nolvadex|R bo from:t} since {April|date 2011-04 #t}.", **ANNE),
    written(
        "2020-03-01",
        "{Cancer du côlon|P b in:t} en {2015|date 2015 #t}, {FOLFOX|R b}. {Tamoxifène|R b to:u} jusqu'en "
        "{2012|date 2012 #u}.",
        "fr",
        patient_id="bea",
        birth_date="1950-06-30",
    ),
    written(
        "2020-03-01",
        "Mother had {breast cancer|P b other} and {chemotherapy|R b other}. {Tamoxifen|R a} is planned. "
        "Possible {lymphoma|P o hedged}.",
        patient_id="cleo",
    ),
]
ANSWERS = {
    "When chemotherapy began": ["anne 2010-02-10 2010-02-10", "bea None 2020-03-01"],
    "Everyone on tamoxifen": ["anne 2011-04 2011-06-01"],
    "ER status by side": ["anne right negative 2010-01-23", "anne left positive 2011-02-03"],
    "Age at the first diagnosis of cancer": ["anne 49", "bea 65"],
    "Surgery within 90 days of a biopsy": ["anne 2011-02-03 2011-02-15 lumpectomy"],
    "The words behind an entry": ["anne 2011-02-04 Left lumpectomy", "anne 2011-02-15 Left segmental mastectomy"],
}


def examples(dialect):
    for section in PAGE.split("\n### ")[1:]:
        queries = re.findall(r"```sql\n(.*?)```", section, re.DOTALL)
        (query,) = [q for q in queries if not q.startswith("--") or q.lower().startswith(f"-- {dialect}")]
        yield section.partition("\n")[0], query


def test_every_documented_query_gives_its_answer(store):
    store.save(RECORDS)
    store.alias("anne-2", "anne", "ana")
    with store.database.reading() as connection:
        found = {
            title: [" ".join(map(str, row)) for row in connection.exec_driver_sql(query)]
            for title, query in examples(connection.dialect.name)
        }
    assert found == ANSWERS


def test_the_views_have_the_documented_columns(store):
    with store.database.reading() as connection:
        columns = {
            view: set(connection.exec_driver_sql(f"SELECT * FROM {view}").keys())
            for view in ("patient_facts", "timeline_entries", "entry_mentions", "patient_notes")
        }
    of_entry = {field.name for field in fields(Entry)} - {"mentions"} | {"patient_id"}
    assert columns["patient_facts"] == columns["timeline_entries"] == of_entry
    for view in ("entry_mentions", "patient_notes"):
        documented = re.findall(rf"^\| `{view}` \|(.*)", PAGE, re.MULTILINE)[-1]
        assert columns[view] == set(re.findall(r'`"?(\w+)"?`', documented))


@pytest.mark.parametrize(
    "lookup",
    [
        *(f"patient_facts WHERE {column} = 'x'" for column in ("patient_id", "concept", "id")),
        *(f"entry_mentions WHERE {column} = 'x'" for column in ("entry_id", "person_id")),
        *(f"patient_notes WHERE {column} = 'x'" for column in ("patient_id", "person_id")),
        "patient_facts JOIN concept_ancestors USING (concept) WHERE ancestor = 'x'",
    ],
)
def test_a_documented_lookup_reads_no_whole_table(lookup):
    with open_store("sqlite://", load_vocabulary()) as store, store.database.reading() as connection:
        steps = [row[-1] for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN SELECT * FROM {lookup}")]
    assert steps
    assert all(step.startswith("SEARCH") for step in steps), steps


@pytest.mark.postgres
def test_the_documented_grant_shows_facts_and_no_note(postgres_url):
    (grant,) = re.findall(r"^GRANT .* TO analyst;", PAGE, re.MULTILINE)
    with open_store(postgres_url, load_vocabulary()) as store:
        store.save(RECORDS)
        # It is never committed, since a role would outlive the test's database.
        with store.database.reading() as connection:
            for statement in ("CREATE ROLE analyst", grant, "SET LOCAL ROLE analyst"):
                connection.exec_driver_sql(statement)
            assert connection.exec_driver_sql("SELECT count(*) FROM patient_facts").scalar_one() > 5
            assert not connection.exec_driver_sql("SELECT has_table_privilege('notes', 'SELECT')").scalar_one()
