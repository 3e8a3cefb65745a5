"""A text and its labels under their own names, whatever format they came in. Offsets count code points."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from chartline.records.errors import InputError
from chartline.records.mentions import Span

# The value of an attribute that is only present or absent.
FLAG = "true"
# The label of a chain, and of a mention, in a format that names neither.
COREFERENCE, MENTION = "coref", "mention"


@dataclass(slots=True)
class Entity:
    id: str
    label: str
    # More than one if the mention is discontinuous.
    spans: tuple[Span, ...]
    attributes: dict[str, str] = field(default_factory=dict)

    @property
    def extent(self) -> Span:
        return Span(min(span.begin for span in self.spans), max(span.end for span in self.spans))


@dataclass(frozen=True, slots=True)
class Link:
    label: str
    source: str
    target: str


@dataclass(frozen=True, slots=True)
class Group:
    """Mentions that are equivalent in some way, such as a coreference chain."""

    label: str
    members: tuple[str, ...]


@dataclass(slots=True, repr=False)
class Standoff:
    name: str
    text: str
    entities: list[Entity] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    # The note's fields that are known: `patient_id`, `note_id`, `created_at`, `language`.
    about: dict[str, str] = field(default_factory=dict)
    # What the file held that this record cannot, counted by kind.
    unread: Counter[str] = field(default_factory=Counter)
    # The layers that this document was never labelled for, whatever the rest of its corpus has.
    lacks: frozenset[str] = frozenset()

    def checked(self) -> "Standoff":
        """Drops, and counts, the references to nothing. Raises InputError if a span is not in the text."""
        for entity in self.entities:
            if not all(0 <= span.begin <= span.end <= len(self.text) for span in entity.spans):
                raise InputError(f"the span of {entity.id} is not within the text")
        ids = {entity.id for entity in self.entities}
        if len(ids) < len(self.entities):
            raise InputError("two entities have the same id")
        links = [link for link in self.links if link.source in ids and link.target in ids]
        groups = [Group(group.label, tuple(m for m in group.members if m in ids)) for group in self.groups]
        strays = len(self.links) - len(links) + sum(m not in ids for group in self.groups for m in group.members)
        self.unread += Counter({"references to something that is not an entity": strays})
        self.links, self.groups = links, [group for group in groups if group.members]
        return self


def merged(groups: Iterable[Sequence[str]]) -> list[list[str]]:
    """Joins the groups that share a member."""
    joined: list[list[str]] = []
    for group in groups:
        touched = [other for other in joined if not set(other).isdisjoint(group)]
        union = list(dict.fromkeys(member for members in (*touched, group) for member in members))
        joined = [*(other for other in joined if other not in touched), union]
    return joined


def escaped(label: str, reserved: str = "") -> str:
    """The label with its white space and reserved characters percent-encoded, which `urllib.parse.unquote` undoes."""
    unsafe = rf"[\s{re.escape(reserved)}]|%(?=[0-9A-Fa-f]{{2}})"
    return re.sub(unsafe, lambda match: "".join(f"%{byte:02X}" for byte in match.group().encode()), label)


def text_of(path: Path) -> str:
    """The file as it is: its line ends count in offsets. Raises InputError."""
    try:
        return path.read_bytes().decode()
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8") from None


def lines_of(path: Path) -> list[str]:
    return re.split(r"\r?\n", text_of(path).removeprefix("\ufeff"))


def xml_of(path: Path) -> Element:
    try:
        root: Element = fromstring(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror}") from None
    except ParseError as error:
        raise InputError(f"{path.name} is not well-formed XML: line {error.position[0]}") from None
    except ValueError:
        raise InputError(f"{path.name} declares XML entities or an unknown encoding") from None
    return root


def span_of(begin: str | None, end: str | None, owner: str) -> Span:
    try:
        return Span(int(begin or ""), int(end or ""))
    except ValueError:
        raise InputError(f"the offsets of {owner} are not two numbers") from None


def xml_name(label: str) -> str:
    return re.sub(r"^(?=[^A-Za-z_])|[^\w.-]|^$", "_", label)


def numbered(entities: Sequence[Entity], pattern: str) -> Mapping[str, str]:
    """New ids, such as T1 and T2 for the pattern `T{}`."""
    return {entity.id: pattern.replace("{}", str(number), 1) for number, entity in enumerate(entities, 1)}
