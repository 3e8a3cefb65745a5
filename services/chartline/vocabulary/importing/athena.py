"""Imports a download of OHDSI's Athena: its zip file, or the folder that it was unpacked to."""

import csv
import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from operator import itemgetter
from pathlib import Path
from typing import IO, NamedTuple

from chartline.records.errors import InputError
from chartline.vocabulary.coding import BROADER, EXACT, SYSTEMS
from chartline.vocabulary.imported import DRUG, OMOP, OMOP_SOURCE, name_digest
from chartline.vocabulary.importing.draft import Draft
from chartline.vocabulary.importing.table import ATC, CIM_10, ICD_10

_EDITIONS_OF_ICD_10 = {"ICD10": ICD_10, "CIM10": CIM_10, "ICD10GM": "http://fhir.de/CodeSystem/bfarm/icd-10-gm"}
_URIS = {name: SYSTEMS[name.lower()] for name in ("RxNorm", "CVX", "LOINC", "MeSH")}
_URIS |= {"ICD10CM": SYSTEMS["icd-10-cm"], "SNOMED": "http://snomed.info/sct"}
_KINDS = {"Condition": "problem", "Drug": DRUG, "Measurement": "test", "Procedure": "treatment"}
_CONCEPTS, _RELATIONSHIPS, _SYNONYMS = "CONCEPT.csv", "CONCEPT_RELATIONSHIP.csv", "CONCEPT_SYNONYM.csv"


class _Concept(NamedTuple):
    concept_id: str
    concept_name: str
    domain_id: str
    vocabulary_id: str
    concept_class_id: str
    standard_concept: str
    concept_code: str
    invalid_reason: str


def is_athena(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip" or path.name.lower() == _CONCEPTS.lower()


def import_athena(draft: Draft, path: Path, add_concepts: bool) -> None:
    """Reads each table as a stream, since a download has tens of millions of rows. Raises InputError."""
    sources: dict[str, _Concept] = {}
    national = defaultdict(list)
    added: dict[str, int] = {}
    for concept in _concepts(path):
        system, code = _URIS.get(concept.vocabulary_id, ""), concept.concept_code
        if (system, code) in draft.shipped:
            sources[concept.concept_id] = concept
        elif concept.invalid_reason:
            continue
        elif concept.vocabulary_id in _EDITIONS_OF_ICD_10:
            national[_EDITIONS_OF_ICD_10[concept.vocabulary_id]].append(code)
        elif concept.concept_class_id == "ATC 5th":
            draft.link_by_name(ATC, code, [concept.concept_name], "treatment")
        if add_concepts and _may_be_added(concept):
            key, kind = f"omop-{concept.concept_id}", _KINDS[concept.domain_id]
            added[concept.concept_id] = draft.add_concept(
                key, kind, concept.concept_name, system, code, concept.domain_id
            )
            draft.add_name(added[concept.concept_id], concept.concept_name)
    _link_standard_concepts(draft, path, sources)
    for system, codes in national.items():
        draft.link_icd_10(system, codes)
    if added:
        for concept_id, name in _rows(path, _SYNONYMS, "concept_id", "concept_synonym_name", optional=True):
            if concept_id in added:
                draft.add_name(added[concept_id], name)


def _may_be_added(concept: _Concept) -> bool:
    is_product = concept.domain_id == "Drug" and concept.concept_class_id != "Ingredient"
    return concept.standard_concept == "S" and concept.domain_id in _KINDS and not is_product


def _link_standard_concepts(draft: Draft, path: Path, sources: dict[str, _Concept]) -> None:
    maps_to = defaultdict(set, {key: {key} for key, source in sources.items() if source.standard_concept == "S"})
    columns = ("concept_id_1", "concept_id_2", "relationship_id", "invalid_reason")
    for source_id, target_id, relationship, invalid in _rows(path, _RELATIONSHIPS, *columns):
        if relationship == "Maps to" and not invalid and source_id in sources:
            maps_to[source_id].add(target_id)
    wanted = set().union(*maps_to.values())
    targets = {c.concept_id: c for c in _concepts(path) if c.concept_id in wanted and c.standard_concept == "S"}
    for source_id, source in sources.items():
        shipped = (_URIS[source.vocabulary_id], source.concept_code)
        for target in (targets[key] for key in sorted(maps_to[source_id]) if key in targets):
            # "Maps to" also leads to a wider concept where there is no equal one.
            match = EXACT if name_digest(target.concept_name) == name_digest(source.concept_name) else BROADER
            draft.link(shipped, {"system": OMOP, "code": target.concept_id, "domain": target.domain_id, "match": match})
            if target != source and target.vocabulary_id in _URIS:
                draft.link(
                    shipped, {"system": _URIS[target.vocabulary_id], "code": target.concept_code, "match": match}
                )
        draft.link(shipped, {"system": OMOP_SOURCE, "code": source_id, "match": EXACT})


def _concepts(path: Path) -> Iterator[_Concept]:
    return map(_Concept._make, _rows(path, _CONCEPTS, *_Concept._fields))


def _rows(path: Path, name: str, *columns: str, optional: bool = False) -> Iterator[tuple[str, ...]]:
    try:
        with ExitStack() as stack:
            if file := _open(path, name, stack):
                yield from _cells(io.TextIOWrapper(file, "utf-8-sig", newline=""), f"{path}: {name}", columns)
            elif not optional:
                raise InputError(f"{path} has no {name}, so it is not a whole Athena download")
    except (OSError, zipfile.BadZipFile, UnicodeError, csv.Error) as error:
        raise InputError(f"{path}: {name} cannot be read: {error}") from None


def _open(path: Path, name: str, stack: ExitStack) -> IO[bytes] | None:
    if path.suffix.lower() == ".zip" and not path.is_dir():
        archive = stack.enter_context(zipfile.ZipFile(path))
        member = next((each for each in archive.namelist() if Path(each).name.lower() == name.lower()), None)
        return stack.enter_context(archive.open(member)) if member else None
    folder = path if path.is_dir() else path.parent
    file = next((each for each in folder.iterdir() if each.name.lower() == name.lower()), None)
    return stack.enter_context(file.open("rb")) if file else None


def _cells(text: IO[str], place: str, columns: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Athena writes tabs and no quotes, though its files end in .csv. An export from a database or R has quotes."""
    first = text.readline()
    separator = max("\t,;", key=first.count)
    has_quotes = separator != "\t" or '"' in first
    header = [cell.strip().strip('"').lower() for cell in first.split(separator)]
    if missing := [column for column in columns if column not in header]:
        raise InputError(f"{place} has no column {missing[0]}")
    chosen = itemgetter(*map(header.index, columns))
    rows = csv.reader(text, delimiter=separator, quoting=csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE)
    for line, row in enumerate(rows, 2):
        if len(row) == len(header):
            yield chosen(row)
        elif any(cell.strip() for cell in row):
            raise InputError(f"{place}, line {line}: the row has {len(row)} cells and the header {len(header)}")
