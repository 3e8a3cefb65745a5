"""When each person last changed, and the ids that OMOP exports have given."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("patients", sa.Column("changed_at", sa.Text()))
    # Nobody knows when they last changed, so the next export of changes has them all.
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    op.execute(sa.text("UPDATE patients SET changed_at = :now").bindparams(now=now))
    op.create_table(
        "omop_ids",
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("number", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("digest", sa.Text()),
        sa.Column("patient_id", sa.Text()),
        sa.Column("own", sa.Boolean(), nullable=False),
    )
    op.create_index("ix_omop_ids_digest", "omop_ids", ["digest"], unique=True)
    op.create_index("ix_omop_ids_patient_id", "omop_ids", ["patient_id"])
