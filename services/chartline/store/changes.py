"""When each person's timeline or notes last changed."""

from datetime import UTC, datetime

from sqlalchemy import Connection, func, select, update

from chartline.store import tables


def clock(connection: Connection) -> datetime:
    """The database's time, since the machines that write to it may disagree."""
    if connection.dialect.name == "sqlite":
        return datetime.now(UTC)
    moment: datetime = connection.execute(select(func.clock_timestamp())).scalar_one()
    return moment.astimezone(UTC)


def stamp_of(moment: datetime) -> str:
    """Stamps sort as their moments do. A moment with no zone is local."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def mark_changed(connection: Connection, person_id: str) -> None:
    person = update(tables.patients).where(tables.patients.c.patient_id == person_id)
    connection.execute(person.values(changed_at=stamp_of(clock(connection))))
