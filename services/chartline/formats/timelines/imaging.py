"""Lesions and risk scores over time, as lines of text."""

from chartline.records.entry import Timeline


def imaging_lines(timeline: Timeline) -> list[str]:
    """A line for each lesion that has a size or was seen twice, and for each side's scores."""
    lines = []
    for lesion in timeline.lesions:
        if len(lesion.observations) > 1 or lesion.observations[0].size_mm is not None:
            seen = (f"{'seen' if o.size_mm is None else f'{o.size_mm:g} mm'} on {o.date}" for o in lesion.observations)
            lines.append(f"  {lesion.label} ({lesion.place or 'place unknown'}): {', '.join(seen)}")
    for side in dict.fromkeys(score.laterality for score in timeline.risk_scores):
        scores = (f"{score.score} on {score.date}" for score in timeline.risk_scores if score.laterality == side)
        lines.append(f"  BI-RADS ({side or 'side unknown'}): {', '.join(scores)}")
    return ["", "Breast imaging", *lines] if lines else []
