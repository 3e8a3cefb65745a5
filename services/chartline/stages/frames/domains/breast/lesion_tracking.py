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
from chartline.stages.frames.domains.breast.frames import LESION, RESOLVED_LESION, RISK_SCORE, is_current
from chartline.stages.frames.domains.breast.sites import site_agreement
from chartline.stages.frames.schema import FrameType, read_schema

_SITE = ("quadrant", "clock", "distance_mm")
# What each sign that two lesions are one counts for, where the same quadrant counts for 2.
_RECALLED_SIZE, _SAME_SORT, _SAME_SIZE = 2, 0.5, 0.4
_MOST_MM_MISQUOTED = 3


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

    @property
    def resolved(self) -> bool:
        return self.observations[-1].resolved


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


def _observed(report: Report, frame: Frame, **values: Any) -> Observation:
    note: dict[str, Any] = {"patient_id": report.patient_id, "source": report.source, "note_id": report.note_id}
    trigger = frame.trigger
    return Observation(date=report.day, begin=trigger.begin, end=trigger.end, text=trigger.text, **note, **values)


def _risk_scores(report: Report) -> dict[Any, Observation]:
    """The highest for each side."""
    frames = [frame for frame in report.frames if is_current(frame, RISK_SCORE) and "score" in frame.fields]
    frames.sort(key=lambda frame: (frame.fields["score"], frame.fields.get("subcategory", "")))
    highest = {frame.fields.get("laterality"): frame for frame in frames}
    observations = {}
    for side in sorted(highest, key=str):
        values = {name: highest[side].fields.get(name) for name in ("laterality", "score", "subcategory")}
        observations[side] = _observed(report, highest[side], **values)
    return observations


def _sightings(report: Report, scores: Mapping[Any, Observation]) -> list[_Track]:
    """The lesions that a report describes, and those that it says have gone."""
    objects = defaultdict(list)
    for frame in report.frames:
        if frame.type == LESION:
            objects[frame.object].append(frame)
    seen = [_seen(report, frames, scores) for frames in objects.values() if any(is_current(f, LESION) for f in frames)]
    gone = [_gone(report, frame) for frame in report.frames if frame.type == RESOLVED_LESION]
    # What one method no longer shows and another still does is still there.
    gone = [one for one in gone if not any(_in_the_same_place(one, other) for other in seen)]
    # A conclusion may repeat word for word what has gone.
    gone = list({(frozenset(one.fields.items()), _sorts(one)[0]): one for one in reversed(gone)}.values())
    # "Left cysts", in a conclusion, sums up lesions that have been described in full.
    return [one for alike in (seen, gone) for one in alike if not any(_sums_up(one, other) for other in alike)]


def _seen(report: Report, frames: Sequence[Frame], scores: Mapping[Any, Observation]) -> _Track:
    """`frames` are those of one object. Where its current ones disagree, the fullest wins."""
    current = sorted((frame for frame in frames if is_current(frame, LESION)), key=lambda frame: -len(frame.fields))
    fields = {key: value for frame in reversed(current) for key, value in frame.fields.items()}
    values: dict[str, Any] = {"laterality": fields.get("laterality"), "size_mm": fields.get("size_mm")}
    scored = scores.get(values["laterality"]) or scores.get(None)
    if scored and fields.get("organ") == "breast":
        values |= {"score": scored.score, "subcategory": scored.subcategory}
    earlier = [frame.fields.get("size_mm") for frame in frames if frame not in current]
    # One trigger can stand for several lesions, which then differ in their fields.
    origin = json.dumps([*report[1:4], current[0].trigger.begin, sorted(fields.items())])
    name = blake2b(origin.encode(), digest_size=10).hexdigest()
    return _Track(name, fields, [_observed(report, current[0], **values)], earlier)


def _gone(report: Report, frame: Frame) -> _Track:
    """It has no id, since it can only end an earlier track. Any size is one that the lesion had."""
    fields = dict(frame.fields)
    earlier = [fields.pop("size_mm")] if "size_mm" in fields else []
    return _Track("", fields, [_observed(report, frame, resolved=True)], earlier)


def _in_the_same_place(one: _Track, other: _Track) -> bool:
    alike = one.fields.get("laterality") == other.fields.get("laterality") and _sorts(one) == _sorts(other)
    return alike and bool(site_agreement(one.fields, other.fields))


def _sums_up(one: _Track, other: _Track) -> bool:
    return one.fields.items() < other.fields.items() and bool(_sorts(one)[0] & _sorts(other)[0])


def _sorts(track: _Track) -> list[frozenset[str]]:
    return [_sorts_of(observation.text) for observation in track.observations]


def _continue(tracks: Sequence[_Track], sightings: Sequence[_Track]) -> list[_Track]:
    """Adds each sighting to its track, best matches first. Returns the new lesions."""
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
    return [sighting for s, sighting in enumerate(sightings) if s not in matches and not sighting.resolved]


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
    if sighting.resolved and not _may_have_gone(track, sighting):
        return None
    # Only a lesion in the same place is the return of one that had gone.
    if track.resolved and not site:
        return None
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


def _may_have_gone(track: _Track, gone: _Track) -> bool:
    """A lesion that is wrongly taken to have gone is no longer followed, so its sort and its size must both fit."""
    if track.resolved or _sorts(gone)[0] not in _sorts(track):
        return False
    sizes = [observation.size_mm for observation in track.observations if observation.size_mm]
    if not sizes or not gone.earlier_sizes:
        return True
    return any(abs(size - gone.earlier_sizes[0]) <= _MOST_MM_MISQUOTED for size in sizes)


@cache
def _lesions() -> FrameType:
    return read_schema(BREAST_SCHEMA).frames[LESION]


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
