"""The first schema, and the views for analysts."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

_VIEWS = {
    "patient_notes": """
        SELECT n.patient_id, p.person_id, n.source, n.note_id, n.created_at, n.day,
               coalesce(a.language, n.language) AS language, a.skipped, n.version, n.updated_at, n.status, n.replaces,
               n.confidentiality, n.note_type, n.encounter_id, n.born_on AS birth_date, n.metadata, n.text
        FROM notes n JOIN patients p ON p.patient_id = n.patient_id JOIN annotations a ON a.revision_id = n.id
        WHERE n.counts""",
    "timeline_entries": """
        SELECT id, person_id AS patient_id, label, concept, codes, category, laterality, value, unit, polarity,
               modality, experiencer, planned, date, date_basis, earliest, latest, end_date, ongoing, first_noted,
               last_noted, confidence, salience, conflicts, review
        FROM entries""",
    "entry_mentions": """
        SELECT m.entry_id, n.patient_id, m.person_id, n.source, n.note_id, m."begin", m."end", m.text
        FROM mentions m JOIN notes n ON n.id = m.revision_id""",
    "patient_facts": """
        SELECT * FROM timeline_entries
        WHERE polarity = 'pos' AND modality = 'actual' AND experiencer = 'patient' AND NOT planned
          AND coalesce(review, '') <> 'rejected'""",
    "note_frames": """
        SELECT f.person_id AS patient_id, n.source, n.note_id, n.day AS date, f.type, f.object, f.laterality,
               f.temporality, f.fields, f.mentions
        FROM frames f JOIN notes n ON n.id = f.revision_id""",
    "lesion_observations": """
        SELECT s.person_id AS patient_id, s.lesion_id, s.label, s.organ, s.laterality, s.quadrant, s.clock,
               s.distance_mm, n.day AS date, s.size_mm, s.score, n.source, n.note_id, s."begin", s."end", s.text
        FROM sightings s JOIN notes n ON n.id = s.revision_id""",
    "risk_scores": """
        SELECT f.person_id AS patient_id, n.day AS date, f.laterality, max(f.score) AS score, n.source, n.note_id
        FROM frames f JOIN notes n ON n.id = f.revision_id
        WHERE f.type = 'risk_score' AND f.temporality = 'overlap' AND f.score IS NOT NULL
        GROUP BY f.person_id, n.id, n.day, n.source, n.note_id, f.laterality""",
    "concept_ancestors": "SELECT concept, ancestor FROM concept_ancestry",
}


def upgrade() -> None:
    op.create_table(
        "concept_ancestry",
        sa.Column("concept", sa.Text(), nullable=False),
        sa.Column("ancestor", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("concept", "ancestor"),
    )
    op.create_index("ix_concept_ancestry_ancestor", "concept_ancestry", ["ancestor"])
    op.create_table(
        "decisions",
        sa.Column("id", _SERIAL, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("patient_id", sa.Text(), nullable=False),
        sa.Column("same_as", sa.Text()),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("note_id", sa.Text()),
        sa.Column("begin", sa.Integer()),
        sa.Column("end", sa.Integer()),
        sa.Column("quote", sa.Text()),
        sa.Column("leading", sa.Text(), nullable=False),
        sa.Column("trailing", sa.Text(), nullable=False),
        sa.Column("changes", sa.JSON(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("made_at", sa.Text(), nullable=False),
        sa.Column("undone_by", sa.Text()),
        sa.Column("undone_at", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_decisions_patient_id", "decisions", ["patient_id"])
    op.create_table(
        "entries",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.Column("merge_key", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("concept", sa.Text()),
        sa.Column("codes", sa.JSON(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("laterality", sa.Text()),
        sa.Column("value", sa.Text()),
        sa.Column("unit", sa.Text()),
        sa.Column("polarity", sa.Text(), nullable=False),
        sa.Column("modality", sa.Text(), nullable=False),
        sa.Column("experiencer", sa.Text(), nullable=False),
        sa.Column("planned", sa.Boolean(), nullable=False),
        sa.Column("date", sa.Text()),
        sa.Column("date_basis", sa.Text()),
        sa.Column("earliest", sa.Date()),
        sa.Column("latest", sa.Date()),
        sa.Column("end_date", sa.Text()),
        sa.Column("ongoing", sa.Boolean()),
        sa.Column("first_noted", sa.Date(), nullable=False),
        sa.Column("last_noted", sa.Date(), nullable=False),
        sa.Column("confidence", sa.Float(), nullable=False),
        sa.Column("salience", sa.Float(), nullable=False),
        sa.Column("conflicts", sa.JSON(), nullable=False),
        sa.Column("review", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_entries_concept", "entries", ["concept", "latest"])
    op.create_index("ix_entries_key", "entries", ["person_id", "merge_key"])
    op.create_table(
        "erasures",
        sa.Column("id_hash", sa.Text(), nullable=False),
        sa.Column("batch", sa.Text(), nullable=False),
        sa.Column("erased_at", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id_hash"),
    )
    op.create_table(
        "notes",
        sa.Column("id", _SERIAL, nullable=False),
        sa.Column("patient_id", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("note_id", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("winner", sa.Boolean(), nullable=False),
        sa.Column("counts", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("language", sa.Text()),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.Text()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("replaces", sa.Text()),
        sa.Column("confidentiality", sa.Text(), nullable=False),
        sa.Column("note_type", sa.Text()),
        sa.Column("encounter_id", sa.Text()),
        sa.Column("birth_date", sa.Text()),
        sa.Column("born_on", sa.Date()),
        sa.Column("received_at", sa.BigInteger(), nullable=False),
        sa.Column("metadata", sa.JSON(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("patient_id", "source", "note_id", "digest", name="uq_notes_revision"),
    )
    op.create_table(
        "patients",
        sa.Column("patient_id", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.Column("derived_with", sa.Text()),
        sa.Column("allows_restricted", sa.Boolean()),
        sa.PrimaryKeyConstraint("patient_id"),
    )
    op.create_index("ix_patients_person_id", "patients", ["person_id"])
    op.create_table(
        "pipelines",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("rank", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "settings",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "annotations",
        sa.Column("revision_id", sa.BigInteger(), nullable=False),
        sa.Column("pipeline", sa.Text(), nullable=False),
        sa.Column("language", sa.Text()),
        sa.Column("skipped", sa.Text()),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["revision_id"], ["notes.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("revision_id"),
    )
    op.create_table(
        "mentions",
        sa.Column("revision_id", sa.BigInteger(), nullable=False),
        sa.Column("begin", sa.Integer(), nullable=False),
        sa.Column("end", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.Column("merge_key", sa.Text(), nullable=False),
        sa.Column("entry_id", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("follows", sa.Text(), nullable=False),
        sa.Column("claim", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["revision_id"], ["notes.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("revision_id", "begin", "end"),
    )
    op.create_index("ix_mentions_entry_id", "mentions", ["entry_id"])
    op.create_index("ix_mentions_key", "mentions", ["person_id", "merge_key"])
    op.create_table(
        "frames",
        sa.Column("revision_id", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("person_id", "type", "object")),
        *(sa.Column(name, sa.JSON(), nullable=False) for name in ("fields", "mentions")),
        *(sa.Column(name, sa.Text()) for name in ("laterality", "temporality")),
        sa.Column("score", sa.Integer()),
        sa.ForeignKeyConstraint(["revision_id"], ["notes.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("revision_id", "position"),
    )
    op.create_index("ix_frames_person_id", "frames", ["person_id"])
    op.create_table(
        "sightings",
        sa.Column("revision_id", sa.BigInteger(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("lesion_id", "person_id", "label", "text")),
        *(sa.Column(name, sa.Text()) for name in ("organ", "laterality", "quadrant")),
        *(sa.Column(name, sa.Float()) for name in ("clock", "distance_mm", "size_mm")),
        sa.Column("score", sa.Integer()),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("begin", "end")),
        sa.ForeignKeyConstraint(["revision_id"], ["notes.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("lesion_id", "revision_id"),
    )
    op.create_index("ix_sightings_person_id", "sightings", ["person_id"])
    op.create_index("ix_sightings_revision_id", "sightings", ["revision_id"])
    op.create_table(
        "access_log",
        sa.Column("id", _SERIAL, nullable=False),
        sa.Column("accessed_at", sa.Text(), nullable=False),
        sa.Column("user_name", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("patient_id", sa.Text(), nullable=False),
        sa.Column("source", sa.Text()),
        sa.Column("note_id", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_access_log_patient_id", "access_log", ["patient_id"])
    for name, query in _VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
