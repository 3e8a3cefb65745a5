"""Restricted notes leave the ordinary views, and get views of their own.

Timelines that hold a restricted note are deleted here, and derived again when the database is next opened.
"""

import sqlalchemy as sa
from alembic import op

from chartline.store.migrations.twins import query_of, replace_view, twin_table, twin_view

revision = "0005"
down_revision = "0004"

# The derived table under each view.
_VIEWS = {
    "timeline_entries": "entries",
    "entry_mentions": "mentions",
    "note_frames": "frames",
    "risk_scores": "frames",
    "lesion_observations": "sightings",
    "medications": "medication_rows",
    "measurements": "measurement_rows",
    "tumours": "tumour_rows",
    "therapy_lines": "therapy_line_rows",
    "smoking": "smoking_rows",
}
_SHOWING_RESTRICTED = """
    SELECT p.person_id FROM notes n JOIN patients p ON p.patient_id = n.patient_id
    WHERE n.counts AND n.confidentiality = 'restricted'"""


def upgrade() -> None:
    op.create_table(
        "restricted_notes",
        sa.Column("person_id", sa.Text(), primary_key=True),
        sa.Column("revision_id", sa.BigInteger(), primary_key=True, autoincrement=False),
    )
    derived = sorted(set(_VIEWS.values()))
    for table in derived:
        twin_table(table)
    for view, table in _VIEWS.items():
        twin_view(view, table, "person_id" if view == "entry_mentions" else "patient_id")
    facts = query_of("patient_facts").replace("timeline_entries", "restricted_timeline_entries")
    replace_view("restricted_patient_facts", facts)
    also_restricted = "(n.counts OR n.id IN (SELECT revision_id FROM restricted_notes))"
    replace_view("restricted_patient_notes", query_of("patient_notes").replace("n.counts", also_restricted))

    for table in (*derived, "subjects"):
        op.execute(f"DELETE FROM {table} WHERE person_id IN ({_SHOWING_RESTRICTED})")
    op.execute(f"UPDATE patients SET derived_with = NULL WHERE person_id IN ({_SHOWING_RESTRICTED})")
    op.execute(
        "UPDATE notes SET counts = false WHERE patient_id IN "
        f"(SELECT patient_id FROM patients WHERE person_id IN ({_SHOWING_RESTRICTED}))"
    )
    op.execute("ALTER TABLE patients DROP COLUMN allows_restricted")
    op.execute(
        "INSERT INTO settings (name, value) SELECT 'restricted_views', 'to be filled' "
        "WHERE EXISTS (SELECT 1 FROM notes WHERE winner AND confidentiality = 'restricted')"
    )
