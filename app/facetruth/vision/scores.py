"""From what an engine saw to the chance of a face. `benchmarks/fit/scores.py` fits the weights."""

import json
import math
from collections.abc import Mapping
from functools import cache
from typing import TypeAlias

from facetruth.files import resource

Evidence: TypeAlias = Mapping[str, float]


def weighed(scorer: str, evidence: Evidence, again: bool = False) -> float:
    """A face that is sought `again`, where it is known to have been, needs less evidence."""
    weights = _weights()[f"{scorer} again" if again else scorer]
    return chance(weights["constant"] + sum(weights[key] * evidence[key] for key in evidence))


def chance(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def log_odds(score: float) -> float:
    return math.log(max(score, 1e-4) / max(1 - score, 1e-4))


@cache
def _weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(resource("fitted/scores.json").read_bytes())
    return weights
