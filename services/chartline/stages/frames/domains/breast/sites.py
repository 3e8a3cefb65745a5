"""Compares two places in a breast, each given by quadrant, clock position or distance from the nipple."""

from chartline.stages.frames.domains.domain import Fields

# The middle of each quadrant on the left breast's clock, and how many hours it reaches. The right is its mirror.
_HOURS = {
    "upper-outer": (1.5, 1.5),
    "lower-outer": (4.5, 1.5),
    "lower-inner": (7.5, 1.5),
    "upper-inner": (10.5, 1.5),
    "upper": (12, 1),
    "outer": (3, 1),
    "lower": (6, 1),
    "inner": (9, 1),
}
_MOST_HOURS_APART, _MOST_MM_APART = 1, 20


def site_agreement(known: Fields, seen: Fields) -> float | None:
    """None if the sites differ, and 0 if they cannot be compared."""
    agreement, side = 0.0, known.get("laterality") or seen.get("laterality")
    quadrants = {known.get("quadrant"), seen.get("quadrant")}
    one, other = _hours(known, side), _hours(seen, side)
    if one and other:
        apart = 6 - abs(abs(one[0] - other[0]) % 12 - 6)
        if apart > max(_MOST_HOURS_APART, one[1], other[1]):
            return None
        agreement += 2 - apart / 2
        if "clock" in known and "clock" in seen:
            agreement += 1
    elif None not in quadrants:
        if len(quadrants) > 1:
            return None
        agreement += 2
    if "distance_mm" in known and "distance_mm" in seen:
        apart = abs(known["distance_mm"] - seen["distance_mm"])
        if apart > _MOST_MM_APART:
            return None
        agreement += 1 - apart / (2 * _MOST_MM_APART)
    return agreement


def _hours(fields: Fields, side: str | None) -> tuple[float, float] | None:
    """Where a site is on the clock, and how many hours it reaches each way."""
    if "clock" in fields:
        return fields["clock"], 0
    if side and fields.get("quadrant") in _HOURS:
        middle, reach = _HOURS[fields["quadrant"]]
        return middle if side == "left" else 12 - middle, reach
    return None
