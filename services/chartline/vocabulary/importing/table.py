"""Imports a table of codes and names, such as CIM-10 or ATC."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from chartline.files.rows import BadRow, data_rows
from chartline.languages import all_languages
from chartline.records.errors import InputError
from chartline.vocabulary.imported import DRUG
from chartline.vocabulary.importing.draft import Draft
from chartline.vocabulary.local import cell_text, read_bytes, read_table
from chartline.vocabulary.shipped import slug

ICD_10, ATC = "http://hl7.org/fhir/sid/icd-10", "http://www.whocc.no/atc"
CIM_10 = "https://smt.esante.gouv.fr/terminologie-cim-10"
# By its short name, a system's URI and what its codes stand for.
_KNOWN = {"icd-10": (ICD_10, "problem"), "cim-10": (CIM_10, "problem"), "atc": (ATC, DRUG)}
_NO_HEADER = "no row names the columns 'code' and 'name'"


def import_table(draft: Draft, path: Path, system: str, kind: str | None, add_concepts: bool) -> None:
    """Raises InputError."""
    short = next((name for name, (uri, _) in _KNOWN.items() if system == uri or _same(system, name)), None)
    system, kind = (_KNOWN[short][0], kind or _KNOWN[short][1]) if short else (system, kind)
    if add_concepts and kind is None:
        raise InputError("to add the table's concepts, say what they are with --category")
    names = _read(path)
    if system in (ICD_10, CIM_10):
        draft.link_icd_10(system, names)
    # A category comes before the codes below it.
    for code, own in sorted(names.items()):
        if system not in (ICD_10, CIM_10):
            draft.link_by_name(system, code, own, "treatment" if kind == DRUG else kind)
        if add_concepts and kind and own:
            concept = draft.add_concept(f"{short or system}-{code}", kind, own[0], system, code)
            for name in own:
                draft.add_name(concept, name)


def _same(one: str, other: str) -> bool:
    return slug(one).replace("-", "") == other.replace("-", "")


def _read(path: Path) -> dict[str, list[str]]:
    """The names of each code."""
    header, rows = read_table(path, read_bytes(path), _locate, _NO_HEADER)
    names: dict[str, list[str]] = defaultdict(list)
    for row in data_rows(rows, header):
        if isinstance(row, BadRow):
            raise InputError(f"{row.place}: {row.cause}")
        if not (code := cell_text(row, header.positions["code"][0])):
            raise InputError(f"{row.place}: the code is empty")
        cells = (cell_text(row, index) for index in header.positions["name"])
        names[code] += [name.strip() for cell in cells for name in cell.split("|") if name.strip()]
    if not names:
        raise InputError(f"{path}: the table has no rows")
    return names


def _locate(cells: Sequence[object]) -> dict[str, list[int]]:
    """A heading counts if it has one of the words: "ATC code", "Libellé long"."""
    of_names = {slug(word) for language in all_languages() for word in language.vocabulary.name_headings.split()}
    headings = [set(slug(str(cell)).split("-")) for cell in cells]
    codes = sorted((at for at, words in enumerate(headings) if "code" in words), key=lambda at: len(headings[at]))
    names = [at for at, words in enumerate(headings) if words & of_names and at not in codes[:1]]
    return {"code": codes, "name": names} if codes and names else {}
