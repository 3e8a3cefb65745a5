"""Counts that add up over notes, the formulas that turn them into scores, and bootstrap intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
# Takes counts along the last axis, so that one call scores every resample. The first figure is the score itself.
Formula = Callable[[Numbers], dict[str, Numbers]]

RESAMPLES, SEED = 1000, 0
CALIBRATION_BINS = 10


@dataclass(frozen=True, slots=True)
class Tally:
    """What one note adds to one measure. `support` is how many things the score is about."""

    measure: str
    formula: Formula
    counts: Sequence[float]
    support: int


def ratio(part: Numbers, whole: Numbers) -> Numbers:
    return np.asarray(part / np.where(whole > 0, whole, np.inf))


def f1(counts: Numbers) -> dict[str, Numbers]:
    """The counts are recall's numerator and denominator, then precision's."""
    recall, precision = ratio(counts[..., 0], counts[..., 1]), ratio(counts[..., 2], counts[..., 3])
    return {"f1": ratio(2 * precision * recall, precision + recall), "precision": precision, "recall": recall}


def share(counts: Numbers) -> dict[str, Numbers]:
    return {"share": ratio(counts[..., 0], counts[..., 1])}


def calibration_error(counts: Numbers) -> dict[str, Numbers]:
    """The counts are each bin's sum of confidence less rightness, then the number of events."""
    return {"error": ratio(np.abs(counts[..., :-1]).sum(axis=-1), counts[..., -1])}


def f1_tally(measure: str, right: int, gold: int, predicted: int) -> Tally:
    return Tally(measure, f1, (right, gold, right, predicted), gold)


def share_tally(measure: str, outcomes: Sequence[bool]) -> Tally:
    return Tally(measure, share, (sum(outcomes), len(outcomes)), len(outcomes))


def calibration_tally(measure: str, outcomes: Sequence[tuple[float, bool]]) -> Tally:
    gaps = [0.0] * CALIBRATION_BINS
    for confidence, right in outcomes:
        gaps[min(int(confidence * CALIBRATION_BINS), CALIBRATION_BINS - 1)] += confidence - right
    return Tally(measure, calibration_error, (*gaps, len(outcomes)), len(outcomes))


def pooled(tallies: Sequence[Tally]) -> float:
    """One measure's score over these notes."""
    counts = np.array([tally.counts for tally in tallies], dtype=np.float64).sum(axis=0)
    return float(next(iter(tallies[0].formula(counts).values())))


def summary(tallies: Sequence[Tally]) -> dict[str, float | str]:
    """One measure's score, with its 95% percentile interval from resampling the notes."""
    counts, formula = np.array([tally.counts for tally in tallies], dtype=np.float64), tallies[0].formula
    (statistic, value), *parts = formula(counts.sum(axis=0)).items()
    draws = np.random.default_rng(SEED).multinomial(len(counts), [1 / len(counts)] * len(counts), RESAMPLES)
    resampled = formula(draws @ counts)[statistic]
    # A resample with nothing to score has no score, rather than one of zero.
    resampled = resampled[draws @ np.abs(counts).sum(axis=1) > 0]
    low, high = np.quantile(resampled, [0.025, 0.975]) if len(resampled) else (value, value)
    figures = {"value": value, "low": low, "high": high, **dict(parts)}
    rounded = {name: round(float(figure), 4) for name, figure in figures.items()}
    return {"statistic": statistic, **rounded, "support": sum(tally.support for tally in tallies)}
