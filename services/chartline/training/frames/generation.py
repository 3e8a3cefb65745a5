"""Generates labelled text from the lexicon and, if the corpus has them, from its `*.grammar` files."""

import re
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from random import Random

from chartline.records.errors import InputError
from chartline.stages.frames.schema import Schema
from chartline.training.corpora.markup import parse_inline
from chartline.training.frames.corpus import Report, read_report, text_of
from chartline.training.frames.variation import terms_of

Rules = Mapping[str, Sequence[str]]

_START = "report"
_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_CALL = re.compile(r"<([^<>\s]+)([^<>]*)>")
_ALIAS = re.compile(r" ([\w-]+)=([\w-]+)")
_LOCAL_ID = re.compile(r"%([a-z])")
_RANGE = re.compile(r"(\d+)-(\d+)")
_SENTENCE_START = re.compile(r"(^|\n|\. )(\{?[a-zà-ÿ])")


def read_grammars(folder: Path) -> dict[str, Rules]:
    """By language, the file's stem. A line `name:` opens a rule, and each indented line is one way to write it."""
    grammars: dict[str, Rules] = {}
    for path in sorted(folder.glob("*.grammar")):
        rules: dict[str, list[str]] = {}
        for number, line in enumerate(text_of(path).splitlines(), 1):
            if re.fullmatch(r"[\w-]+:", line):
                rules[line[:-1]] = []
            elif line.startswith(" ") and rules:
                next(reversed(rules.values())).append(line.strip())
            elif line and not line.startswith("#"):
                raise InputError(f"{path}, line {number}: neither 'name:' nor an indented line under one")
        grammars[path.stem] = rules
    return grammars


class Generator:
    def __init__(self, schema: Schema, grammars: Mapping[str, Rules], random: Random) -> None:
        self._schema, self._grammars, self._random, self._terms = schema, grammars, random, terms_of(schema)
        self.languages = sorted({*grammars, *self._terms})
        self._numbers = count()

    def report(self) -> Report:
        """Raises InputError if a grammar gives faulty labels."""
        language = self._random.choice(self.languages)
        if language in self._grammars:
            try:
                marked = re.sub(" +", " ", self._expand(_START, "", language, [], {})).replace("\\n", "\n")
            except RecursionError:
                raise InputError(f"a rule of {language}.grammar calls itself without end") from None
            marked = re.sub(r" +(?=[.,\n])|(?<=\n) +", "", marked.replace("\\/", "/")).strip()
            marked = _SENTENCE_START.sub(lambda start: start.group().upper(), marked)
        else:
            marked = f"<@{self._random.choice(list(self._terms[language]))}>."
            marked = _CALL.sub(lambda call: self._term(call.group(1)[1:], "", language), marked)
        try:
            return read_report(parse_inline({"lang": language, "date": "2020-01-01"}, marked), self._schema)
        except InputError as error:
            raise InputError(f"{language}.grammar gave {marked!r}: {error}") from None

    def _expand(self, name: str, arguments: str, language: str, opened: list[str], aliases: Mapping[str, str]) -> str:
        """`arguments` are the frames that `$` stands for, and `old=new` to use another rule from here down.

        `opened` collects the ids of the frames that this rule and those under it open.
        """
        name, frames = aliases.get(name, name), _ALIAS.sub("", arguments)
        aliases = {**aliases, **dict(_ALIAS.findall(arguments))}
        if bounds := _RANGE.fullmatch(name):
            return str(self._random.randint(int(bounds.group(1)), int(bounds.group(2))))
        if name.startswith("@"):
            return self._term(name[1:], frames, language)
        if not self._grammars[language].get(name):
            raise InputError(f"{language}.grammar has no rule {name!r}")
        text, number = self._random.choice(self._grammars[language][name]), next(self._numbers)
        while _CHOICE.search(text):
            text = _CHOICE.sub(lambda choice: self._random.choice(re.split(r"(?<!\\)/", choice.group(1))), text)
        own = [f"{letter}{number}" for letter in dict.fromkeys(_LOCAL_ID.findall(text))]
        text = _LOCAL_ID.sub(rf"\g<1>{number}", text).replace("^", f"~{number}~").replace("$", frames)
        text = _CALL.sub(lambda call: self._expand(call.group(1), call.group(2), language, own, aliases), text)
        opened += own
        return text.replace(f"~{number}~", " ".join(own))

    def _term(self, name: str, frames: str, language: str) -> str:
        terms = self._terms.get(language, {})
        labels = [label for label in terms if name in (label, self._schema.labels[label])]
        if not labels:
            raise InputError(f"the {language} lexicon has no terms for {name!r}")
        label = name if name in labels else self._random.choice(labels)
        return f"{{{self._random.choice(terms[label])}|{label} {frames}}}"
