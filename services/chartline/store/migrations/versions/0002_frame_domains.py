"""Each frame names its domain, a risk score of 4 has its letter, and a lesion can have gone."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_VIEWS = {
    "note_frames": """
        SELECT f.person_id AS patient_id, n.source, n.note_id, n.day AS date, f.type, f.object, f.laterality,
               f.temporality, f.fields, f.mentions, f.domain
        FROM frames f JOIN notes n ON n.id = f.revision_id""",
    "lesion_observations": """
        SELECT s.person_id AS patient_id, s.lesion_id, s.label, s.organ, s.laterality, s.quadrant, s.clock,
               s.distance_mm, n.day AS date, s.size_mm, s.score, n.source, n.note_id, s."begin", s."end", s.text,
               s.subcategory, s.resolved
        FROM sightings s JOIN notes n ON n.id = s.revision_id""",
    "risk_scores": """
        SELECT f.person_id AS patient_id, n.day AS date, f.laterality, max(f.score) AS score, n.source, n.note_id,
               CASE WHEN max(f.score) = 4 THEN max(f.subcategory) END AS subcategory
        FROM frames f JOIN notes n ON n.id = f.revision_id
        WHERE f.domain = 'breast' AND f.type = 'risk_score' AND f.temporality = 'overlap' AND f.score IS NOT NULL
        GROUP BY f.person_id, n.id, n.day, n.source, n.note_id, f.laterality""",
}


def upgrade() -> None:
    op.add_column("frames", sa.Column("domain", sa.Text(), nullable=False, server_default="breast"))
    op.add_column("frames", sa.Column("subcategory", sa.Text()))
    op.add_column("sightings", sa.Column("subcategory", sa.Text()))
    op.add_column("sightings", sa.Column("resolved", sa.Boolean(), nullable=False, server_default=sa.false()))
    for name, query in _VIEWS.items():
        if op.get_bind().dialect.name == "sqlite":
            op.execute(f"DROP VIEW {name}")
            op.execute(f"CREATE VIEW {name} AS {query}")
        else:
            # This keeps the grants on the view, and the analysts' own views that read it.
            op.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
