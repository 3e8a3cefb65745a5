"""The text of RTF."""

import codecs
import re

from striprtf.striprtf import rtf_to_text

from chartline.formats import limits
from chartline.formats.decoding import decode
from chartline.records.errors import InputError

# Text that a tracked change deleted is ignored, cells are set apart by tabs, and links keep only their words.
_REWRITES = {"deleted": "\\*", "cell": "\\tab", "nestcell": "\\tab", "fldinst": "\\fldinst "}
_REWRITTEN = re.compile(r"\\\\|\\(deleted|cell|nestcell|fldinst)(?![a-z0-9])")
_PICTURE_DATA = re.compile(r"[0-9a-fA-F]{64}[0-9a-fA-F\r\n]{512,}")


def rtf_text(content: bytes) -> str:
    """Raises InputError."""
    source = decode(content.removeprefix(codecs.BOM_UTF8), "cp1252")
    if not source.rstrip("\0\x1a \t\r\n").endswith("}"):
        raise InputError("the RTF document is cut short")
    if "\\bin" not in source:
        source = _PICTURE_DATA.sub("", source)
    source = _REWRITTEN.sub(lambda match: _REWRITES.get(match[1], match[0]), source)
    if len(source) > limits.RTF_BYTES:
        raise limits.too_large("the RTF document, pictures aside,", limits.RTF_BYTES)
    try:
        text: str = rtf_to_text(source.lstrip(), errors="replace")  # type: ignore[no-untyped-call]
    except (ValueError, LookupError, TypeError, OverflowError):
        raise InputError("the RTF document is damaged") from None
    # RTF writes a character beyond the basic plane as two surrogates.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
