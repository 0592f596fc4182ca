"""Group near-duplicate pictures without comparing all pairs."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from hashlib import sha256
from typing import NamedTuple

import cv2
import numpy as np

from facetruth.datasets.sketches import Sketch, likeness
from facetruth.tasks import Progress, counted, silent

INDEXED = 60
"""Points of each picture that enter the index."""
NEIGHBOURS = 4
LEAST_VOTES = 3
CANDIDATES = 6
"""Pairs weighed per picture, at most, which keeps the work linear."""
PATIENCE = 2
"""After so many of its likeliest candidates were no copies, a picture asks for no more."""
COPY = 0.8
"""The likeness from which one picture is a copy of the other."""
_BATCH = 20_000


class Duplicates(NamedTuple):
    """Indexes into the sketches. `links` are the pairs seen to be copies, in a group or not."""

    groups: list[list[int]]
    links: list[tuple[int, int]]


def find_duplicates(
    sketches: Sequence[Sketch],
    differ: Iterable[Collection[int]] = (),
    progress: Progress = silent,
) -> Duplicates:
    """Cluster the graph of copies, best-supported links first.

    Two clusters join only if their first members overlap too, so that a chain, such as a slow pan,
    does not tie unrelated pictures together. No group holds two members of a set in `differ`.
    """
    first: dict[bytes, int] = {}
    originals = [
        first.setdefault(sha256(s.thumbnail.data).digest(), i) for i, s in enumerate(sketches)
    ]
    pairs = [(original, i) for i, original in enumerate(originals) if original != i]
    distinct = list(first.values())
    found = candidates([sketches[i] for i in distinct], progress)
    pairs += [(distinct[a], distinct[b]) for a, b in found]

    leader = list(range(len(sketches)))
    members = {i: [i] for i in leader}
    vetoes: list[set[int]] = [set() for _ in leader]
    for number, apart in enumerate(differ):
        for i in apart:
            vetoes[i].add(number)
    links, refuted = [], Counter[int]()
    for a, b in counted(pairs, "Comparing candidates", len(pairs), progress):
        big, small = sorted((leader[a], leader[b]), key=lambda i: -len(members[i]))
        if big == small or vetoes[big] & vetoes[small]:
            continue
        if min(refuted[a], refuted[b]) >= PATIENCE:
            continue
        if likeness(sketches[a], sketches[b]) < COPY:
            refuted.update((a, b))
            continue
        links.append((a, b))
        if {big, small} == {a, b} or likeness(sketches[big], sketches[small]) > COPY / 2:
            for i in members[small]:
                leader[i] = big
            members[big] += members.pop(small)
            vetoes[big] |= vetoes[small]
    return Duplicates(sorted(sorted(g) for g in members.values() if len(g) > 1), links)


def candidates(sketches: Sequence[Sketch], progress: Progress = silent) -> list[tuple[int, int]]:
    """Pairs worth weighing, likeliest first: each point votes for its neighbours' pictures."""
    owner = np.repeat(np.arange(len(sketches)), [len(s.points[:INDEXED]) for s in sketches])
    if len(owner) <= NEIGHBOURS:
        return []
    progress("Indexing", 0, 0)
    descriptors = np.concatenate([s.descriptors[:INDEXED] for s in sketches])
    angles = np.concatenate([s.points[:INDEXED, 2] for s in sketches])
    # With like points near each other in memory, a large index stays in the processor's cache.
    telling = descriptors[:, np.argsort(-descriptors[:_BATCH].std(axis=0))[:16]]
    order = np.lexsort(np.packbits(telling > np.median(telling[:_BATCH], axis=0), axis=1).T[::-1])
    owner, angles, descriptors = owner[order], angles[order], descriptors[order]
    cv2.setRNGSeed(0)
    forest = cv2.flann.Index(descriptors.astype(np.float32), {"algorithm": 1, "trees": 2})
    ballots = []
    starts = range(0, len(owner), _BATCH)
    for start in counted(starts, "Finding candidates", len(starts), progress):
        batch = slice(start, start + _BATCH)
        queries = descriptors[batch].astype(np.float32)
        near, _ = forest.knnSearch(queries, NEIGHBOURS + 1, params={"checks": 16})
        near = np.asarray(near, np.intp)
        voter, voted = owner[batch, None], owner[near]
        turn = (angles[batch, None] - angles[near] + 15) % 90  # upright, or by quarter turns
        valid = (voter != voted) & (turn < 30)
        ballots.append((np.minimum(voter, voted) * len(sketches) + np.maximum(voter, voted))[valid])
    keys, votes = np.unique(np.concatenate(ballots), return_counts=True)
    keys, votes = keys[votes >= LEAST_VOTES], votes[votes >= LEAST_VOTES]
    pairs = []
    used = [0] * len(sketches)
    for key in keys[np.argsort(-votes, kind="stable")].tolist():
        a, b = divmod(key, len(sketches))
        if min(used[a], used[b]) < CANDIDATES:
            used[a] += 1
            used[b] += 1
            pairs.append((a, b))
    return pairs
