"""Reads the SQL views that analysts query."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import column, inspect, select, table

from chartline.records.errors import InputError
from chartline.store.database import in_parts
from chartline.store.store import Store

_TWIN = "restricted_"
_OF_NOBODY = "concept_ancestors"


class View:
    """It has what restricted notes say only if its store allows them. Blocks; raises InputError for an unknown name."""

    def __init__(self, store: Store, name: str) -> None:
        self._database = store.database
        with self._database.reading() as connection:
            present = inspect(connection).get_view_names()
            # Those that analysts have added have no twin.
            names = sorted(each for each in present if _TWIN + each in present or each == _OF_NOBODY)
            if name not in names:
                raise InputError(f"view must be one of {', '.join(names)}")
            described = inspect(connection).get_columns(name)
        read = _TWIN + name if store.allow_restricted and name != _OF_NOBODY else name
        self._table = table(read, *(column(each["name"], each["type"]) for each in described))
        # SQLite does not say the type of a column that is worked out.
        self.columns: dict[str, type] = {each["name"]: object for each in described}
        for each in described:
            with suppress(NotImplementedError):
                self.columns[each["name"]] = each["type"].python_type
        # The column of the id under which a person's timeline is kept.
        self.person = next((name for name in ("person_id", "patient_id") if name in self.columns), None)

    def rows(self, person_ids: Sequence[str]) -> Iterator[dict[str, Any]]:
        """Those of these people, person by person; or all of them, if the view is not about people."""
        query = select(self._table)
        queries = [query]
        if self.person:
            person = self._table.c[self.person]
            queries = [query.where(person.in_(part)).order_by(person) for part in in_parts(person_ids)]
        for each in queries:
            with self._database.reading() as connection:
                found = connection.execute(each).mappings().all()
            yield from map(dict, found)
