"""The text layer of a PDF."""

import threading
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from chartline.formats import limits
from chartline.formats.documents.extracted import Extracted
from chartline.records.errors import InputError

# PDFium is not safe in two threads at once.
_PDFIUM = threading.Lock()
# A scanned page may still bear a line of real text: a fax header or a page number.
_MOST_STAMPED_CHARACTERS = 100
_LEAST_SCANNED_SHARE = 0.7
# PDFium's marks for a hyphen at the end of a line.
_HYPHENS = str.maketrans("\x02\ufffe", "--")


def pdf_text(content: bytes) -> Extracted:
    """Pages are set apart by blank lines. Raises InputError."""
    pages, scanned, length = [], 0, 0
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(content)) as document:
            if len(document) > limits.PDF_PAGES:
                raise InputError(f"the PDF has more than the limit of {limits.PDF_PAGES:,} pages")
            for page in document:
                with closing(page), closing(page.get_textpage()) as layer:
                    limits.check_length(length + layer.count_chars())
                    text = layer.get_text_range().replace("\r\n", "\n").translate(_HYPHENS)
                    scanned += _is_scan(page, text)
                pages.append(text)
                length += len(text)
    except pypdfium2.PdfiumError as error:
        locked = "password" in str(error).lower()
        raise InputError("the PDF needs a password" if locked else "the PDF is damaged") from None
    if scanned == len(pages) or not "".join(pages).strip():
        raise InputError("the PDF is scanned or blank: it has no text layer, so it needs OCR")
    remarks = ("some pages of a PDF are scanned, and need OCR; the others were read",) if scanned else ()
    return Extracted("\n\n".join(pages), remarks=remarks)


def _is_scan(page: pypdfium2.PdfPage, text: str) -> bool:
    if len(text.strip()) > _MOST_STAMPED_CHARACTERS:
        return False
    boxes = [image.get_bounds() for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(boxes) and (not text.strip() or covered > _LEAST_SCANNED_SHARE * page.get_width() * page.get_height())
