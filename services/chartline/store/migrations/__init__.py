"""Alembic's scripts. They are numbered in order, and `schema.HEAD` names the last."""
