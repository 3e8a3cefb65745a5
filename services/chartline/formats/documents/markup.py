"""Parses XML and HTML without expanding entities, and lays their text out in lines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from lxml import etree

from chartline.files import limits
from chartline.formats.documents.symbols import as_drawn, symbol_font, tick_box
from chartline.records.errors import InputError

# The names of HTML, then those of CDA's narrative.
_BLOCKS = {"p", "div", "li", "ul", "ol", "dl", "dt", "dd", "tr", "table", "pre", "blockquote", "hr", "address"}
_BLOCKS |= {"h1", "h2", "h3", "h4", "h5", "h6", "section", "article", "header", "footer", "caption", "fieldset"}
_BLOCKS |= {"paragraph", "item", "list", "title", "text"}
_CELLS = {"td", "th"}
# Struck-out words are ones that their author took back.
_UNREAD = {"script", "style", "head", "template", "svg", "del", "s", "strike", "datalist"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|mso-hide\s*:\s*all|line-through", re.I)
_FONT_STYLE = re.compile(r"font-family\s*:([^;]*)", re.I)
_STYLE_RULE = re.compile(r"(?:^|(?<=[{}]))([^{}]*+)\{([^{}]*+)\}")
_NOT_RULES = re.compile(r"/\*[^*]*+\*/|<!--|-->|@media[^{@]*+\{(?:[^{}]*+\{[^{}]*+\})*+\s*\}")
_UNTYPED_INPUTS = {"hidden", "password", "button", "submit", "reset", "image", "file"}
_KEEPING_STYLE = re.compile(r"white-space\s*:\s*pre", re.I)
_SPACES = re.compile(r"[ \t\r\n\f]+")
_TOO_DEEP = f"the markup is nested beyond the limit of {limits.MARKUP_DEPTH} levels"


def parse_xml(content: bytes, encoding: str | None = None) -> etree._Element:
    """Raises InputError."""
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities=False,
        no_network=True,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise InputError("the XML declares entities, which are never expanded")
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        # The parser's own message may quote the text.
        raise InputError(_TOO_DEEP if "depth" in str(error) else f"the XML is broken at line {error.lineno}") from None
    depth = 0
    for event, _ in etree.iterwalk(root, events=("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > limits.MARKUP_DEPTH:
            raise InputError(_TOO_DEEP)
    return root


def local_name(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def html_text(source: str) -> str:
    """Raises InputError."""
    layout = Layout()
    parser = etree.HTMLParser(target=layout, encoding="utf-8", no_network=True, huge_tree=True)
    try:
        etree.fromstring(source.encode("utf-8", "replace") or b" ", parser)
    except etree.XMLSyntaxError:
        raise InputError("the HTML is damaged") from None
    return layout.close()


@dataclass(frozen=True, slots=True)
class _Element:
    tag: str = ""
    unread: bool = False
    keeps_spaces: bool = False
    in_cell: bool = False
    symbol_font: str | None = None


class Layout:
    """A parser target that gives the text as a browser would show it: a line for each block, tabs between cells."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._length = 0
        # What must come before the next word, if there is one.
        self._gap = ""
        self._open = [_Element()]
        self._style_sheet: list[str] = []
        # The sheets' declarations, by a simple selector such as `.hint` or `span.hint`.
        self._rules: dict[str, str] = {}

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) > limits.MARKUP_DEPTH:
            raise InputError(_TOO_DEEP)
        parent, element = self._open[-1], self._element(tag, attributes)
        self._open.append(element)
        if element.unread:
            return
        if tag == "br":
            self._gap = self._gap.strip(" \t") + "\n"
        elif tag in _CELLS and not self._gap.endswith("\n"):
            self._gap = self._gap.strip(" ") + "\t"
        elif tag in _BLOCKS and not (parent.in_cell and self._gap.endswith("\t")):
            self._break_line()
        # Without a mark, 10<sup>9</sup> would read as 109.
        elif tag == "sup" and not self._gap and self._parts and self._parts[-1][-1:].isdigit():
            self._gap = "^"
        elif tag == "input":
            self.data(f" {_input_text(attributes)} ")
        elif tag == "option":
            self.data(" ")

    def end(self, tag: str) -> None:
        element = self._open.pop() if len(self._open) > 1 else self._open[0]
        if tag == "style":
            self._read_style_sheet()
        elif tag in _BLOCKS and not element.unread:
            if element.in_cell and tag != "tr":
                self._gap = self._gap or " "
            else:
                self._break_line()

    def data(self, text: str) -> None:
        element = self._open[-1]
        if element.tag == "style":
            self._style_sheet.append(text)
        if element.unread:
            return
        text = as_drawn(text, element.symbol_font)
        spaced = text if element.keeps_spaces else _SPACES.sub(" ", text)
        words = spaced if element.keeps_spaces else spaced.strip(" ")
        if self._gap == "^" and not words.removeprefix("-")[:1].isdigit():
            self._gap = ""
        if not element.keeps_spaces and spaced.startswith(" "):
            self._gap = self._gap or " "
        if words:
            self._parts.append((self._gap if self._parts else "") + words)
            self._length += len(self._parts[-1])
            limits.check_length(self._length)
            self._gap = " " if not element.keeps_spaces and spaced.endswith(" ") else ""

    def add(self, element: etree._Element) -> None:
        """Lays out an element of a parsed document."""
        self.start(local_name(element), {str(key): str(value) for key, value in element.attrib.items()})
        self.data(element.text or "")
        for child in element:
            self.add(child)
            self.data(child.tail or "")
        self.end(local_name(element))

    def close(self) -> str:
        return "".join(self._parts)

    def _break_line(self) -> None:
        if not self._gap.endswith("\n"):
            self._gap = "\n"

    def _element(self, tag: str, attributes: Mapping[str, str]) -> _Element:
        parent = self._open[-1]
        names = [f".{name}" for name in attributes.get("class", "").split()] + [f"#{attributes.get('id', '')}"]
        selectors = [*names, *(tag + name for name in names)]
        style = ";".join([*(self._rules.get(selector, "") for selector in selectors), attributes.get("style", "")])
        fonts = _FONT_STYLE.findall(style) or ([attributes["face"]] if "face" in attributes else [])
        return _Element(
            tag,
            unread=parent.unread or _is_unread(tag, attributes) or bool(_HIDING_STYLE.search(style)),
            keeps_spaces=parent.keeps_spaces or tag in ("pre", "textarea") or bool(_KEEPING_STYLE.search(style)),
            in_cell=parent.in_cell or tag in _CELLS,
            symbol_font=symbol_font(fonts[-1]) if fonts else parent.symbol_font,
        )

    def _read_style_sheet(self) -> None:
        for selectors, declarations in _STYLE_RULE.findall(_NOT_RULES.sub("", "".join(self._style_sheet))):
            self._rules |= dict.fromkeys(map(str.strip, selectors.split(",")), declarations[:1000])
        self._style_sheet.clear()


def _is_unread(tag: str, attributes: Mapping[str, str]) -> bool:
    if tag == "option":
        return "selected" not in attributes
    return tag in _UNREAD or "hidden" in attributes or attributes.get("revised") == "delete"


def _input_text(attributes: Mapping[str, str]) -> str:
    kind = attributes.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return tick_box("checked" in attributes)
    return "" if kind in _UNTYPED_INPUTS else attributes.get("value", "")
