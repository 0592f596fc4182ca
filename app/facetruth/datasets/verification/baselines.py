"""The published baselines. Each split is scored by what was fitted on other splits alone."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from facetruth.datasets.verification import features, fisher
from facetruth.datasets.verification.cache import VOCABULARY, Photo, cached, describe, digest
from facetruth.datasets.verification.embedding import Network
from facetruth.datasets.verification.learning import (
    DiagonalMetric,
    Features,
    Learner,
    SubSml,
    score_split,
)
from facetruth.labels import Floats
from facetruth.scoring.boxes import Flags, Ints
from facetruth.tasks import Progress, counted, in_parallel

_SAMPLED_PHOTOS, _SAMPLED_PATCHES = 400, 100
_MOST_SPLITS = 5
"""Each takes up to 0.4 GiB on CFP."""


def learned_scores(
    method: str,
    photos: Sequence[Photo],
    pairs: Ints,
    same: Flags,
    splits: Ints,
    cache: Path,
    progress: Progress,
) -> Floats:
    """A score per pair, by `hog`, `lbp`, `fisher` or `fisher-diagonal`. Splits count from 0."""
    learn = DiagonalMetric if method == "fisher-diagonal" else SubSml
    scores, count = np.empty(len(pairs)), int(splits.max()) + 1

    def score(learner: Learner, split: int) -> None:
        test, training = np.flatnonzero(splits == split), np.flatnonzero(splits != split)
        held_out = splits[training] == (split + 1) % count
        scores[test] = score_split(learner, training, same[training], held_out, test)

    for tested, rows in _features(method, photos, pairs, splits, cache, progress):
        learner = learn(rows, pairs, progress)
        del rows
        results = in_parallel(partial(score, learner), tested, _MOST_SPLITS)
        # A split per core: shared by several, their many small products crawl on a busy machine.
        with threadpool_limits(1, "blas"), closing(results):
            list(counted(results, "Learning and scoring splits", len(tested), progress))
        del learner, results
    return scores


def _features(
    method: str,
    photos: Sequence[Photo],
    pairs: Ints,
    splits: Ints,
    cache: Path,
    progress: Progress,
) -> Iterator[tuple[Ints, Features]]:
    """Features, with the splits that may be tested on them.

    Each half of the splits is tested with a vocabulary from the other half. That needs two
    encodings of every image, where a vocabulary per split would need ten.
    """
    if method in ("hog", "lbp"):
        extract = features.hog if method == "hog" else features.lbp
        yield np.unique(splits), describe(photos, extract, cache / method, progress)
        return
    for tested in np.array_split(np.unique(splits), 2):
        others = [photos[i] for i in np.unique(pairs[~np.isin(splits, tested)])]
        yield tested, _fisher_vectors(photos, others, cache, progress)


def _fisher_vectors(
    photos: Sequence[Photo], training: Sequence[Photo], cache: Path, progress: Progress
) -> Features:
    random = np.random.default_rng(0)
    chosen = [training[i] for i in random.permutation(len(training))[:_SAMPLED_PHOTOS]]
    folder = cache / f"fisher-{digest(*(photo.key().encode() for photo in chosen))}"

    def fit() -> features.Singles:
        sample = [
            random.choice(fisher.descriptors(photo.face()), _SAMPLED_PATCHES, replace=False)
            for photo in counted(chosen, "Sampling patches", len(chosen), progress)
        ]
        return fisher.Vocabulary.fit(np.concatenate(sample), progress).packed()

    vocabulary = fisher.Vocabulary.unpacked(cached(folder / VOCABULARY, fit))
    return describe(photos, lambda f: vocabulary.encode(fisher.descriptors(f)), folder, progress)


def cosine_scores(
    network: Network, photos: Sequence[Photo], pairs: Ints, cache: Path, progress: Progress
) -> Floats:
    key, embed = network.load()
    rows = describe(photos, embed, cache / f"onnx-{key}", progress, 1)  # a network has state
    rows = normalize(rows.astype(np.float32))
    return np.array([rows[a] @ rows[b] for a, b in pairs.tolist()], np.float64)
