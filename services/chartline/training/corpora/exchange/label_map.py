"""What a corpus's labels mean in Chartline's terms: the default map, with a user's file laid over it."""

import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chartline.languages import LANGUAGES
from chartline.records.errors import InputError
from chartline.records.mentions import CATEGORIES, DOC_TIME_RELS, EVENT_ATTRIBUTES, RELATION_TYPES, TIME_CLASSES
from chartline.training.corpora.example import ALL_LAYERS
from chartline.training.corpora.exchange.standoff import COREFERENCE, FLAG, Entity, text_of

DEFAULT_MAP = Path(__file__).with_name("labels.toml")
ATTRIBUTE_VALUES = {
    **{name: tuple(value for value in values if value) for name, values in EVENT_ATTRIBUTES.items()},
    "doc_time_rel": DOC_TIME_RELS,
}
_MEANINGS = {
    "entities": (*CATEGORIES, "event", *TIME_CLASSES, "person", "pronoun", "result", "unsure", "ignore"),
    "links": (*RELATION_TYPES, "contained-by", "after", "coreference", "result-of", "ignore"),
    **ATTRIBUTE_VALUES,
}


@dataclass
class LabelMap:
    # For each table, the meaning of each of the corpus's names, in lower case.
    tables: dict[str, dict[str, str]] = field(default_factory=dict)
    # These are worked out from the corpus unless the map sets them.
    layers: frozenset[str] | None = None
    unmarked: frozenset[str] | None = None
    language: str | None = None

    def kind(self, entity: Entity) -> str | None:
        narrow = (f"{entity.label}:{name}={value}" for name, value in entity.attributes.items())
        return self._first("entities", (*narrow, entity.label))

    def attributes(self, entity: Entity, link_labels: Iterable[str]) -> dict[str, str]:
        """Those that the entity states. A bare name in the map matches a flag, or a link that leaves the entity."""
        flags = (name for name, value in entity.attributes.items() if value.lower() == FLAG)
        names = [*flags, *link_labels, *(f"{name}={value}" for name, value in entity.attributes.items())]
        return {table: value for table in ATTRIBUTE_VALUES if (value := self._first(table, names))}

    def link(self, label: str) -> str | None:
        if meaning := self._first("links", [label]):
            return meaning
        if label.lower().startswith(COREFERENCE):
            return "coreference"
        return "ignore" if any(self._first(table, [label]) for table in ATTRIBUTE_VALUES) else None

    def is_coreference(self, label: str) -> bool:
        return self.link(label) == "coreference"

    def _first(self, table: str, names: Iterable[str]) -> str | None:
        return next(filter(None, (self.tables[table].get(name.lower()) for name in names)), None)


def read_label_map(path: Path | None = None) -> LabelMap:
    """Raises InputError, which names the file and the entry."""
    labels = LabelMap()
    for table, meanings in _MEANINGS.items():
        labels.tables[table] = {f"{table}={m}" if table in ATTRIBUTE_VALUES else m: m for m in meanings}
    for file in filter(None, (DEFAULT_MAP, path)):
        try:
            _lay_over(labels, tomllib.loads(text_of(file).removeprefix("\ufeff")))
        except (InputError, tomllib.TOMLDecodeError) as error:
            raise InputError(f"{file}: {error}") from None
    return labels


def _lay_over(labels: LabelMap, content: Mapping[str, Any]) -> None:
    _among(list(content), (*_MEANINGS, "categories", "layers", "unmarked", "language"), "the file")
    for key, value in content.items():
        if key == "language":
            (labels.language,) = _among([value], LANGUAGES, key)
        elif key == "layers":
            labels.layers = frozenset(_among(value, sorted(ALL_LAYERS), key))
        elif key == "unmarked":
            labels.unmarked = frozenset(_among(value, (*CATEGORIES, *TIME_CLASSES), key))
        elif not isinstance(value, dict):
            raise InputError(f"[{key}] must be a table")
        elif key == "categories":
            for name in value:
                if name in _MEANINGS["entities"] or not re.fullmatch(r"[a-z][a-z0-9-]*", name):
                    raise InputError(f"[categories] has '{name}': give a new name, in lower-case letters and hyphens")
                labels.tables["entities"] |= {n.lower(): name for n in (name, *_names(value[name], f"{key}.{name}"))}
        else:
            for meaning in _among(list(value), _MEANINGS[key], f"[{key}]"):
                labels.tables[key] |= {name.lower(): meaning for name in _names(value[meaning], f"{key}.{meaning}")}


def _names(value: object, place: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise InputError(f"{place} must be a list of names in quotes")
    return value


def _among(value: object, choices: Collection[str], place: str) -> list[str]:
    names = _names(value, place)
    if unknown := [name for name in names if name not in choices]:
        raise InputError(f"{place} has '{unknown[0]}', which is not one of {', '.join(choices)}")
    return names
