"""Finds values in a resource, and the resources that it refers to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from chartline.formats.items import ReadOptions

Resource = Mapping[str, Any]

RELATIVE = re.compile(r"(?:^|/)([A-Z][A-Za-z]+)/([^/?]+)(?:/_history/[^/]+)?/?$")
WHOLE_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True, slots=True)
class Scope:
    options: ReadOptions
    # The resources at hand, by each reference that may name them.
    known: Mapping[str, Resource]
    depth: int
    # The URL of the Bundle's entry that is being read.
    full_url: str = ""

    def resolve(self, resource: Resource, reference: str) -> Resource:
        if reference.startswith("#"):
            return next((r for r in objects_at(resource, "contained") if text_at(r, "id") == reference[1:]), {})
        relative = RELATIVE.search(reference)
        return self.known.get(reference) or self.known.get("/".join(relative.groups()) if relative else "", {})


def own_id(resource: Resource) -> str:
    return text_at(resource, "id", "masterIdentifier.value", "identifier.value")


def id_in(reference: str) -> str:
    if "?identifier=" in reference:
        return unquote(reference.partition("?identifier=")[2].partition("&")[0]).rpartition("|")[2]
    relative = RELATIVE.search(reference)
    return relative[2] if relative else reference.removeprefix("urn:uuid:")


def values_at(resource: Resource, path: str) -> list[Any]:
    """All that a dotted path leads to, through any lists. A part of the wrong shape leads nowhere."""
    found: list[Any] = [resource]
    for key in path.split("."):
        children = [parent[key] for parent in found if isinstance(parent, dict) and key in parent]
        found = [item for child in children for item in (child if isinstance(child, list) else [child])]
    return found


def objects_at(resource: Resource, path: str) -> list[Resource]:
    return [value for value in values_at(resource, path) if isinstance(value, dict)]


def text_at(resource: Resource, *paths: str) -> str:
    values = (value for path in paths for value in values_at(resource, path))
    return next((str(value) for value in values if type(value) in (str, int) and value != ""), "")
