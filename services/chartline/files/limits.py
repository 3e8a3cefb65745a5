"""The largest input that is read. Each is far above what hospitals send, and keeps memory and time bounded."""

from chartline.records.errors import InputError
from chartline.records.note import LONGEST_TEXT

MIB = 1024 * 1024
NOTE_CHARACTERS = LONGEST_TEXT
# One HL7 message, JSON value, line or document file.
MESSAGE_BYTES = 64 * MIB
UNPACKED_DOCUMENT_BYTES = 64 * MIB
UNPACKED_WORKBOOK_BYTES = 1024 * MIB
RTF_BYTES = 16 * MIB
# Bundles within Bundles, documents within documents.
CONTAINER_DEPTH = 8
MARKUP_DEPTH = 250
HL7_SEGMENTS = 200_000
PDF_PAGES = 5000


def check_length(characters: int) -> None:
    if characters > NOTE_CHARACTERS:
        raise InputError(f"the text is longer than the limit of {NOTE_CHARACTERS:,} characters")


def too_large(what: str, limit: int) -> InputError:
    return InputError(f"{what} is larger than the limit of {limit // MIB} MiB")
