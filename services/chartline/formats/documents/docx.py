"""The body of a Word document, as it reads with its tracked changes accepted."""

import io
import re
from collections.abc import Iterator

from lxml import etree

from chartline.files.archives import open_archive, read_member
from chartline.formats.documents.markup import local_name, parse_xml
from chartline.formats.documents.symbols import as_drawn, symbol_font, tick_box
from chartline.records.errors import InputError

_STYLES = "word/styles.xml"
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# `Fallback` repeats a text box for older versions of Word; `pPr` holds tab stops, which are not tabs.
_UNREAD = {"del", "moveFrom", "Fallback", "pPr", "rPr"}
_HIDING = ("strike", "dstrike", "vanish")
_MOST_STYLES_INHERITED = 10


def docx_text(content: bytes) -> str:
    """A line for each paragraph, and tabs between the cells of a row. Raises InputError."""
    with open_archive(io.BytesIO(content)) as archive:
        name = next((name for name in archive.namelist() if re.fullmatch(r"word/document\d*\.xml", name)), None)
        if name is None:
            raise InputError("it is a ZIP archive but not a DOCX or xlsx file: unpack it, or save it as one of those")
        styles = parse_xml(read_member(archive, _STYLES)) if _STYLES in archive.namelist() else ()
        body = _Body({_attribute(style, "styleId"): style for style in styles})
        return body.text(parse_xml(read_member(archive, name))).removesuffix("\n")


class _Body:
    def __init__(self, styles: dict[str, etree._Element]) -> None:
        self._styles = styles
        self._after_digit = False

    def text(self, element: etree._Element, font: str | None = None) -> str:
        name = local_name(element)
        if name in _UNREAD:
            return ""
        if name == "r":
            return self._run(element)
        if name == "t":
            return as_drawn(element.text or "", font)
        if name in _CHARACTERS:
            return _CHARACTERS[name]
        if name in _DRAWN:
            return _DRAWN[name](element)
        inner = "".join([self.text(child) for child in element])
        if name == "tc":
            return inner.removesuffix("\n") + "\t"
        if name == "tr":
            return inner.removesuffix("\t") + "\n"
        if name == "p":
            self._after_digit = False
            return inner + "\n"
        return inner

    def _run(self, run: etree._Element) -> str:
        formats = {local_name(setting): setting for setting in reversed(list(self._formats(run)))}
        if any(_is_on(formats.get(name)) for name in _HIDING):
            return ""
        font = symbol_font(_attribute(formats.get("rFonts"), "ascii"))
        text = "".join([self.text(child, font) for child in run])
        raised = _attribute(formats.get("vertAlign"), "val") == "superscript"
        # Without a mark, 10 to the 9th would read as 109.
        mark = "^" if raised and self._after_digit and text.removeprefix("-")[:1].isdigit() else ""
        if text:
            self._after_digit = text[-1].isdigit() and not raised
        return mark + text

    def _formats(self, run: etree._Element) -> Iterator[etree._Element]:
        """The run's own settings, then those of its style, then those of its paragraph's."""
        yield from run.iterfind("{*}rPr/*")
        paragraph = next(run.iterancestors("{*}p"), run)
        for reference in (run.find("{*}rPr/{*}rStyle"), paragraph.find("{*}pPr/{*}pStyle")):
            for _ in range(_MOST_STYLES_INHERITED):
                if reference is None or (style := self._styles.get(_attribute(reference, "val"))) is None:
                    break
                yield from style.iterfind("{*}rPr/*")
                reference = style.find("{*}basedOn")


def _symbol(element: etree._Element) -> str:
    code = _attribute(element, "char")
    if not re.fullmatch("[0-9A-CEFa-cef][0-9A-Fa-f]{3}", code):
        return "\ufffd"
    return as_drawn(chr(int(code, 16)), symbol_font(_attribute(element, "font")))


def _check_box(element: etree._Element) -> str:
    state = element.find("{*}checked")
    return tick_box(_is_on(element.find("{*}default") if state is None else state))


def _drop_down(element: etree._Element) -> str:
    chosen = _attribute(element.find("{*}result"), "val") or _attribute(element.find("{*}default"), "val") or "0"
    choices = {str(number): _attribute(entry, "val") for number, entry in enumerate(element.iterfind("{*}listEntry"))}
    return choices.get(chosen, "")


# Elements that Word draws, though they hold no text.
_DRAWN = {"sym": _symbol, "checkBox": _check_box, "ddList": _drop_down}


def _is_on(setting: etree._Element | None) -> bool:
    return setting is not None and _attribute(setting, "val") not in ("0", "false", "off")


def _attribute(element: etree._Element | None, name: str) -> str:
    """An attribute's value, whatever its namespace."""
    pairs = () if element is None else element.attrib.items()
    return next((str(value) for key, value in pairs if str(key).rpartition("}")[2] == name), "")
