"""Seeded samples and folds, and what a sample says about the whole."""

import hashlib
import heapq
from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, Context
from functools import partial
from itertools import count

CONFIDENCE = 0.95


def lot(seed: int, name: str) -> bytes:
    """A random sort key that is the same on every machine and version, whatever else is drawn."""
    return hashlib.sha256(f"{seed}:{name}".encode("utf-8", "surrogatepass")).digest()


def draw_sample(names: Iterable[str], size: int, seed: int) -> list[int]:
    """The places of a simple random sample, in random order; of all names if there are too few."""
    lots = zip(map(partial(lot, seed), names), count(), strict=False)
    return [place for _, place in heapq.nsmallest(size, lots)]


def error_bound(wrong: int, judged: int) -> float:
    """The exact (Clopper-Pearson) one-sided 95% upper bound on the error rate."""
    from scipy.special import betaincinv

    if not 0 <= wrong <= judged:
        raise ValueError(f"{wrong} of {judged} cannot be wrong")
    return 1.0 if wrong == judged else float(betaincinv(wrong + 1, judged - wrong, CONFIDENCE))


def state_bound(wrong: int, judged: int) -> str:
    """As in "0 of 300 wrong: under 1%". The bound is rounded up, so that it stays true."""
    bound = Context(2, ROUND_CEILING).create_decimal_from_float(100 * error_bound(wrong, judged))
    limit = "up to" if wrong == judged else "under"
    return f"{wrong} of {judged} wrong: {limit} {bound.normalize():f}%"


def deal_folds(
    names: Sequence[str], together: Iterable[Iterable[str]], count: int, seed: int
) -> list[list[str]]:
    """Deal names into folds of nearly equal size, never parting those of a set in `together`.

    Sets may overlap, and may tie names together through one that is not itself dealt.
    """
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(names)
    for first, *others in together:
        sets.add(first)
        for other in others:
            sets.add(other)
            sets.merge(first, other)
    dealt = set(names)
    groups = [sorted(group & dealt) for group in sets.subsets() if group & dealt]
    folds: list[list[str]] = [[] for _ in range(count)]
    for group in sorted(groups, key=lambda group: (-len(group), lot(seed, group[0]))):
        min(folds, key=len).extend(group)
    return [sorted(fold) for fold in folds]
