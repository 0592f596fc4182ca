"""How well annotators agree. Only people's shapes count: a machine always agrees with itself."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import TypedDict

import numpy as np

from facetruth.datasets.averaging import comparable, overlap, point_errors
from facetruth.datasets.matching import Matched
from facetruth.labels import Floats, Kind, Landmarks


class PairAgreement(TypedDict):
    """Counts are of faces on the frames that both saw; the rest are means over `both`."""

    first: str
    second: str
    both: int
    only_first: int
    only_second: int
    face_agreement: float | None
    box_iou: float | None
    ellipse_iou: float | None
    landmark_error: float | None


class Agreement(TypedDict):
    """`landmarks` gives, per scheme, each point's mean error between two annotators."""

    annotators: list[str]
    pairs: list[PairAgreement]
    landmarks: dict[str, list[float]]


def measure_agreement(
    names: Sequence[str], seen: Sequence[set[int]], frames: Mapping[int, Sequence[Matched]]
) -> Agreement:
    pairs = []
    errors: dict[str, list[Floats]] = defaultdict(list)
    for a, b in combinations(range(len(names)), 2):
        counts: Counter[tuple[bool, bool]] = Counter()
        values: dict[Kind, list[float]] = {kind: [] for kind in Kind}
        for match in (
            m.faces for index in sorted(seen[a] & seen[b]) for m in frames.get(index, ())
        ):
            counts[a in match, b in match] += 1
            for kind in Kind if a in match and b in match else ():
                x, y = match[a].mark(kind), match[b].mark(kind)
                if not (x and y and x.state.by_person and y.state.by_person):
                    continue
                if not (isinstance(x.shape, Landmarks) and isinstance(y.shape, Landmarks)):
                    values[kind].append(overlap(x.shape, y.shape))
                elif comparable(x.shape, y.shape):
                    errors[x.shape.scheme].append(point_errors(x.shape, y.shape))
                    values[kind].append(float(errors[x.shape.scheme][-1].mean()))
        means = {kind: fmean(found) if found else None for kind, found in values.items()}
        both, first, second = counts[True, True], counts[True, False], counts[False, True]
        pairs.append(
            PairAgreement(
                first=names[a],
                second=names[b],
                both=both,
                only_first=first,
                only_second=second,
                face_agreement=both / (both + first + second) if both + first + second else None,
                box_iou=means[Kind.BOX],
                ellipse_iou=means[Kind.ELLIPSE],
                landmark_error=means[Kind.LANDMARKS],
            )
        )
    by_point = {scheme: np.mean(rows, axis=0).tolist() for scheme, rows in errors.items()}
    return Agreement(annotators=list(names), pairs=pairs, landmarks=by_point)
