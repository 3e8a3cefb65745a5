"""Reads how much of a drug is taken: a dose or a strength, and a number of tablets or a volume."""

import re
from functools import lru_cache
from typing import NamedTuple

from chartline.values.numbers import NUMBER, plain, range_at, to_number
from chartline.values.units import unit_at

_FIRST_NUMBER = re.compile(r"(?<![a-z0-9.])(?:[0-9]|\.[0-9])")
_MULTIPLE = re.compile(r"([1-9]) ?[x*] ?(?=[0-9])")
_BETWEEN_INGREDIENTS = re.compile(r" ?[/+-] ?(?=[0-9.])")
_VOLUME = re.compile(rf" ?/ ?({NUMBER})? ?ml(?![a-z])")
_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4}
_DRUG_UNITS = ("g", "mg", "ug", "ng", "mL", "L", "meq", "mmol", "[iU]", "k[iU]", "10*6.[iU]", "mCi", "MBq")
# No drug is given in thousandths of a unit, so "MUI" is millions.
_AS_A_DOSE = {"U": "[iU]", "m[iU]": "10*6.[iU]", "mU": "10*6.[iU]"}
_MULTIPLES_OF_UNITS = {"k[iU]": 1e3, "10*6.[iU]": 1e6}
_IN_MILLIGRAMS = {"g": 1e3, "mg": 1.0, "ug": 1e-3}
_HOURS = {"/d": 24.0, "/(24.h)": 24.0}


class Dose(NamedTuple):
    number: float
    upper: float | None = None
    unit: str | None = None
    # For a concentration, the millilitres that hold this much.
    in_ml: float | None = None
    # For a dose that is given for a day, as in "6 g/24h".
    every_hours: float | None = None

    def times(self, low: float, high: float | None = None) -> "Dose":
        upper = (self.upper or self.number) * (high or low)
        number = self.number * low
        return self._replace(number=round(number, 6), upper=round(upper, 6) if upper != number else None)

    @property
    def comparable(self) -> tuple[float, str | None]:
        """The same for 1 g and 1000 mg."""
        factor = _IN_MILLIGRAMS.get(self.unit or "")
        return (round(self.number * factor, 6), "mg") if factor else (self.number, self.unit)


@lru_cache(maxsize=1 << 14)
def read_doses(written: str, language: str) -> tuple[Dose, ...]:
    """One dose, or one for each ingredient of "20/25 mg". A percentage, a dose of radiation or an AUC gives none."""
    text = plain(written)
    first = _FIRST_NUMBER.search(text)
    if first is None or "auc" in text:
        return ()
    multiple = _MULTIPLE.match(text, first.start())
    position, doses = multiple.end() if multiple else first.start(), list[Dose]()
    # "250-250-65 mg" has three parts, and no range.
    is_list = len(re.findall("-", text)) > 1
    while found := range_at(text.replace("-", "/") if is_list else text, position, language):
        dose, position = _with_unit(Dose(found.number, found.upper), text, found.end, language)
        if dose is None:
            return ()
        doses.append(dose.times(int(multiple[1])) if multiple else dose)
        if not (joint := _BETWEEN_INGREDIENTS.match(text, position)):
            break
        position = joint.end()
    if not doses or text[position:].strip()[:1].isdigit():
        return ()
    last = doses[-1]
    doses = [dose._replace(unit=dose.unit or last.unit, in_ml=last.in_ml) for dose in doses]
    if len(doses) > 1 and doses[0].unit and last.unit in ("mL", "L") and doses[0].unit != last.unit:
        return (doses[0]._replace(in_ml=last.number * (1000 if last.unit == "L" else 1)),)
    return tuple(doses)


def _with_unit(dose: Dose, text: str, position: int, language: str) -> tuple[Dose | None, int]:
    """None if it has a unit that no drug is dosed in, or one that is not known."""
    per_day = re.compile(r" ?/ ?([0-9]{1,2}) ?h\w*$").search(text, position)
    unit = unit_at(text[: per_day.start()] if per_day else text, position)
    if unit is None:
        return (None if re.match(" ?[a-z%]", text[position:]) else dose), position
    top, slash, below = unit.code.partition("/")
    top, below, end = _AS_A_DOSE.get(top, top), slash + below, unit.end
    if top not in _DRUG_UNITS:
        return None, end
    if top in _MULTIPLES_OF_UNITS:
        dose, top = dose.times(_MULTIPLES_OF_UNITS[top]), "[iU]"
    if per_day:
        dose, end = dose._replace(every_hours=float(per_day[1]) or None), len(text)
    for ending, hours in _HOURS.items():
        if below.endswith(ending):
            dose, below = dose._replace(every_hours=hours), below.removesuffix(ending)
    if below in ("/mL", "/L"):
        dose, below = dose._replace(in_ml=1 if below == "/mL" else 1000), ""
    elif volume := _VOLUME.match(text, end):
        dose, end = dose._replace(in_ml=to_number(volume[1] or "1", language) or None), volume.end()
    return dose._replace(unit=top + below), end


@lru_cache(maxsize=1 << 12)
def read_amount(written: str, language: str) -> Dose | None:
    """How many are taken at a time. Its unit is None for tablets, puffs and the like."""
    text = plain(written)
    if (roman := text.partition(" ")[0]) in _ROMAN:
        return Dose(_ROMAN[roman])
    first = _FIRST_NUMBER.search(text)
    found = range_at(text, first.start(), language, fractions=True) if first else None
    if found is None:
        return None
    unit = unit_at(text, found.end)
    code = _AS_A_DOSE.get(unit.code, unit.code) if unit else None
    if "/" in text[found.end :] and (code is None or "/" in code):
        # "1 dose/15 kg" is not a count.
        return None if re.search("/ ?[0-9]* ?kg", text) else Dose(found.number, found.upper)
    return Dose(found.number, found.upper, code if code in _DRUG_UNITS else None)
