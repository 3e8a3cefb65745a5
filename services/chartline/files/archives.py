"""The ZIP archives that DOCX and xlsx files are."""

import zipfile
import zlib
from typing import IO

from chartline.files import limits
from chartline.records.errors import InputError

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, KeyError, OverflowError)
DAMAGED = "the ZIP, DOCX or xlsx file is damaged"


def open_archive(stream: IO[bytes]) -> zipfile.ZipFile:
    """Raises InputError."""
    try:
        return zipfile.ZipFile(stream)
    except ZIP_ERRORS:
        raise InputError(DAMAGED) from None


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Raises InputError, before anything is unpacked if it would be too much."""
    try:
        member = archive.getinfo(name)
        if member.file_size > limits.UNPACKED_DOCUMENT_BYTES:
            raise limits.too_large("the unpacked document", limits.UNPACKED_DOCUMENT_BYTES)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(DAMAGED)
        with archive.open(member) as file:
            return file.read(member.file_size)
    except ZIP_ERRORS:
        raise InputError(DAMAGED) from None
