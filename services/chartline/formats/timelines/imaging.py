"""Lesions and risk scores over time, as lines of text."""

from chartline.records.entry import Timeline
from chartline.records.lesion import Observation


def imaging_lines(timeline: Timeline) -> list[str]:
    """A line for each lesion that has a size or was seen twice, and for each side's scores."""
    lines = []
    for lesion in timeline.lesions:
        if len(lesion.observations) > 1 or lesion.observations[0].size_mm is not None:
            seen = (f"{_state(observation)} on {observation.date}" for observation in lesion.observations)
            lines.append(f"  {lesion.label} ({lesion.place or 'place unknown'}): {', '.join(seen)}")
    for side in dict.fromkeys(score.laterality for score in timeline.risk_scores):
        own = (score for score in timeline.risk_scores if score.laterality == side)
        scores = (f"{score.score}{score.subcategory or ''} on {score.date}" for score in own)
        lines.append(f"  BI-RADS ({side or 'side unknown'}): {', '.join(scores)}")
    return ["", "Breast imaging", *lines] if lines else []


def _state(observation: Observation) -> str:
    if observation.resolved:
        return "gone"
    return "seen" if observation.size_mm is None else f"{observation.size_mm:g} mm"
