"""Turns a hospital's terminology into a file for `--vocabulary`."""

from chartline.vocabulary.importing.athena import import_athena, is_athena
from chartline.vocabulary.importing.draft import Draft, Summary
from chartline.vocabulary.importing.table import import_table

__all__ = ["Draft", "Summary", "import_athena", "import_table", "is_athena"]
