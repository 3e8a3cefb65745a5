"""Decodes the CRFs of all tag layers and all sentences of a note together."""

from collections.abc import Iterator

import numpy as np

from chartline.inference.backend import Floats, Ints


def best_tags(scores: Floats, transitions: Floats, starts: Ints, lengths: Ints) -> Ints:
    """The best tag of each word in each layer. `scores` is words by layers by tags; a sentence starts from outside."""
    tags = np.zeros(scores.shape[:2], dtype=np.int64)
    if not len(starts):
        return tags
    order = np.argsort(-lengths, kind="stable")
    starts, lengths = starts[order], lengths[order]
    # With the longest first, the sentences that reach a given word are always a prefix.
    reaching = np.searchsorted(-lengths, -np.arange(lengths[0]), "left").tolist()
    arriving = np.ascontiguousarray(transitions.transpose(0, 2, 1))
    best = scores[starts] + transitions[:, 0]
    came_from = np.zeros(scores.shape, dtype=np.int16)
    for step, count in enumerate(reaching[1:], 1):
        words = starts[:count] + step
        paths = best[:count, :, None, :] + arriving
        came_from[words] = previous = paths.argmax(axis=3)
        best[:count] = np.take_along_axis(paths, previous[..., None], 3)[..., 0] + scores[words]
    current, layers = best.argmax(axis=2), np.arange(scores.shape[1])
    for step, count in reversed(list(enumerate(reaching))):
        words = starts[:count] + step
        tags[words] = current[:count]
        current[:count] = came_from[words[:, None], layers, current[:count]]
    return tags


def tagged_spans(tags: Ints) -> Iterator[tuple[int, int, int]]:
    """The first word, the word after the last, and the label's index, for each span of one layer."""
    not_inside = np.append(np.flatnonzero((tags == 0) | (tags % 2 == 1)), len(tags))
    for first, stop in zip(not_inside[:-1].tolist(), not_inside[1:].tolist(), strict=True):
        if tags[first]:
            yield first, stop, int(tags[first]) // 2
