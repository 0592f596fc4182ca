"""Seeded splits of people, and the same and different pairs within each."""

import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple, TypeAlias

Pair: TypeAlias = tuple[int, int]


class Person(NamedTuple):
    """A person's images, as their numbers in the frontal and in the profile list."""

    frontal: Sequence[int]
    profile: Sequence[int]


class Split(NamedTuple):
    same: list[Pair]
    different: list[Pair]


def images_needed(pairs: int) -> tuple[int, int]:
    """The frontal and profile images that give a person so many pairs of each kind, none twice."""
    frontal = math.ceil((1 + math.sqrt(1 + 8 * pairs)) / 2)
    return frontal, math.ceil(pairs / frontal)


def sample_splits(
    people: Sequence[Person], splits: int, pairs: int, seed: int
) -> dict[str, list[Split]]:
    """`FF` and `FP` over the same groups. Needs two people per split, each with enough images."""
    random = Random(seed)
    order = random.sample(people, len(people))
    groups = [order[start::splits] for start in range(splits)]
    return {kind: [_split(group, kind, pairs, random) for group in groups] for kind in ("FF", "FP")}


def _split(group: list[Person], kind: str, pairs: int, random: Random) -> Split:
    """Partners are taken around a circle, so everyone is on each side equally often."""
    used: set[Pair] = set()

    def draw(first: Person, second: Person) -> Pair:
        while True:
            a = random.choice(first.frontal)
            b = random.choice(second.frontal if kind == "FF" else second.profile)
            if (a, b) not in used and (kind == "FP" or (a != b and (b, a) not in used)):
                used.add((a, b))
                return a, b

    steps = random.sample(range(1, len(group)), len(group) - 1)
    return Split(
        [draw(person, person) for person in group for _ in range(pairs)],
        [
            draw(person, group[(place + steps[turn % len(steps)]) % len(group)])
            for place, person in enumerate(group)
            for turn in range(pairs)
        ],
    )
