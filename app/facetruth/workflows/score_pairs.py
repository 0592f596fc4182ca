"""Score a method's similarities on a protocol, and present the result."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from PIL import ImageOps

from facetruth.datasets.verification.protocol import KINDS, Protocol, read_scores
from facetruth.errors import FacetruthError, InputError, explain
from facetruth.labels import Floats, Image
from facetruth.media import read_image
from facetruth.scoring.pairs import PUBLISHED, PairScore, Spread, score_pairs
from facetruth.workflows.charts import Chart, Curve, LineStyle, result_style
from facetruth.workflows.report import Cell, Gallery, Part, Picture, Table, table_text, write_report

WORST = 12
_COLUMNS = ("Accuracy %", "EER %", "AUC %")


class MissingScores(InputError):
    """Some pairs have no score; those that have one could be scored alone."""


@dataclass(frozen=True, eq=False)
class PairResult:
    """`scores` has NaN for a pair that took no part."""

    name: str
    protocol: Protocol
    scores: Floats
    score: PairScore

    @property
    def figures(self) -> dict[str, Spread]:
        return {"accuracy": self.score.accuracy, "eer": self.score.eer, "auc": self.score.auc}

    @property
    def heading(self) -> str:
        used, listed = len(self.score.margins), len(self.scores)
        pairs = f"{used:,}" if used == listed else f"only {used:,} of {listed:,}"
        kind = f"{KINDS.get(self.protocol.kind, '')} pairs".lstrip()
        return f"{self.name}: {pairs} {kind} in {len(self.protocol.names)} splits"

    def summary(self) -> dict[str, Any]:
        """For JSON; rates are fractions."""
        return {
            **{name: spread._asdict() for name, spread in self.figures.items()},
            "protocol": self.protocol.kind,
            "pairs": len(self.score.margins),
            "thresholds": self.score.thresholds,
            "roc": {name: rates.tolist() for name, rates in self.score.mean_roc._asdict().items()},
        }

    def text(self) -> str:
        return f"{self.heading}\n{table_text(self.comparison())}"

    def comparison(self) -> Table:
        """Mean and deviation, above the figures published for CFP's protocol of the same kind."""
        own = [f"{100 * s.mean:.2f} ± {100 * s.sd:.2f}" for s in self.figures.values()]
        published = [
            [f"Published: {method}", *(f"{value:.2f}" for value in rows[self.protocol.kind])]
            for method, rows in PUBLISHED.items()
            if self.protocol.kind
        ]
        return Table("Summary", ("Method", *_COLUMNS), [[self.name, *own], *published])

    def chart(self) -> Chart:
        curves = [
            Curve(self.name, *self.score.mean_roc, LineStyle(result_style(0).colour)),
            Curve("Chance", (0, 1), (0, 1), LineStyle("#8a8f98", (2, 3))),
        ]
        return Chart("Mean ROC", "Different pairs accepted", "Same pairs accepted", curves, (0, 1))

    def worst(self, same: bool, count: int = WORST) -> list[int]:
        """The pairs of one kind that lie farthest on the wrong side of their split's threshold."""
        order = np.flatnonzero(np.isfinite(self.scores))[self.score.margins.argsort(kind="stable")]
        found: list[int] = order[self.protocol.same[order] == same][:count].tolist()
        return found

    def galleries(self) -> list[Gallery | str]:
        """The worst same and different pairs, or why they cannot be shown."""
        try:
            return [
                Gallery(f"Worst {kind} pairs", [self._picture(i) for i in self.worst(same)])
                for kind, same in (("same", True), ("different", False))
            ]
        except (FacetruthError, OSError) as error:
            return [f"The worst pairs cannot be shown. {explain(error)}"]

    def _picture(self, index: int) -> Picture:
        (a, b), split = self.protocol.pairs[index], self.protocol.names[self.protocol.splits[index]]
        names = ("/".join(path.parts[-3:]) for path in self.protocol.images(index))
        caption = f"{a},{b} in split {split}: {self.scores[index]:.3g}"
        return Picture(pair_picture(self.protocol, index, 160), "\n".join([caption, *names]))

    def write_report(self, folder: Path) -> Path:
        protocol = self.protocol
        rates = ([100 * value for value in spread.splits] for spread in self.figures.values())
        splits = list(zip(protocol.names, *rates, self.score.thresholds, strict=True))
        curve = np.column_stack(self.score.mean_roc).tolist()
        used = np.flatnonzero(np.isfinite(self.scores)).tolist()
        pairs: list[list[Cell]] = [
            [protocol.names[protocol.splits[i]], *protocol.pairs[i], int(protocol.same[i]), *values]
            for i, *values in zip(used, self.scores[used], self.score.margins, strict=True)
        ]
        parts: list[Part] = [
            self.comparison(),
            "Published figures are those of Sengupta and others (2016) on CFP's own images.",
            self.chart(),
            Table("Splits", ("Split", *_COLUMNS, "Threshold"), splits),
            Table("Mean ROC", ("false_accepts", "true_accepts"), curve, on_page=False),
            Table("Pairs", ("split", "a", "b", "same", "score", "margin"), pairs, on_page=False),
        ]
        return write_report(folder, self.heading, [*parts, *self.galleries()])


def score_file(protocol: Protocol, path: Path, partial: bool = False) -> PairResult:
    """With `partial`, pairs without a score are left out, as when people rated only some."""
    scores = read_scores(path, protocol)
    used = np.isfinite(scores)
    if not used.any():
        raise InputError(path, f"has no score for any pair of {protocol.folder}")
    if not used.all() and not partial:
        a, b = protocol.pairs[int(used.argmin())]
        count = f"{(~used).sum():,} of the {len(used):,} pairs of {protocol.folder}"
        raise MissingScores(path, f"has no score for {count}, such as {a},{b}")
    for index, name in enumerate(protocol.names):
        if len(np.unique(protocol.same[used & (protocol.splits == index)])) < 2:
            raise InputError(path, f"needs scores for a same and a different pair in split {name}")
    score = score_pairs(scores[used], protocol.same[used], protocol.splits[used])
    return PairResult(path.stem, protocol, scores, score)


def pair_picture(protocol: Protocol, index: int, side: int) -> Image:
    """The two images next to each other, each fitted into a square."""
    pictures = (PIL.Image.fromarray(read_image(p, at_least=side)) for p in protocol.images(index))
    squares = (ImageOps.pad(picture, (side, side), color="#404040") for picture in pictures)
    return np.hstack([np.asarray(square) for square in squares])
