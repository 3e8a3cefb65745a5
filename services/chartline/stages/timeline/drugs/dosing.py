"""Reads the details of one mention of a drug as one or several ways of taking it."""

from collections.abc import Sequence
from math import isclose
from typing import NamedTuple

from chartline.stages.timeline.claim import Claim, ClaimDetail
from chartline.values.doses import Dose, read_amount, read_doses
from chartline.values.sigs import read_days, read_frequency, read_route

_SIG_KINDS = ("dose", "earlier-dose", "amount", "route", "frequency", "duration")
# The most characters between two details of one instruction.
_LONGEST_GAP = 60


class Ingredient(NamedTuple):
    """Which of a product's drugs is meant, and how many the product has."""

    place: int = 0
    of: int = 1
    # Whether it has the larger of two numbers, where that is known.
    is_larger: bool | None = None


class Dosing(NamedTuple):
    """One way of taking a drug. What is None was not said."""

    dose: Dose | None = None
    route: str | None = None
    every_hours: float | None = None
    as_needed: bool = False
    # What one tablet or puff holds, where an intake is a number of them.
    strength: Dose | None = None
    # That number, where no strength is given.
    amount: Dose | None = None

    def fits(self, other: "Dosing") -> bool:
        """Whether both may describe the same way of taking it."""
        if _differ(self.route, other.route) or _differ(self.amount, other.amount):
            return False
        if self.dose and other.dose and _is_by_size(self.dose) != _is_by_size(other.dose):
            return True
        if self.dose is None or other.dose is None:
            return not _differ(self.every_hours, other.every_hours)
        if self.every_hours and other.every_hours and self.every_hours != other.every_hours:
            # "2 g a day" is "1 g twice a day".
            daily = [each.dose.times(24 / (each.every_hours or 24)) for each in (self, other) if each.dose]
            return 24 in (self.every_hours, other.every_hours) and _same(*daily)
        return _same(self.dose, other.dose) or self._names_strength_of(other) or other._names_strength_of(self)

    def _names_strength_of(self, other: "Dosing") -> bool:
        is_bare = self.strength is None and self.every_hours is None
        return bool(is_bare and self.dose and other.strength and _same(self.dose, other.strength))

    def repeats(self, other: "Dosing") -> bool:
        """Whether the other is known to have the dose, or else the frequency, that this gives."""
        if _differ(self.every_hours, other.every_hours) or (self.as_needed and not other.as_needed):
            return False
        if self.dose:
            return other.dose is not None and _same(self.dose, other.dose)
        return self.amount == other.amount if self.amount else self.every_hours is not None and bool(other.every_hours)

    def filled(self, other: "Dosing") -> "Dosing":
        """With what only the other says. The two fit."""
        dose, hours = self.dose or other.dose, self.every_hours or other.every_hours
        if self.dose and other.dose:
            is_daily_total = self.every_hours == 24 and (other.every_hours or 24) < 24
            if is_daily_total or self._names_strength_of(other) or not self.dose.unit or _is_by_size(self.dose):
                dose, hours = other.dose, other.every_hours or hours
        return Dosing(
            dose,
            self.route or other.route,
            hours,
            self.as_needed or other.as_needed,
            self.strength or other.strength,
            self.amount or other.amount,
        )

    def carried_on(self, before: "Dosing") -> "Dosing":
        """What a change of dose leaves as it was, and the dose that a change of frequency does."""
        dose = self.dose
        if dose is None and self.amount and (strength := before.strength or before.dose):
            dose = strength.times(self.amount.number, self.amount.upper)
        elif dose is None and _differ(self.every_hours, before.every_hours) and not _differ(self.route, before.route):
            dose = before.dose
        elif dose and not dose.unit and before.dose:
            dose = dose._replace(unit=before.dose.unit)
        if _differ(self.route, before.route):
            return self._replace(dose=dose)
        as_needed = self.as_needed if self.every_hours else self.as_needed or before.as_needed
        return Dosing(dose, self.route or before.route, self.every_hours or before.every_hours, as_needed)


class Step(NamedTuple):
    dosing: Dosing
    # When it begins, if it has a date of its own, and for how many days it lasts.
    date: str | None = None
    days: int | None = None
    # Whether it has words of its own on when it is taken, though they may give no interval.
    is_timed: bool = False


