"""Decisions that were made together are one action, and each knows its sentence so that it holds for copies."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

from chartline.records.decision import hash_of, letters_of

revision = "0008"
down_revision = "0007"

_WITH_THEIR_NOTES = """
    SELECT d.id, d."begin", d."end", d.quote, d."leading", d."trailing", n.text, n.day, a.body
    FROM decisions d
    JOIN notes n ON n.patient_id = d.patient_id AND n.source = d.source AND n.note_id = d.note_id AND n.winner
    JOIN annotations a ON a.revision_id = n.id
    WHERE d.undone_at IS NULL AND d.quote IS NOT NULL"""


def upgrade() -> None:
    op.add_column("decisions", sa.Column("action", sa.BigInteger()))
    op.add_column("decisions", sa.Column("passage", sa.JSON(none_as_null=True)))
    # The viewer gave one time stamp to the decisions on an entry's mentions.
    op.execute(
        "UPDATE decisions SET action = (SELECT min(d.id) FROM decisions d WHERE d.made_at = decisions.made_at "
        "AND d.author = decisions.author AND d.kind = decisions.kind AND (d.kind <> 'alias' OR d.id = decisions.id))"
    )
    op.create_index("ix_decisions_action", "decisions", ["action"])
    connection = op.get_bind()
    decisions = sa.table("decisions", sa.column("id"), sa.column("passage", sa.JSON(none_as_null=True)))
    for row in connection.execute(sa.text(_WITH_THEIR_NOTES)).all():
        connection.execute(decisions.update().where(decisions.c.id == row.id).values(passage=_passage(row)))


def _passage(row: Any) -> dict[str, Any] | None:
    around = row.leading + row.quote + row.trailing
    begin = row.text.index(around) + len(row.leading) if row.text.count(around) == 1 else row.begin
    end, body = begin + len(row.quote), json.loads(row.body) if row.text else {}
    held = [each for each in body.get("sentences", ()) if each["begin"] < end and begin < each["end"]]
    if row.text[begin:end] != row.quote or not held:
        return None
    section = next((each["name"] for each in body.get("sections", ()) if each["begin"] <= begin < each["end"]), None)
    before, after = letters_of(row.text[held[0]["begin"] : begin]), letters_of(row.text[end : held[-1]["end"]])
    digest = hash_of(before + letters_of(row.quote) + after)
    return {"digest": digest, "before": len(before), "after": len(after), "section": section, "day": str(row.day)}
