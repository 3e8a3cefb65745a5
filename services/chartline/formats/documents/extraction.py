"""Tells a document's kind from its content. A declared media type only settles what the content leaves open."""

import re
from functools import partial

from chartline.files import limits
from chartline.files.decoding import codec_named, decode, marked_encoding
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
# A header with MIME-Version or a multipart type, or else a boundary and the header of a part.
_MIME = re.compile(
    r"\s*+(?:[\w-]+:[^\r\n]*+(?:\r\n|\r|\n)(?:[ \t][^\r\n]*+(?:\r\n|\r|\n))*+)*?"
    r"(?:MIME-Version:\s*1|Content-Type:\s*multipart/)|\s*+--\S{1,70}\s+Content-[\w-]+:",
    re.I,
)
_CHARSET = re.compile(r"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.I)
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19]")


def is_binary_document(head: bytes) -> bool:
    return head.lstrip().startswith(b"%PDF-") or any(re.match(sign, head, re.S) for sign, _ in _UNREADABLE)


def is_markup(start: str) -> bool:
    return start.lstrip().startswith("{\\rtf") or any(kind.match(start) for kind in (_HTML, _XML, _MIME))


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
    declared = _CHARSET.search(media_type)
    start = _start_of(content, declared[1] if declared else None)
    if start.lstrip().startswith("{\\rtf"):
        from chartline.formats.documents.rtf import rtf_text

        return rtf_text(content)
    if _MIME.match(start):
        from chartline.formats.documents.mime import read_mime

        return read_mime(content, partial(extract, id_type=id_type, depth=depth + 1))
    if len(_CONTROLS.findall(start)) > 3 + len(start) // 20:
        raise InputError(
            "it is binary data in no format that is read; if it is text, name its encoding with --encoding"
        )
    if "pdf" in media_type or "wordprocessingml" in media_type:
        raise InputError("the document is damaged: it is not the PDF or DOCX that it is said to be")
    charset = declared or (_CHARSET.search(start) if is_markup(start) else None)
    text = decode(content, charset[1] if charset else None)
    if _HTML.match(start) or "html" in media_type:
        from chartline.formats.documents.markup import html_text

        return Extracted(html_text(text))
    if _XML.match(start):
        from chartline.formats.documents.cda import read_cda

        return read_cda(text, id_type, partial(extract, depth=depth + 1))
    return Extracted(text)


def _start_of(content: bytes, declared: str | None) -> str:
    """Enough of a text to tell its kind, before its encoding is known for sure."""
    codec = codec_named(declared) or ""
    is_wide = codec.startswith(("utf-16", "utf-32")) and b"\0" in content
    encoding = marked_encoding(content) or (codec if is_wide else "latin-1")
    return content[:8192].decode(encoding, "replace")
