"""Patients' authorities, what feeds say about revisions, and their merges, unlinks and moves.

Stored notes count as having stated their confidentiality, so a restriction that was lifted stays lifted.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("patients", sa.Column("sent_as", sa.Text()))
    op.add_column("patients", sa.Column("identifiers", sa.JSON()))
    op.create_index("ix_patients_sent_as", "patients", ["sent_as"])
    op.add_column("erasures", sa.Column("authorities", sa.JSON()))
    op.create_index("ix_annotations_pipeline", "annotations", ["pipeline"])

    op.add_column("notes", sa.Column("moved_from", sa.Text()))
    op.add_column("notes", sa.Column("identifier", sa.JSON()))
    op.add_column("notes", sa.Column("feed", sa.JSON()))
    op.add_column("notes", sa.Column("states_confidentiality", sa.Boolean(), nullable=False, server_default=sa.true()))
    op.add_column("notes", sa.Column("revises", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("notes", sa.Column("first_received_at", sa.BigInteger()))
    op.add_column("notes", sa.Column("left_out", sa.Text()))
    op.create_index("ix_notes_moved_from", "notes", ["moved_from"])
    op.create_index("ix_notes_study", "notes", ["note_id", "source", "day", "revises"])

    op.create_table(
        "patient_changes",
        *(
            sa.Column(name, sa.Text(), nullable=False)
            for name in ("digest", "kind", "former_id", "patient_id", "source")
        ),
        *(sa.Column(name, sa.Text()) for name in ("account", "visit", "new_account", "new_visit", "happened_at")),
        sa.Column("received_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_index("ix_patient_changes_former_id", "patient_changes", ["former_id"])
    op.create_index("ix_patient_changes_patient_id", "patient_changes", ["patient_id"])
