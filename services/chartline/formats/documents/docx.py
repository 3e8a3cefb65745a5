"""The body of a Word document, as it reads with its tracked changes accepted."""

import io
import re

from lxml import etree

from chartline.formats.documents.archives import open_archive, read_member
from chartline.formats.documents.markup import local_name, parse_xml
from chartline.records.errors import InputError

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# `Fallback` repeats a text box for older versions of Word; `pPr` holds tab stops, which are not tabs.
_UNREAD = {"del", "moveFrom", "Fallback", "pPr", "rPr"}


def docx_text(content: bytes) -> str:
    """A line for each paragraph, and tabs between the cells of a row. Raises InputError."""
    with open_archive(io.BytesIO(content)) as archive:
        name = next((name for name in archive.namelist() if re.fullmatch(r"word/document\d*\.xml", name)), None)
        if name is None:
            raise InputError("it is a ZIP archive but not a DOCX or xlsx file: unpack it, or save it as one of those")
        return _text(parse_xml(read_member(archive, name))).removesuffix("\n")


def _text(element: etree._Element) -> str:
    name = local_name(element)
    if name == "t":
        return element.text or ""
    if name in _UNREAD or (name == "r" and _taken_back(element)):
        return ""
    if name in _CHARACTERS:
        return _CHARACTERS[name]
    inner = "".join([_text(child) for child in element])
    if name == "tc":
        return inner.removesuffix("\n") + "\t"
    if name == "tr":
        return inner.removesuffix("\t") + "\n"
    return inner + "\n" if name == "p" else inner


def _taken_back(run: etree._Element) -> bool:
    """Whether the run is struck out or hidden."""
    styles = (style for style in run.iterfind("{*}rPr/*") if local_name(style) in ("strike", "dstrike", "vanish"))
    return any(not {"0", "false", "off"} & set(style.values()) for style in styles)
