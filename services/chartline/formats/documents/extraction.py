"""Tells a document's kind from its content. A declared media type only settles what the content leaves open."""

import re

from chartline.formats import limits
from chartline.formats.decoding import decode, marked_encoding
from chartline.formats.documents.extracted import Extracted
from chartline.records.errors import InputError

_UNREADABLE = (
    (rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\x00|MM\x00\*|.{128}DICM", "it is an image, with no text: it needs OCR"),
    (rb"\xd0\xcf\x11\xe0", "it is an old or encrypted Office file: save it as .docx or .xlsx, without a password"),
    (rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x1f\x8b|.{257}ustar", "it is an archive: unpack it"),
)
_PROLOGUE = r"\s*(?:(?:<\?[^>]*>|<!--(?:[^-]|-(?!->))*+-->)\s*)*+"
_HTML = re.compile(_PROLOGUE + r"<(?:!doctype html|(?:html|head|body|meta|div|p|h[1-6]|table|span|pre)[\s>])", re.I)
_XML = re.compile(_PROLOGUE + r"<(?:!DOCTYPE |(?:\w+:)?ClinicalDocument\b|[\w:]+\s+xmlns)|\s*<\?xml")
_CHARSET = re.compile(r"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.I)
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19]")


def is_binary_document(head: bytes) -> bool:
    return head.lstrip().startswith(b"%PDF-") or any(re.match(sign, head, re.S) for sign, _ in _UNREADABLE)


def is_markup(start: str) -> bool:
    return start.lstrip().startswith("{\\rtf") or bool(_HTML.match(start) or _XML.match(start))


def extract(content: bytes, media_type: str = "", *, id_type: str | None = None, depth: int = 0) -> Extracted:
    """Raises InputError, which says why there is no text. Plain text is kept exactly as it is."""
    if depth >= limits.CONTAINER_DEPTH:
        raise InputError(f"documents are nested beyond the limit of {limits.CONTAINER_DEPTH}")
    if len(content) > limits.MESSAGE_BYTES:
        raise limits.too_large("the document", limits.MESSAGE_BYTES)
    # Each library is imported only when its kind of document is met.
    if content[:1024].lstrip().startswith(b"%PDF-"):
        from chartline.formats.documents.pdf import pdf_text

        return pdf_text(content)
    if content.startswith(b"PK\x03\x04"):
        from chartline.formats.documents.docx import docx_text

        return Extracted(docx_text(content))
    for signature, cause in _UNREADABLE:
        if re.match(signature, content, re.S):
            raise InputError(cause)
    return _from_text(content, media_type.lower(), id_type, depth)


def _from_text(content: bytes, media_type: str, id_type: str | None, depth: int) -> Extracted:
    start = content[:8192].decode(marked_encoding(content) or "latin-1", "replace")
    if start.lstrip().startswith("{\\rtf"):
        from chartline.formats.documents.rtf import rtf_text

        return Extracted(rtf_text(content))
    if len(_CONTROLS.findall(start)) > 3 + len(start) // 20:
        raise InputError("it is binary data in no format that is read")
    if "pdf" in media_type or "wordprocessingml" in media_type:
        raise InputError("the document is damaged: it is not the PDF or DOCX that it is said to be")
    charset = _CHARSET.search(media_type) or (_CHARSET.search(start) if is_markup(start) else None)
    text = decode(content, charset[1] if charset else None)
    if _HTML.match(start) or "html" in media_type:
        from chartline.formats.documents.markup import html_text

        return Extracted(html_text(text))
    if _XML.match(start):
        from chartline.formats.documents.cda import read_cda

        return read_cda(text, id_type, lambda inner, kind: extract(inner, kind, depth=depth + 1))
    return Extracted(text)
