"""The conditions that a clip was filmed in, and the table of scores by condition."""

import re
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

FACES = ("single", "multiple")
BACKGROUNDS = {"s": "simple", "c": "skin-coloured"}
LIGHTS = {"n": "normal", "b": "backlit", "v": "varying"}
MOVEMENTS = {
    "simple": "simple head movement",
    "rotation": "out-of-plane rotation",
    "scale": "scale change",
    "translation": "camera translation",
    "roll": "camera roll",
}
_SYNONYMS = {
    **dict.fromkeys(("outofplane", "outofplanerotation", "rotate"), "rotation"),
    **dict.fromkeys(("scaling", "scalechange"), "scale"),
    **dict.fromkeys(("translate", "cameratranslation"), "translation"),
    **dict.fromkeys(("rolling", "cameraroll"), "roll"),
}
_MOVER = {
    **dict.fromkeys(("simple", "rotation", "scale", "head"), "head"),
    **dict.fromkeys(("translation", "roll", "camera"), "camera"),
}
_NAME = re.compile(r"(single|multiple)_([sc])_([nbv])_([^\W\d_]+(?:[ _-][^\W\d_]+)*)")


class Conditions(NamedTuple):
    """`movement` is one of `MOVEMENTS` or any other word."""

    faces: str = "single"
    background: str = "simple"
    light: str = "normal"
    movement: str = "simple"

    @property
    def title(self) -> str:
        """The table's row: one of `STANDARD`, or a row of its own for anything else."""
        movement = MOVEMENTS.get(self.movement, self.movement)
        if self.faces == "multiple":
            mover = _MOVER.get(self.movement)
            return f"Several faces, {mover} movement" if mover else f"Several faces, {movement}"
        if self.light == "normal":
            return f"{self.background.capitalize()} background, {movement}"
        return f"{'Backlit' if self.light == 'backlit' else 'Varying light'}, {movement}"

    @property
    def code(self) -> str:
        """As in a clip's name; `from_name` reads it back."""
        background = "s" if self.background == "simple" else "c"
        return f"{self.faces}_{background}_{self.light[0]}_{self.movement}"


STANDARD = (
    *(Conditions(background=b, movement=m) for b in BACKGROUNDS.values() for m in MOVEMENTS),
    Conditions(light="backlit"),
    Conditions(light="varying"),
    Conditions("multiple"),
    Conditions("multiple", movement="translation"),
)
UNKNOWN = "Conditions not set"


def from_name(name: str) -> Conditions | None:
    """Read a name such as `single_s_n_simple1.mp4`; None if it follows no convention."""
    match = _NAME.match(name.casefold())
    if not match:
        return None
    faces, background, light, words = match.groups()
    word = re.sub("[ _-]", "", words)
    movement = _SYNONYMS.get(word, words)
    return Conditions(faces, BACKGROUNDS[background], LIGHTS[light], movement)


class ConditionRow(NamedTuple):
    """`f` holds each tracker's mean over those of the `clips` that it has a result for."""

    condition: str
    clips: tuple[str, ...]
    f: dict[str, float]


def condition_table(
    clips: Iterable[tuple[str, Conditions | None, dict[str, float]]],
) -> list[ConditionRow]:
    """Average (clip, conditions, f by tracker). Every standard condition gets a row."""
    groups: dict[str, list[tuple[str, dict[str, float]]]] = {c.title: [] for c in STANDARD}
    for name, conditions, scores in clips:
        groups.setdefault(conditions.title if conditions else UNKNOWN, []).append((name, scores))
    rows = []
    for title, members in groups.items():
        values = defaultdict(list)
        for _, scores in members:
            for tracker, f in scores.items():
                values[tracker].append(f)
        means = {tracker: fmean(fs) for tracker, fs in values.items()}
        rows.append(ConditionRow(title, tuple(name for name, _ in members), means))
    return rows
