"""MIME packages, in which HL7 v2 messages carry CDA documents."""

import email
import re
from collections.abc import Iterator
from email.errors import CloseBoundaryNotFoundDefect, InvalidBase64LengthDefect
from email.message import Message

from chartline.files import limits
from chartline.formats.documents.extracted import Extracted, Extractor
from chartline.formats.fields import adds_to
from chartline.records.errors import InputError

# Some senders leave out the package's own header, and begin with the first part.
_FIRST_BOUNDARY = re.compile(rb"--([!#-~]{1,70})\s")


def read_mime(content: bytes, extract: Extractor) -> Extracted:
    """The text of each part that adds to those before it, and the fields of the first. Raises InputError."""
    # HL7's escapes often give a bare carriage return for a line end.
    content = content.lstrip() if b"\n" in content else content.lstrip().replace(b"\r", b"\n")
    if boundary := _FIRST_BOUNDARY.match(content):
        content = b'Content-Type: multipart/mixed; boundary="%s"\n\n' % boundary[1] + content
    try:
        package = email.message_from_bytes(content)
    except RecursionError:
        raise InputError(f"documents are nested beyond the limit of {limits.CONTAINER_DEPTH}") from None
    if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in package.defects):
        raise InputError("the MIME package is cut short")
    documents, causes, text = [], [], ""
    for part in _parts(package):
        try:
            document = _read_part(part, extract)
        except InputError as error:
            causes.append(str(error))
            continue
        documents.append(document)
        if adds_to(text, document.text):
            text = f"{text}\n\n{document.text}" if text else document.text
            limits.check_length(len(text))
    if not text.strip():
        raise InputError(f"the MIME package cannot be read: {causes[0] if causes else 'it holds no text'}")
    remarks = [remark for document in documents for remark in document.remarks]
    remarks += [f"one part of a MIME package: {cause}" for cause in causes]
    return Extracted(text, next((each.fields for each in documents if each.fields), {}), tuple(remarks))


def _parts(package: Message) -> Iterator[Message]:
    """Of a text that is given in several forms, only the first, which is the plainest."""
    if not package.is_multipart():
        if package.get_content_subtype() not in ("css", "xsl", "xslt+xml"):
            yield package
        return
    children = [child for child in package.get_payload() if isinstance(child, Message)]
    if package.get_content_subtype() == "alternative":
        children = children[:1]
    for child in children:
        yield from _parts(child)


def _read_part(part: Message, extract: Extractor) -> Extracted:
    content = part.get_payload(decode=True)
    damaged = any(isinstance(defect, InvalidBase64LengthDefect) for defect in part.defects)
    if damaged or part.get_content_maintype() == "multipart" or not isinstance(content, bytes):
        raise InputError("it is damaged")
    charset = part.get_content_charset()
    return extract(content, part.get_content_type() + (f"; charset={charset}" if charset else ""))
