"""The access log names patients by keyed hashes too, so that it outlasts an erasure, and its rows are chained."""

import hmac
import json
import secrets
from hashlib import sha256

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_ROWS_AT_ONCE = 5000


def upgrade() -> None:
    with op.batch_alter_table("access_log") as log:
        log.alter_column("patient_id", existing_type=sa.Text(), nullable=True)
        for name in ("patient_hash", "note_hash", "chain"):
            log.add_column(sa.Column(name, sa.Text()))
    op.create_index("ix_access_log_patient_hash", "access_log", ["patient_hash"])
    if op.get_bind().scalar(sa.text("SELECT min(id) FROM access_log")) is not None:
        _chain(op.get_bind())


def _chain(connection: sa.Connection) -> None:
    setting = sa.text("INSERT INTO settings (name, value) VALUES (:name, :value) ON CONFLICT DO NOTHING")
    connection.execute(setting, {"name": "erasure_key", "value": secrets.token_hex(32)})
    key = connection.scalar(sa.text("SELECT value FROM settings WHERE name = 'erasure_key'"))

    def hashed(text: str) -> str:
        return hmac.new(key.encode(), text.encode(), "sha256").hexdigest()

    page = sa.text(f"SELECT * FROM access_log WHERE id > :after ORDER BY id LIMIT {_ROWS_AT_ONCE}")
    mark = sa.text("UPDATE access_log SET patient_hash = :patient, note_hash = :note, chain = :chain WHERE id = :id")
    last_id, chain = 0, ""
    while rows := connection.execute(page, {"after": last_id}).all():
        marks = []
        for row in rows:
            names_note = row.source is not None or row.note_id is not None
            patient = hashed(row.patient_id)
            note = hashed(json.dumps([row.source, row.note_id])) if names_note else None
            linked = [chain, row.id, row.accessed_at, row.user_name, row.address, row.action, patient, note]
            last_id, chain = row.id, sha256(json.dumps(linked).encode()).hexdigest()
            marks.append({"id": row.id, "patient": patient, "note": note, "chain": chain})
        connection.execute(mark, marks)
    connection.execute(setting, {"name": "access_log_head", "value": f"{last_id}:{chain}"})
