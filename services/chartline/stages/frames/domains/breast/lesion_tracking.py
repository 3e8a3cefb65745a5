"""Follows lesions and risk scores across a patient's breast imaging reports. It needs no model."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

from chartline.records.frame import BREAST, Frame
from chartline.records.lesion import Lesion, Observation
from chartline.stages.frames.domains.breast import BREAST_SCHEMA
from chartline.stages.frames.domains.breast.sites import site_agreement
from chartline.stages.frames.schema import FrameType, read_schema

_SITE = ("quadrant", "clock", "distance_mm")
# What each sign that two lesions are one counts for, where the same quadrant counts for 2.
_RECALLED_SIZE, _SAME_SORT, _SAME_SIZE = 2, 0.5, 0.4


class Report(NamedTuple):
    day: str
    patient_id: str
    source: str
    note_id: str
    frames: Sequence[Frame]


class Followed(NamedTuple):
    lesions: tuple[Lesion, ...]
    risk_scores: tuple[Observation, ...]


@dataclass(slots=True)
class _Track:
    """A lesion in one report, or in all reports so far."""

    id: str
    fields: dict[str, Any]
    observations: list[Observation]
    # The sizes that the report says it had before.
    earlier_sizes: list[Any] = field(default_factory=list)


def follow(reports: Iterable[Report]) -> Followed:
    """`reports` are in time order. A lesion that could be either of two earlier ones starts anew."""
    tracks: list[_Track] = []
    scores: list[Observation] = []
    for whole in reports:
        report = whole._replace(frames=[frame for frame in whole.frames if frame.domain == BREAST])
        own = _risk_scores(report)
        scores += own.values()
        tracks += _continue(tracks, _sightings(report, own))
    return Followed(tuple(map(_lesion, tracks)), tuple(scores))


def _is_current(frame: Frame, frame_type: str) -> bool:
    return frame.type == frame_type and frame.fields.get("temporality") == "overlap"


def _observed(report: Report, frame: Frame, **values: Any) -> Observation:
    note: dict[str, Any] = {"patient_id": report.patient_id, "source": report.source, "note_id": report.note_id}
    trigger = frame.trigger
    return Observation(date=report.day, begin=trigger.begin, end=trigger.end, text=trigger.text, **note, **values)


def _risk_scores(report: Report) -> dict[Any, Observation]:
    """The highest for each side."""
    frames = [frame for frame in report.frames if _is_current(frame, "risk_score") and "score" in frame.fields]
    highest = {frame.fields.get("laterality"): frame for frame in sorted(frames, key=lambda f: f.fields["score"])}
    return {
        side: _observed(report, highest[side], laterality=side, score=highest[side].fields["score"])
        for side in sorted(highest, key=str)
    }


def _sightings(report: Report, scores: Mapping[Any, Observation]) -> list[_Track]:
    objects = defaultdict(list)
    for frame in report.frames:
        if frame.type == "lesion":
            objects[frame.object].append(frame)
    sightings = []
    for frames in objects.values():
        if current := sorted((f for f in frames if _is_current(f, "lesion")), key=lambda f: -len(f.fields)):
            fields = {key: value for frame in reversed(current) for key, value in frame.fields.items()}
            side = fields.get("laterality")
            scored = (scores.get(side) or scores.get(None)) if fields.get("organ") == "breast" else None
            values = {"laterality": side, "size_mm": fields.get("size_mm"), "score": scored and scored.score}
            earlier = [frame.fields.get("size_mm") for frame in frames if frame not in current]
            # One trigger can stand for several lesions, which then differ in their fields.
            origin = json.dumps([*report[1:4], current[0].trigger.begin, sorted(fields.items())])
            name = blake2b(origin.encode(), digest_size=10).hexdigest()
            sightings.append(_Track(name, fields, [_observed(report, current[0], **values)], earlier))
    # "Left cysts", in a conclusion, sums up lesions that have been described in full.
    return [one for one in sightings if not any(_sums_up(one, other) for other in sightings)]


def _sums_up(one: _Track, other: _Track) -> bool:
    return one.fields.items() < other.fields.items() and bool(_sorts(one)[0] & _sorts(other)[0])


def _sorts(track: _Track) -> list[frozenset[str]]:
    return [_sorts_of(observation.text) for observation in track.observations]


def _continue(tracks: Sequence[_Track], sightings: Sequence[_Track]) -> list[_Track]:
    """Adds each sighting to its track, best matches first. Returns those that have none."""
    levels = defaultdict(list)
    for t, track in enumerate(tracks):
        for s, sighting in enumerate(sightings):
            if (evidence := _evidence(track, sighting)) is not None:
                levels[evidence].append((t, s))
    matches: dict[int, int] = {}
    settled_tracks, settled_sightings = set[int](), set[int]()
    for evidence in sorted(levels, reverse=True):
        pairs = [(t, s) for t, s in levels[evidence] if t not in settled_tracks and s not in settled_sightings]
        rivals = Counter(t for t, _ in pairs), Counter(s for _, s in pairs)
        matches |= {s: t for t, s in pairs if rivals[0][t] == rivals[1][s] == 1}
        settled_tracks.update(rivals[0])
        settled_sightings.update(rivals[1])
    for s, t in matches.items():
        tracks[t].fields |= sightings[s].fields
        tracks[t].observations += sightings[s].observations
    return [sighting for s, sighting in enumerate(sightings) if s not in matches]


def _evidence(track: _Track, sighting: _Track) -> float | None:
    """None unless the two can be one lesion and something besides their side says that they are."""
    known, seen = track.fields, sighting.fields
    if any(known[key] != seen[key] for key in known.keys() & seen.keys() & {"organ", "laterality"}):
        return None
    site = site_agreement(known, seen)
    if site is None:
        return None
    earlier, now = _sorts(track), _sorts(sighting)[0]
    if not now & earlier[-1]:
        return None
    # A mass may turn out to be a cyst, but a mass after a cyst is news.
    alike = any(now <= sorts for sorts in earlier)
    recalled = "size_mm" in known and known["size_mm"] in sighting.earlier_sizes
    if not (site or recalled or (alike and known.get("laterality") == seen.get("laterality"))):
        return None
    sizes = [fields["size_mm"] for fields in (known, seen) if fields.get("size_mm")]
    evidence = site
    if recalled:
        evidence += _RECALLED_SIZE
    if alike:
        evidence += _SAME_SORT
    if len(sizes) == 2:
        evidence += _SAME_SIZE * float(min(sizes) / max(sizes))
    return evidence


@cache
def _lesions() -> FrameType:
    return read_schema(BREAST_SCHEMA).frames["lesion"]


@lru_cache(maxsize=1024)
def _sorts_of(trigger: str) -> frozenset[str]:
    return _lesions().sorts_of(trigger)


def _lesion(track: _Track) -> Lesion:
    side = track.fields.get("laterality")
    return Lesion(
        id=track.id,
        label=track.observations[-1].text,
        observations=tuple(replace(observation, laterality=side) for observation in track.observations),
        **{key: track.fields.get(key) for key in ("organ", "laterality", *_SITE)},
    )
