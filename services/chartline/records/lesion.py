"""What a patient's imaging reports say over time: lesions with their sizes, and risk scores."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class Observation:
    """What one report says. The span is that of the trigger, and `patient_id` is the id that the note came with."""

    date: str
    laterality: str | None = None
    size_mm: float | None = None
    # The highest risk score that the report gives to this side.
    score: int | None = None
    # A, B or C, where the score is 4.
    subcategory: str | None = None
    # Whether the report says that the lesion has gone.
    resolved: bool = False
    patient_id: str
    source: str
    note_id: str
    begin: int
    end: int
    text: str = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Lesion:
    """Its name and place are as last stated."""

    id: str
    label: str = field(repr=False)
    organ: str | None = None
    laterality: str | None = None
    quadrant: str | None = None
    clock: float | None = None
    distance_mm: float | None = None
    observations: tuple[Observation, ...] = ()

    @property
    def place(self) -> str:
        """In words, such as `left, upper-outer, 2 o'clock, 60 mm from the nipple`."""
        clock = self.clock and (f"{self.clock:g} o'clock" if self.clock % 1 == 0 else f"{int(self.clock)}:30")
        distance = self.distance_mm and f"{self.distance_mm:g} mm from the nipple"
        organ = "outside the breast" if self.organ == "other" else None
        return ", ".join(part for part in (self.laterality, self.quadrant, clock, distance, organ) if part)
