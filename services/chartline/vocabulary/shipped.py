"""Reads the shipped concepts. `docs/vocabulary.md` explains the notation of `concepts/*.txt`."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from chartline.languages import LANGUAGES
from chartline.vocabulary.concept import Concept, Name
from chartline.vocabulary.wording import fold

_NOT_IN_KEY = re.compile(r"[^a-z0-9]+")


def slug(name: str) -> str:
    return _NOT_IN_KEY.sub("-", fold(name).replace("'s", "")).strip("-")


@cache
def shipped_files() -> tuple[tuple[str, str], ...]:
    """The category and content of each file."""
    paths = sorted((files(__package__) / "concepts").iterdir(), key=lambda path: path.name)
    return tuple(
        (path.name.removesuffix(".txt").partition("-")[0], path.read_text(encoding="utf-8"))
        for path in paths
        if path.name.endswith(".txt")
    )


def read_shipped() -> Iterator[tuple[Concept, list[str]]]:
    """Each concept, with its names in each language as they are written in the file."""
    for category, content in shipped_files():
        above: list[Concept] = []
        for line in content.splitlines():
            if line and not line.startswith("#"):
                depth = len(line) - len(line.lstrip())
                english, french, *settings = line.split("|")
                del above[depth:]
                above.append(_concept(category, [english, french], "".join(settings).split(), above))
                yield above[-1], [english, french]


def _concept(category: str, columns: list[str], settings: list[str], above: list[Concept]) -> Concept:
    labels = [column.partition(";")[0].partition("{")[0].strip(" ~!") for column in columns]
    parents = [parent.key for parent in above[-1:]]
    like = above[-1] if above else Concept("", category, (), {}, lasting=False, salience=0.5)
    lasting, salience = like.lasting, like.salience
    for setting in settings:
        if setting in ("lasting", "once"):
            lasting = setting == "lasting"
        elif setting.startswith("+"):
            parents.append(setting[1:])
        elif setting not in ("*", "gives-way"):
            salience = float(setting)
    return Concept(
        key=slug(labels[0]),
        category=category,
        parents=tuple(parents),
        labels=dict(zip(LANGUAGES, labels, strict=True)),
        lasting=lasting,
        salience=salience,
        any_category=like.any_category or "*" in settings,
        gives_way=like.gives_way or "gives-way" in settings,
    )


def read_names(key: str, columns: list[str]) -> Iterator[Name]:
    for language, column in zip(LANGUAGES, columns, strict=True):
        for written in column.split(";"):
            text, _, cues = written.strip().partition("{")
            ordinary = text.startswith("~") or len(text.lstrip("!")) <= 2
            # "CT" may be qualified freely; "K" may not.
            strict = text[0] in "~!" or len(text) == 1
            yield Name(key, language, text.lstrip("~!"), strict, ordinary, tuple(cues.rstrip("}").split()))
