"""Attachments as messages carry them."""

import base64

from chartline.records.errors import InputError


def from_base64(data: str) -> bytes:
    """Line breaks, missing padding and the URL-safe alphabet are allowed. Raises InputError."""
    packed = "".join(data.split()).rstrip("=")
    try:
        return base64.b64decode(packed + "=" * (-len(packed) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise InputError("the attachment's data is not Base64") from None
