"""The text layer of a PDF."""

import ctypes
import threading
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from chartline.files import limits
from chartline.formats.documents.extracted import Extracted
from chartline.formats.documents.symbols import as_drawn, is_font_code, symbol_font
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
                    if any(map(is_font_code, text)):
                        text = text.translate(_symbols(layer))
                    scanned += _is_scan(page, text)
                pages.append(text)
                length += len(text)
            has_form = document.get_formtype() != raw.FORMTYPE_NONE
    except pypdfium2.PdfiumError as error:
        locked = "password" in str(error).lower()
        raise InputError("the PDF needs a password" if locked else "the PDF is damaged") from None
    if scanned == len(pages) or not "".join(pages).strip():
        raise InputError("the PDF is scanned or blank: it has no text layer, so it needs OCR")
    remarks = []
    if scanned:
        remarks.append("some pages of a PDF are scanned, and need OCR; the others were read")
    if has_form:
        remarks.append("a PDF's form fields and tick boxes were not read, only their labels: flatten it first")
    return Extracted("\n\n".join(pages), remarks=tuple(remarks))


def _symbols(layer: pypdfium2.PdfTextPage) -> dict[int, str]:
    """The sign that each private character of a page draws. One that two fonts draw differently gets U+FFFD."""
    signs: dict[int, str] = {}
    name = ctypes.create_string_buffer(128)
    for index in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(layer, index)
        if code <= 0xFFFF and is_font_code(chr(code)):
            name.value = b""
            raw.FPDFText_GetFontInfo(layer, index, name, len(name), None)
            sign = as_drawn(chr(code), symbol_font(name.value.decode("latin-1")))
            signs[code] = sign if signs.get(code, sign) == sign else "\ufffd"
    return signs


def _is_scan(page: pypdfium2.PdfPage, text: str) -> bool:
    if len(text.strip()) > _MOST_STAMPED_CHARACTERS:
        return False
    boxes = [image.get_bounds() for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(boxes) and (not text.strip() or covered > _LEAST_SCANNED_SHARE * page.get_width() * page.get_height())
