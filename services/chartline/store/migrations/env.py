"""Runs the migrations inside the transaction that `schema.upgrade` has opened."""

from alembic import context

from chartline.store.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
