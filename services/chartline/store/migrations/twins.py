"""For migrations: the twins of derived tables and of views, which also hold what restricted notes say.

A migration that changes a derived table changes `restricted_TABLE` alike. One that adds or changes a view then calls
`twin_view`. A test compares every view with its twin.
"""

import re

import sqlalchemy as sa
from alembic import op


def twin_table(name: str) -> None:
    """Creates `restricted_NAME`, with the same columns and an index on `person_id`."""
    columns = sa.inspect(op.get_bind()).get_columns(name)
    op.create_table(f"restricted_{name}", *(sa.Column(column["name"], column["type"]) for column in columns))
    op.create_index(f"ix_restricted_{name}_person_id", f"restricted_{name}", ["person_id"])


def twin_view(name: str, table: str, person: str = "patient_id") -> None:
    """Creates or replaces `restricted_NAME`. The view reads the derived `table`, and `person` is its person's id."""
    replace_view(
        f"restricted_{name}",
        f"""SELECT * FROM (WITH {table} AS (SELECT * FROM restricted_{table}) {query_of(name)}) whole
        UNION ALL SELECT * FROM {name} v
        WHERE NOT EXISTS (SELECT 1 FROM restricted_notes r WHERE r.person_id = v.{person})""",
    )


def query_of(view: str) -> str:
    definition = sa.inspect(op.get_bind()).get_view_definition(view)
    return re.sub(r"^CREATE VIEW \w+ AS", "", definition).strip().rstrip(";")


def replace_view(name: str, query: str) -> None:
    connection = op.get_bind()
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")
        connection.exec_driver_sql(f"CREATE VIEW {name} AS {query}")
    else:
        # This keeps the grants on the view, and the analysts' own views that read it.
        connection.exec_driver_sql(f"CREATE OR REPLACE VIEW {name} AS {query}")
