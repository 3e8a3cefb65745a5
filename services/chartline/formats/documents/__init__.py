"""The text of a document, whether a file or an attachment: plain text, RTF, HTML, DOCX, CDA, PDF or MIME."""

from chartline.formats.documents.extracted import Extracted
from chartline.formats.documents.extraction import extract

__all__ = ["Extracted", "extract"]