class Instruction(NamedTuple):
    # At least one. There are several in a taper, or where different days have different doses.
    steps: list[Step]
    # How the drug was taken before this change.
    earlier: Dosing | None


def _differ(one: object, other: object) -> bool:
    return one is not None and other is not None and one != other


def _is_by_size(dose: Dose) -> bool:
    """A dose by weight or by surface cannot be compared with a plain one."""
    return "/kg" in (dose.unit or "") or "/m2" in (dose.unit or "")


def _same(one: Dose, other: Dose) -> bool:
    if not (one.unit and other.unit):
        return isclose(one.number, other.number)
    return one.comparable[1] == other.comparable[1] and isclose(one.comparable[0], other.comparable[0], rel_tol=0.01)


def instruction_of(claim: Claim, ingredient: Ingredient) -> Instruction:
    groups = _groups(_own_details(claim))
    earlier_group = next((group for group in groups if _has(group, "earlier-dose")), None)
    current = [group for group in groups if not _has(group, "earlier-dose")]
    if claim.attribute("action") != "given":
        current = _without_strengths(current, claim)
    steps = _sharing([_step(group, claim, ingredient) for group in current]) or [Step(Dosing())]
    if earlier_group:
        return Instruction(steps, _sharing([_step(earlier_group, claim, ingredient), steps[0]])[0].dosing)
    is_a_change = claim.attribute("action") == "changed" and len(steps) > 1
    if is_a_change and not (steps[0].date or steps[0].days or steps[1].date):
        return Instruction(steps[1:], steps[0].dosing)
    return Instruction(steps, None)


def _own_details(claim: Claim) -> list[ClaimDetail]:
    """Less the strays of a list that runs on: a second frequency or route before the name, or a repeat far after it."""
    details = claim.details_of(*_SIG_KINDS)
    after = {detail.kind for detail in details if detail.begin >= claim.begin}
    kept: list[ClaimDetail] = []
    for detail in details:
        is_early = detail.end <= claim.begin and detail.kind in after & {"frequency", "route", "amount"}
        is_late = _has(kept, detail.kind) and detail.begin - max(claim.end, kept[-1].end) > _LONGEST_GAP
        if not (is_early or (is_late and not detail.date)):
            kept.append(detail)
    return kept


def _has(group: Sequence[ClaimDetail], *kinds: str) -> bool:
    return any(detail.kind in kinds for detail in group)


def _groups(details: Sequence[ClaimDetail]) -> list[list[ClaimDetail]]:
    """A group begins at each further dose, and at an amount or a frequency that follows a finished step."""
    groups: list[list[ClaimDetail]] = []
    for detail in details:
        last = groups[-1] if groups else []
        if detail.kind in ("dose", "earlier-dose"):
            is_new = _has(last, "dose", "earlier-dose")
        else:
            is_new = detail.kind in ("amount", "frequency") and _has(last, "duration") and _has(last, detail.kind)
        if is_new or not groups:
            groups.append([])
        groups[-1].append(detail)
    return groups


def _without_strengths(groups: list[list[ClaimDetail]], claim: Claim) -> list[list[ClaimDetail]]:
    """In "100 unit/mL, inject 24 units" and "500 mg tablet, take 1000 mg", the first dose only names the product."""
    kept: list[list[ClaimDetail]] = []
    for group in groups:
        before = kept[-1] if kept else None
        is_bare = before and not _has(before, "amount", "frequency", "duration") and not any(d.date for d in before)
        if before and is_bare and _has(group, "dose") and not _is_earlier_dose(before, group, claim):
            volume = next((d for d in group if d.kind == "dose" and _is_volume(d, claim)), None)
            if volume:
                kept[-1] = [*before, *(d._replace(kind="amount") if d is volume else d for d in group)]
            else:
                kept[-1] = [*(detail for detail in before if detail.kind != "dose"), *group]
        else:
            kept.append(group)
    return kept


def _is_earlier_dose(first: Sequence[ClaimDetail], then: Sequence[ClaimDetail], claim: Claim) -> bool:
    doses = [dose for detail in first if detail.kind == "dose" for dose in read_doses(detail.text, claim.language)]
    is_an_intake = bool(doses) and not doses[0].in_ml
    return is_an_intake and (claim.attribute("action") == "changed" or any(detail.date for detail in then))


