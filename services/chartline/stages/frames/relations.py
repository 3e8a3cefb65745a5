"""Scores the links between mentions: the lesser of a biaffine score and of how far one lies in the other's scope."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chartline.inference.backend import Floats, Ints
from chartline.inference.outputs import FORBIDDEN
from chartline.stages.frames.features import Columns
from chartline.stages.frames.positions import Placed, pair_positions, scope_positions

# The log-odds that a mention's own words are in its scope.
CERTAIN = 30.0
# Scopes reach at least this many words each way. A bound keeps the cost of a long report linear.
REACH = 400
_BLOCK = 400


@dataclass(frozen=True, slots=True)
class Links:
    # For each mention, R for the mentions whose R is above the floor.
    scores: list[dict[int, float]]
    # Each mention's scope: its first word, and the word after its last.
    scopes: list[tuple[int, int]]


def scope_log_odds(starts: Floats, ends: Floats, firsts: Ints, stops: Ints) -> Floats:
    """Mentions by words: the log-odds that a word is in the scope, given each word's score as its start and its end.

    The CRF allows one span, which holds the mention, and scores nothing but its two ends. So its forward and
    backward sums are running sums: a word on the left is inside if the start is at or before it.
    """
    words = np.arange(starts.shape[1])
    left = _up_to_against_after(np.where(words <= firsts[:, None], starts, FORBIDDEN))
    right = _up_to_against_after(np.where(words >= stops[:, None] - 1, ends, FORBIDDEN)[:, ::-1])[:, ::-1]
    odds: Floats = np.where(words < firsts[:, None], left, np.where(words >= stops[:, None], right, CERTAIN))
    return odds


def _up_to_against_after(scores: Floats) -> Floats:
    forward = np.logaddexp.accumulate(scores, axis=1)
    backward = np.logaddexp.accumulate(scores[:, ::-1], axis=1)[:, ::-1]
    odds: Floats = forward - np.roll(backward, -1, axis=1)
    return odds


def directed_scores(outputs: Floats, placed: Placed, columns: Columns) -> tuple[Floats, Floats]:
    """The biaffine scores (mentions by mentions) and the scopes' log-odds (mentions by words)."""
    mentions, width = placed.means @ outputs, columns.vector_width
    source, target, pairs = mentions[:, columns.source], mentions[:, columns.target], pair_positions(placed)
    biaffine = _attention(source, target[:, :width], pairs) + _by_position(target[:, width:], pairs).T
    places = scope_positions(placed)
    starts = _attention(mentions[:, columns.start_query], outputs[:, columns.start_key], places)
    ends = _attention(mentions[:, columns.end_query], outputs[:, columns.end_key], places)
    return biaffine, scope_log_odds(starts, ends, placed.firsts, placed.stops)


def _attention(queries: Floats, keys: Floats, positions: Ints) -> Floats:
    width = keys.shape[1]
    scores: Floats = queries[:, :width] @ keys.T / width**0.5 + _by_position(queries[:, width:], positions)
    return scores


def _by_position(tables: Floats, positions: Ints) -> Floats:
    scores: Floats = tables[np.arange(len(tables))[:, None, None], positions].sum(axis=2)
    return scores


def link(outputs: Floats, placed: Placed, columns: Columns, floor: float, use_scopes: bool = True) -> Links:
    links = Links([{} for _ in placed.firsts], [])
    for own, near, words in _blocks(placed):
        block = placed.within(near, words)
        scores, odds = directed_scores(outputs[words], block, columns)
        if use_scopes:
            scores = np.minimum(scores, odds @ block.means.T)
        legal = columns.compatible[block.labels[:, None], block.labels]
        for source in own:
            row = source - near.start
            inside = np.flatnonzero(odds[row] > 0) + words.start
            links.scopes.append((int(inside[0]), int(inside[-1]) + 1))
            for column in np.flatnonzero(legal[row] & (scores[row] > floor)).tolist():
                if (target := column + near.start) != source:
                    score = max(float(scores[row, column]), links.scores[source].get(target, floor))
                    links.scores[source][target] = links.scores[target][source] = score
    return links


def _blocks(placed: Placed) -> Iterator[tuple[range, slice, slice]]:
    """Runs of mentions, each with the mentions and the words within its reach."""
    start = 0
    while start < len(placed.firsts):
        stop = int(placed.firsts.searchsorted(placed.firsts[start] + _BLOCK))
        words = slice(max(0, int(placed.firsts[start]) - REACH), int(placed.stops[stop - 1]) + REACH)
        near = slice(int(placed.firsts.searchsorted(words.start)), int(placed.stops.searchsorted(words.stop, "right")))
        yield range(start, stop), near, words
        start = stop
