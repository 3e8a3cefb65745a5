"""Parses XML and HTML without expanding entities, and lays their text out in lines."""

import re
from collections.abc import Mapping

from lxml import etree

from chartline.formats import limits
from chartline.records.errors import InputError

# The names of HTML, then those of CDA's narrative.
_BLOCKS = {"p", "div", "li", "ul", "ol", "dl", "dt", "dd", "tr", "table", "pre", "blockquote", "hr", "address"}
_BLOCKS |= {"h1", "h2", "h3", "h4", "h5", "h6", "section", "article", "header", "footer", "caption", "fieldset"}
_BLOCKS |= {"paragraph", "item", "list", "title", "text"}
_CELLS = {"td", "th"}
# Struck-out words are ones that their author took back.
_UNREAD = {"script", "style", "head", "template", "svg", "del", "s", "strike"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|line-through", re.I)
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


class Layout:
    """A parser target that gives the text as a browser would show it: a line for each block, tabs between cells."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._length = 0
        # What must come before the next word, if there is one.
        self._gap = ""
        # For each open element: whether it is unread, whether it keeps its spaces, whether it is in a cell.
        self._open = [(False, False, False)]

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) > limits.MARKUP_DEPTH:
            raise InputError(_TOO_DEEP)
        unread, verbatim, in_cell = self._open[-1]
        style = attributes.get("style", "")
        unread = unread or tag in _UNREAD or "hidden" in attributes or attributes.get("revised") == "delete"
        unread = unread or bool(_HIDING_STYLE.search(style))
        verbatim = verbatim or tag in ("pre", "textarea") or bool(_KEEPING_STYLE.search(style))
        self._open.append((unread, verbatim, in_cell or tag in _CELLS))
        if unread:
            return
        if tag == "br":
            self._gap = self._gap.strip(" \t") + "\n"
        elif tag in _CELLS and not self._gap.endswith("\n"):
            self._gap = self._gap.strip(" ") + "\t"
        elif tag in _BLOCKS and not (in_cell and self._gap.endswith("\t")):
            self._break_line()
        # Without a mark, 10<sup>9</sup> would read as 109.
        elif tag == "sup" and not self._gap and self._parts and self._parts[-1][-1:].isdigit():
            self._gap = "^"

    def end(self, tag: str) -> None:
        unread, _, in_cell = self._open.pop() if len(self._open) > 1 else self._open[0]
        if tag in _BLOCKS and not unread:
            if in_cell and tag != "tr":
                self._gap = self._gap or " "
            else:
                self._break_line()

    def data(self, text: str) -> None:
        unread, verbatim, _ = self._open[-1]
        if unread:
            return
        spaced = text if verbatim else _SPACES.sub(" ", text)
        words = spaced if verbatim else spaced.strip(" ")
        if self._gap == "^" and not words[:1].isdigit():
            self._gap = ""
        if not verbatim and spaced.startswith(" "):
            self._gap = self._gap or " "
        if words:
            self._parts.append((self._gap if self._parts else "") + words)
            self._length += len(self._parts[-1])
            limits.check_length(self._length)
            self._gap = " " if not verbatim and spaced.endswith(" ") else ""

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