def _is_volume(detail: ClaimDetail, claim: Claim) -> bool:
    return any(dose.unit == "mL" for dose in read_doses(detail.text, claim.language))


def _step(group: Sequence[ClaimDetail], claim: Claim, ingredient: Ingredient) -> Step:
    def texts(*kinds: str) -> list[str]:
        return [" ".join(filter(None, (detail.text, detail.unit))) for detail in group if detail.kind in kinds]

    written = texts("dose", "earlier-dose")
    frequency = read_frequency(texts("frequency"))
    doses = read_doses(written[0], claim.language) if written else ()
    strength = _own_part(doses, ingredient)
    amount = next(filter(None, (read_amount(text, claim.language) for text in texts("amount"))), None)
    if len(doses) > 2 and ingredient.of == 1 and (slots := read_frequency(written)).amounts:
        # Insulin "6-10-10 units".
        frequency, strength = slots, Dose(1, unit=doses[0].unit)
    if frequency.amounts:
        least, most = min(frequency.amounts), max(frequency.amounts)
        amount = Dose(least, most if most > least else None)
    dosing = _intake(strength, amount)._replace(
        route=next(filter(None, map(read_route, texts("route"))), None) or _route_of_amount(texts("amount")),
        every_hours=frequency.every_hours or (strength.every_hours if strength else None),
        as_needed=frequency.as_needed,
    )
    date = next(filter(None, map(claim.date_of, group)), None)
    return Step(dosing, date, next(filter(None, map(read_days, texts("duration"))), None), _has(group, "frequency"))


def _route_of_amount(amounts: Sequence[str]) -> str | None:
    """An amount such as "one inhalation" states its route."""
    return next((route for route in map(read_route, amounts) if route == "inhaled"), None)


def _own_part(doses: Sequence[Dose], ingredient: Ingredient) -> Dose | None:
    """The ingredient's part of "20/25 mg". A single dose is that of the first of two drugs."""
    if len(doses) == 2 and ingredient.is_larger is not None:
        return sorted(doses, key=lambda dose: dose.comparable[0])[ingredient.is_larger]
    if len(doses) == ingredient.of:
        return doses[ingredient.place]
    return doses[0] if len(doses) == 1 and ingredient.place == 0 and ingredient.of == 2 else None


def _intake(strength: Dose | None, amount: Dose | None) -> Dosing:
    """What is taken at one time. A concentration alone does not say."""
    if amount and amount.unit == "mL" and strength and strength.in_ml:
        per_ml = strength.times(1 / strength.in_ml)._replace(in_ml=None)
        return Dosing(per_ml.times(amount.number, amount.upper))
    if amount and amount.unit and (strength is None or strength.in_ml or amount.unit != "mL"):
        return Dosing(amount)
    if strength is None or strength.in_ml:
        return Dosing(amount=amount)
    strength = strength._replace(every_hours=None)
    if amount is None or amount.unit or "/" in (strength.unit or ""):
        return Dosing(strength)
    return Dosing(strength.times(amount.number, amount.upper), strength=strength)


def _sharing(steps: Sequence[Step]) -> list[Step]:
    """The steps of one mention share a unit, a route or a frequency that is given once: "from 18 to 24 units SC"."""
    if len(steps) < 2:
        return list(steps)
    dosings = [step.dosing for step in steps]
    unit = next((each.dose.unit for each in dosings if each.dose and each.dose.unit), None)
    route = next((each.route for each in dosings if each.route), None)
    hours = {each.every_hours for each in dosings if each.every_hours}
    strength = dosings[0].strength
    shared = []
    for step, dosing in zip(steps, dosings, strict=True):
        dose = dosing.dose and dosing.dose._replace(unit=dosing.dose.unit or unit)
        if dose is None and strength:
            dose = strength.times(dosing.amount.number, dosing.amount.upper) if dosing.amount else dosings[0].dose
        every_hours = dosing.every_hours or (min(hours) if len(hours) == 1 and not step.is_timed else None)
        shared.append(
            step._replace(dosing=dosing._replace(dose=dose, route=dosing.route or route, every_hours=every_hours))
        )
    return shared
