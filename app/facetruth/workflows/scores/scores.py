"""What a scoring run gives: figures for programs, and tables and charts for people."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from facetruth.media import Media
from facetruth.workflows.charts import Chart
from facetruth.workflows.report import Table, table_text
from facetruth.workflows.scores.evaluation import Evaluation, joined_charts
from facetruth.workflows.scores.figures import summary_table


class Case(NamedTuple):
    """The results on one clip or image set. `media` is where its pictures are, if known."""

    name: str
    evaluations: Sequence[Evaluation]
    notices: Sequence[str] = ()
    media: "Path | Media | None" = None
    review: dict[str, float] | None = None

    def all_notices(self) -> list[str]:
        """Ask after the totals: scoring may add to them."""
        own = [notice for evaluation in self.evaluations for notice in evaluation.notices]
        truth = self.evaluations[0].truth.notices if self.evaluations else ()
        return list(dict.fromkeys([*self.notices, *truth, *own]))


@dataclass
class Scores:
    """`results` holds each result's totals by its name."""

    title: str
    results: dict[str, dict[str, Any]]
    tables: list[Table]
    charts: list[Chart]
    cases: list[Case]
    notices: list[str]
    extras: dict[str, Any] = field(default_factory=dict)
    """Further keys for the JSON."""
    errors: list[str] = field(default_factory=list)
    """Why some clips of a folder could not be scored."""

    @classmethod
    def of(cls, title: str, case: Case) -> "Scores":
        evaluations = case.evaluations
        results = {evaluation.result.name: evaluation.totals() for evaluation in evaluations}
        table = summary_table("Totals", [row for own in evaluations for row in own.summary()])
        charts = joined_charts(chart for evaluation in evaluations for chart in evaluation.charts())
        return cls(title, results, [table], charts, [case], case.all_notices(), case.review or {})

    def totals(self) -> dict[str, Any]:
        """One result's totals stand at the top; several stand under `results`."""
        only = next(iter(self.results.values())) if len(self.results) == 1 else None
        return {
            **(only or {"results": self.results}),
            **self.extras,
            "notices": self.errors + self.notices,
        }

    def text(self) -> str:
        tables = [table for table in self.tables if table.on_page]
        titled = (f"{table.title}\n" * (len(tables) > 1) + table_text(table) for table in tables)
        return "\n\n".join([*titled, "\n".join(self.notices)]).rstrip()

    def json(self) -> str:
        return json.dumps(_finite(self.totals()), indent=2, allow_nan=False)


def _finite(value: Any) -> Any:
    """JSON has no infinity, which is the median error when most faces are missed."""
    if isinstance(value, dict):
        return {key: _finite(inner) for key, inner in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
