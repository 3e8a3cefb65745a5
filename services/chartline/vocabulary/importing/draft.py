"""An imported terminology while it is being written."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from chartline.vocabulary.coding import BROADER, EXACT, SYSTEMS, Code, shipped_lines
from chartline.vocabulary.concept import Name
from chartline.vocabulary.imported import APPLICATION_ID, FORMAT, SCHEMA, name_digest
from chartline.vocabulary.lookup import load_vocabulary
from chartline.vocabulary.shipped import slug

ICD_10_CM = SYSTEMS["icd-10-cm"]
# The ICD-10-CM codes that mean something else in WHO's ICD-10, with so many characters as still agree.
_DIVERGENT = dict.fromkeys(("B20", "R361", "R65"), 0) | dict.fromkeys(("H547", "K081", "K553", "M810", "V", "W"), 3)


class Summary(NamedTuple):
    # Shipped concepts that gain a code.
    linked: int
    added: int
    # Shipped concepts whose name has several codes, and which therefore gain none.
    ambiguous: int


class Draft:
    def __init__(self) -> None:
        self._vocabulary = load_vocabulary()
        self._database = sqlite3.connect(":memory:")
        self._database.executescript(f"PRAGMA application_id={APPLICATION_ID}; PRAGMA user_version={FORMAT}; {SCHEMA}")
        self._links: dict[tuple[str, str], list[Code]] = defaultdict(list)
        self._systems: dict[str, int] = {}
        # For a system and one of our concepts, the codes that have its name.
        self._named: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._labels: dict[int, list[str]] = defaultdict(list)
        for concept in self._vocabulary.concepts:
            for digest in set(map(name_digest, concept.labels.values())):
                self._labels[digest].append(concept.key)
        self.shipped: frozenset[tuple[str, str]] = frozenset(
            (SYSTEMS[line.system], code)
            for lines in shipped_lines().values()
            for line in lines
            for code in (line.code, *line.variants.values())
            if code
        )

    def link(self, source: tuple[str, str], code: Code) -> None:
        if code not in self._links[source]:
            self._links[source].append(code)

    def link_icd_10(self, system: str, codes: Iterable[str]) -> None:
        """National editions agree with ICD-10-CM on a code's first four characters at most."""
        bare = {code.replace(".", "").rstrip("*†+!").upper(): code for code in codes}
        for _, shipped in sorted(source for source in self.shipped if source[0] == ICD_10_CM):
            ours = shipped.replace(".", "")
            agreed = next((size for start, size in _DIVERGENT.items() if ours.startswith(start)), 4)
            if theirs := next((ours[:size] for size in (4, 3) if size <= agreed and ours[:size] in bare), None):
                match = EXACT if theirs == ours else BROADER
                self.link((ICD_10_CM, shipped), {"system": system, "code": bare[theirs], "match": match})

    def link_by_name(self, system: str, code: str, names: Iterable[str], category: str | None) -> None:
        """Only a concept's label counts, since its synonyms may be narrower."""
        for name in filter(_is_spelt_out, names):
            keys = [key for key in self._labels.get(name_digest(name), ()) if category in (None, self._category(key))]
            if len(keys) == 1:
                self._named[system, keys[0]].add(code)

    def _category(self, key: str) -> str | None:
        concept = self._vocabulary.get(key)
        return concept.category if concept else None

    def add_concept(self, key: str, kind: str, label: str, system: str, code: str, domain: str | None = None) -> int:
        number = self._systems.setdefault(system, len(self._systems))
        row = (slug(key), kind, label, number, code, domain)
        return self._database.execute("INSERT INTO concepts VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0

    def add_name(self, concept: int, name: str) -> None:
        """Of two concepts with one name, a category wins over the codes below it. Otherwise neither has the name."""
        if _is_spelt_out(name):
            self._database.execute(
                """INSERT INTO names VALUES (?, ?) ON CONFLICT DO UPDATE SET concept = (
                    SELECT above.id FROM concepts AS above, concepts AS below
                    WHERE above.id = names.concept AND below.id = excluded.concept
                    AND (above.id = below.id OR above.domain IS NULL AND instr(below.code, above.code) = 1)
                )""",
                (name_digest(name), concept),
            )

    def finish(self) -> tuple[bytes, Summary]:
        for (system, key), codes in self._named.items():
            if len(codes) == 1:
                self.link(("", key), {"system": system, "code": min(codes), "match": EXACT})
        links = [(*source, json.dumps(codes)) for source, codes in sorted(self._links.items())]
        with self._database as database:
            database.executemany("INSERT INTO links VALUES (?, ?, ?)", links)
            database.executemany("INSERT INTO systems VALUES (?, ?)", [(n, uri) for uri, n in self._systems.items()])
            database.execute("CREATE INDEX concepts_by_key ON concepts (key)")
        database.execute("VACUUM")
        (added,) = database.execute("SELECT count(*) FROM concepts").fetchone()
        content = database.serialize()
        database.close()
        linked = sum(map(self._gains, (concept.key for concept in self._vocabulary.concepts)))
        return content, Summary(linked, added, sum(len(codes) > 1 for codes in self._named.values()))

    def _gains(self, key: str) -> bool:
        codes = ((code["system"], code["code"]) for code in self._vocabulary.codes(key))
        return any(source in self._links for source in (("", key), *codes))


def _is_spelt_out(name: str) -> bool:
    """An abbreviation has too many senses to be taken without its sentence."""
    return len(name) > 3 and not Name("", "", name).is_abbreviation
