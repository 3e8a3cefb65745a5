"""Medications, measurements, tumours, lines of therapy and smoking. A person's rows come with their next rebuild."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

# For each view: the table under it, and its columns. A `!` marks one that is never null.
_VIEWS = {
    "medications": (
        "medication_rows",
        """entry_id:text! concept:text label:text! dose:float dose_upper:float dose_unit:text route:text
        every_hours:float as_needed:boolean! start:calendar end:calendar status:text! reason:text first_noted:day!
        last_noted:day!""",
    ),
    "measurements": (
        "measurement_rows",
        """entry_id:text! concept:text label:text! laterality:text number:float upper:float comparator:text unit:text
        finding:text text:text! date:calendar tumour_id:text first_noted:day!""",
    ),
    "tumours": (
        "tumour_rows",
        """id:text! entry_id:text! label:text! site:text laterality:text histology:text diagnosed:calendar
        progressed:calendar t:text n:text m:text stage:text stagings:json! grade:integer size_mm:float
        nodes_positive:integer nodes_examined:integer er:text pr:text her2:text metastases:json! first_noted:day!""",
    ),
    "therapy_lines": (
        "therapy_line_rows",
        """entry_id:text! tumour_id:text! line:integer! regimen:text! setting:text start:calendar end:calendar
        cycles:integer reason:text first_noted:day!""",
    ),
    "smoking": ("smoking_rows", "entry_id:text! status:text! pack_years:float quit:calendar first_noted:day!"),
}
_TYPES = {
    "text": sa.Text,
    "calendar": sa.Text,
    "day": sa.Date,
    "float": sa.Float,
    "integer": sa.Integer,
    "boolean": sa.Boolean,
    "json": sa.JSON,
}


def upgrade() -> None:
    op.create_table(
        "subjects", *(sa.Column(name, sa.Text(), primary_key=True) for name in ("person_id", "subject", "merge_key"))
    )
    for view, (table, listed) in _VIEWS.items():
        kinds = dict(column.split(":") for column in listed.split())
        dates = [name for name, kind in kinds.items() if kind == "calendar"]
        kinds |= {f"{name}_{bound}": "day" for name in dates for bound in ("earliest", "latest")}
        op.create_table(
            table,
            sa.Column("person_id", sa.Text(), primary_key=True),
            sa.Column("subject", sa.Text(), primary_key=True),
            sa.Column("position", sa.Integer(), primary_key=True, autoincrement=False),
            *(sa.Column(name, _TYPES[kind.rstrip("!")](), nullable="!" not in kind) for name, kind in kinds.items()),
        )
        if "concept" in kinds:
            op.create_index(f"ix_{table}_concept", table, ["concept"])
        columns = ", ".join(f'"{name}"' for name in kinds)
        op.execute(f"CREATE VIEW {view} AS SELECT person_id AS patient_id, {columns} FROM {table}")
