"""Fisher vectors of dense SIFT descriptors (Simonyan, Parkhi, Vedaldi and Zisserman, 2013)."""

import warnings
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from facetruth.datasets.verification.features import Aligned, Singles, gradient_histograms
from facetruth.tasks import Progress, counted

GAUSSIANS = 512
_VALUES, _COMPONENTS = 128, 64
_FACE = np.s_[36:160, 36:144]
_PATCH, _STRIDE = 16, 2
_SCALES = (2**-0.5, 0.5, 2**-1.5)
_ROUNDS, _STEPS = 3, 5


def descriptors(face: Aligned) -> Singles:
    """A row per patch: 128 values of root SIFT, then its place from -0.5 to 0.5.

    An upright SIFT descriptor is one HoG block of 4×4 cells and 8 signed directions, which OpenCV
    computes on a grid much faster than its SIFT does.
    """
    sift = gradient_histograms(_PATCH, _PATCH, _PATCH // 4, 8)
    rows = []
    for scale in _SCALES:
        grey = cv2.resize(face.grey[_FACE], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        values = np.reshape(sift.compute(grey, (_STRIDE, _STRIDE)), (-1, _VALUES))
        ys, xs = (
            (np.arange(0, side - _PATCH + 1, _STRIDE, dtype=np.float32) + _PATCH / 2) / side - 0.5
            for side in grey.shape
        )
        roots = np.sqrt(values / (values.sum(axis=1, keepdims=True) + 1e-6))
        rows.append(np.column_stack([roots, np.tile(xs, len(ys)), np.repeat(ys, len(xs))]))
    return np.concatenate(rows)


class Vocabulary(NamedTuple):
    """A projection of descriptors, and a mixture of diagonal Gaussians over what it gives."""

    projection: Singles
    weights: Singles
    means: Singles
    variances: Singles

    @classmethod
    def fit(cls, sample: Singles, progress: Progress) -> "Vocabulary":
        projection = np.zeros((sample.shape[1], _COMPONENTS + 2), np.float32)
        axes = PCA(_COMPONENTS, svd_solver="covariance_eigh").fit(sample[:, :-2]).components_
        projection[:-2, :-2], projection[-2:, -2:] = axes.T, np.eye(2)
        mixture = GaussianMixture(
            GAUSSIANS,
            covariance_type="diag",
            reg_covar=1e-4,
            max_iter=_STEPS,
            init_params="random_from_data",
            random_state=0,
            warm_start=True,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for _ in counted(range(_ROUNDS), "Fitting the mixture", _ROUNDS, progress):
                mixture.fit(sample @ projection)
        fitted = mixture.weights_, mixture.means_, mixture.covariances_
        return cls(projection, *(values.astype(np.float32) for values in fitted))

    def packed(self) -> Singles:
        """Everything in one array, for the cache."""
        weights = np.broadcast_to(self.weights[:, None], self.means.shape)
        return np.vstack([self.projection, weights, self.means, self.variances])

    @classmethod
    def unpacked(cls, array: NDArray[np.floating]) -> "Vocabulary":
        projection, rest = np.split(array.astype(np.float32), [_VALUES + 2])
        weights, means, variances = np.split(rest, 3)
        return cls(projection, weights[:, 0], means, variances)

    def encode(self, rows: Singles) -> Singles:
        """The improved Fisher vector of the means and deviations.

        scikit-image's `fisher_vector` gives the same values, and is too slow for a whole data set.
        """
        projection, weights, means, variances = self
        x = rows @ projection
        powers = np.column_stack([x, x * x, np.ones(len(x), np.float32)])
        constant = np.log(weights) - (means**2 / variances + np.log(variances)).sum(axis=1) / 2
        shares = powers @ np.column_stack([means / variances, -0.5 / variances, constant]).T
        shares -= shares.max(axis=1, keepdims=True)
        np.maximum(shares, -30, out=shares)  # smaller shares become denormals, which are very slow
        np.exp(shares, out=shares)
        moments = shares.T @ (powers / shares.sum(axis=1, keepdims=True))
        first, second, count = np.split(moments, [x.shape[1], 2 * x.shape[1]], axis=1)
        of_means = (first - count * means) / np.sqrt(variances)
        of_deviations = (
            count - (second - 2 * first * means + count * means**2) / variances
        ) / 2**0.5
        vector = (np.stack([of_means, of_deviations]) / np.sqrt(weights)[:, None]).ravel()
        vector = np.copysign(np.sqrt(np.abs(vector)), vector)
        unit: Singles = vector / np.linalg.norm(vector)
        return unit
