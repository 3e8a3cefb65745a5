"""Reads a language's rules, and parses text with them. `common.toml` explains the notation."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product
from typing import NamedTuple

from chartline.languages import Language
from chartline.values.times.tokens import Features, fold, is_wrap, number_symbols, tokenise

RESULTS = frozenset({"DATE", "TIME", "DURATION", "SET", "QUANTIFIER", "PREPOSTEXP", "NOT"})
# Bounds the work at each token, whatever the text.
_LONGEST_MATCH = 40

# A symbol, the number of tokens that it covers, and what it says.
_Reading = tuple[str, int, Features]
_Element = tuple[frozenset[str], bool]


class Match(NamedTuple):
    """`begin` and `end` bound the expression; `reach` is where the context that the rule asked for ends."""

    symbol: str
    begin: int
    end: int
    reach: int
    tokens: int
    features: Features


class _Rule(NamedTuple):
    symbol: str
    features: Features
    first: int
    stop: int


@dataclass(slots=True)
class _Node:
    children: dict[_Element, "_Node"] = field(default_factory=dict)
    edges: dict[str, list[tuple[bool, "_Node"]]] = field(default_factory=dict)
    rules: list[_Rule] = field(default_factory=list)


@dataclass(slots=True)
class _Chart:
    """One parse of a text."""

    text: str
    spans: list[tuple[int, int]]
    # The readings that begin at each token, and none after the last.
    cells: list[Sequence[_Reading]]
    lead_words: frozenset[str]
    matches: list[Match] = field(default_factory=list)

    def fill(self, start: int, root: _Node) -> None:
        """Finds all that begins at a token. The later cells must be filled."""
        readings = self.cells[start] = list(self.cells[start])
        # The list grows as it is read: what was just parsed here may begin a longer pattern.
        for reading in readings:
            at = start + reading[1]
            for _, child in root.edges.get(reading[0], ()):
                if child.rules or self.cells[at]:
                    readings += self._extended(child, start, at, (reading,))

    def _extended(self, node: _Node, start: int, at: int, path: tuple[_Reading, ...]) -> list[_Reading]:
        """The readings that a path leads to. Those that are results go to `matches` instead."""
        spans, readings = self.spans, []
        for rule in node.rules:
            features = _merge(path, rule)
            if rule.symbol not in RESULTS:
                readings.append((rule.symbol, at - start, features))
                continue
            begin = spans[start + sum(reading[1] for reading in path[: rule.first])][0]
            end = spans[at - 1 - sum(reading[1] for reading in path[rule.stop :])][1]
            self.matches.append(Match(rule.symbol, begin, end, spans[at - 1][1], at - start, features))
        for reading in self.cells[at]:
            if reading[0] in node.edges and at - start + reading[1] <= _LONGEST_MATCH:
                gap = self.text[spans[at - 1][1] : spans[at][0]]
                if "\n" in gap and not is_wrap(self.text, spans, at, self.lead_words):
                    break
                for glued, child in node.edges[reading[0]]:
                    if not (glued and gap):
                        readings += self._extended(child, start, at + reading[1], (*path, reading))
        return readings


class Grammar:
    """A chart parser that works from right to left, so that all that follows a token is already parsed."""

    def __init__(self, rules: str, lead_words: frozenset[str]) -> None:
        self._lead_words = lead_words
        self._root = _Node()
        self._symbols: set[str] = set()
        self._readings = lru_cache(maxsize=1 << 16)(self._read_token)
        for line in re.sub(r"\n +", " ", rules).splitlines():
            if line and not line.startswith("#"):
                self._add_line(line)

    def parse(self, text: str) -> list[Match]:
        """Every reading of every stretch of the text, overlapping or not."""
        spans = tokenise(text)
        chart = _Chart(text, spans, [*(self._readings(text[begin:end]) for begin, end in spans), ()], self._lead_words)
        for start in range(len(spans) - 1, -1, -1):
            if chart.cells[start]:
                chart.fill(start, self._root)
        return chart.matches

    def _read_token(self, token: str) -> tuple[_Reading, ...]:
        word = ":" if token.startswith("..") else fold(token)
        symbols: list[tuple[str, Features]] = [(word, {}), (f'"{token}"', {})]
        if token.isascii() and token.isdigit():
            symbols += number_symbols(token)
        return tuple((symbol, 1, features) for symbol, features in symbols if symbol in self._symbols)

    def _add_line(self, line: str) -> None:
        head, body = line.split(" = ", 1)
        symbol, *settings = head.split()
        for place, pattern in enumerate(body.split(" ; ")):
            features = dict(_setting(setting, place) for setting in settings)
            words = pattern.split()
            choices = [(word[:-1], "") if word.endswith("?") else (word,) for word in words]
            for choice in product(*choices):
                self._add_rule(symbol, features, [word for word in choice if word])

    def _add_rule(self, symbol: str, features: Features, words: list[str]) -> None:
        first, stop = (words.index("["), words.index("]") - 1) if "[" in words else (0, len(words))
        node = self._root
        for word in words:
            if word in ("[", "]"):
                continue
            names = word.removeprefix("~").split("|")
            element = (frozenset(names), word.startswith("~"))
            if element not in node.children:
                child = node.children[element] = _Node()
                for name in names:
                    node.edges.setdefault(name, []).append((element[1], child))
                    self._declare(name)
            node = node.children[element]
        node.rules.append(_Rule(symbol, features, first, stop))

    def _declare(self, name: str) -> None:
        """Notes a symbol as used. A literal of several tokens becomes a rule of its own."""
        if name in self._symbols:
            return
        self._symbols.add(name)
        if name.islower() and not name.startswith('"'):
            words = list(_literal_tokens(name))
            if len(words) > 1:
                self._add_rule(name, {}, words)


def _literal_tokens(name: str) -> Iterator[str]:
    for word in name.split("_"):
        for begin, end in tokenise(word):
            yield f"~{word[begin:end]}" if begin else word[begin:end]


def _setting(setting: str, place: int) -> tuple[str, object]:
    name, _, value = setting.partition("=")
    if value.endswith(".."):
        return name, int(value[:-2]) + place
    if "," in value:
        value = value.split(",")[place]
    if re.fullmatch(r"-?[0-9.]+", value):
        return name, float(value) if "." in value else int(value)
    return name, value or True


def _merge(path: tuple[_Reading, ...], rule: _Rule) -> Features:
    """The features of a match. The first of each name wins, and a later one is kept as `later_NAME`.

    The context before the expression only fills in what the rest lacks.
    """
    if len(path) == 1:
        return path[0][2] | rule.features
    merged: Features = {}
    for _, _, features in path[rule.first :]:
        for name, value in features.items():
            merged[f"later_{name}" if name in merged and not name.startswith("later_") else name] = value
    for _, _, features in path[: rule.first]:
        merged = {name: value for name, value in features.items() if not name.startswith("later_")} | merged
    return merged | rule.features


@cache
def load_grammar(language: Language) -> Grammar:
    common = tomllib.loads(files(__package__).joinpath("common.toml").read_text(encoding="utf-8"))
    return Grammar(common["rules"] + language.times.rules, language.times.lead_words)
