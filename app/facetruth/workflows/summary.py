"""One page that describes a data set: one project, or those of a folder of clips."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from facetruth.datasets import conditions
from facetruth.datasets.agreement import Agreement
from facetruth.datasets.census import Census
from facetruth.errors import FacetruthError, InputError, explain
from facetruth.files import AnyPath
from facetruth.labels import Face, Kind, State
from facetruth.media import find_clips
from facetruth.project import Project, location
from facetruth.project.merged import agreement_of
from facetruth.tasks import Progress, counted, silent
from facetruth.workflows.audit import Audit, current_audit
from facetruth.workflows.charts import Chart, Curve, LineStyle
from facetruth.workflows.merge import agreement_parts
from facetruth.workflows.report import Cell, Part, Table, write_report
from facetruth.workflows.scores.by_condition import conditions_in

_COUNTS = {
    "clips": "Clips",
    "frames": "Frames or images",
    "set_aside": "Set aside",
    "failed": "Failed, and so waiting for a person",
    "empty": "Said to have no face",
    "tracks": "Tracks",
    "faces": "Faces",
    "ignored": "Faces marked to be ignored",
    "checked": "Faces that a person drew or checked",
}
_STATES = {
    State.DRAWN: "Drawn",
    State.ACCEPTED: "Checked",
    State.IMPORTED: "Imported",
    State.PROPOSED: "Machine's, unreviewed",
    State.GUESSED: "Guesses, left out",
}


@dataclass
class DataSummary:
    name: str
    census: Census = field(default_factory=Census)
    tallies: Counter[str] = field(default_factory=Counter)
    by_condition: dict[str, Counter[str]] = field(default_factory=dict)
    agreements: dict[str, Agreement] = field(default_factory=dict)
    audits: dict[str, Audit] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    """Why some clips are not counted."""

    def add(self, project: Project, name: str, progress: Progress = silent) -> None:
        before, tally = self.census.faces, Counter(frames=len(project))

        def faces() -> Iterator[Face]:
            for frame in project.frames(progress=progress):
                if frame.aside:
                    tally["set_aside"] += 1
                    continue
                tally["failed"] += frame.failed
                tally["empty"] += not (frame.faces or frame.failed)
                yield from frame.faces

        tracks = self.census.add(faces())
        if project.media.is_sequence:
            tally.update(clips=1, tracks=len(tracks))
        tally["faces"] = self.census.faces - before
        self.tallies.update(tally)
        filmed = conditions_in(project)
        title = filmed.title if filmed else conditions.UNKNOWN
        self.by_condition.setdefault(title, Counter()).update(tally)
        if agreement := agreement_of(project):
            self.agreements[name] = agreement
        if audit := current_audit(project):
            self.audits[name] = audit

    @property
    def counts(self) -> dict[str, int]:
        extra = {"ignored": self.census.ignored, "checked": self.census.checked}
        return {key: int(self.tallies[key]) for key in _COUNTS} | extra

    def as_json(self) -> dict[str, Any]:
        shapes = self.census.shapes
        return {
            **self.counts,
            "shapes": {kind: {state: shapes[kind, state] for state in State} for kind in Kind},
            "face_heights": self.census.sizes(),
            "poses": self.census.poses,
            "conditions": {
                title: {key: tally[key] for key in ("clips", "frames", "faces")}
                for title, tally in self.by_condition.items()
            },
            "agreement": self.agreements,
            "audit": {
                name: {key: value for key, value in audit.as_json().items() if key != "sample"}
                for name, audit in self.audits.items()
            },
        }

    @property
    def title(self) -> str:
        return f"Data set: {self.name}"

    def parts(self) -> list[Part]:
        census, counts = self.census, self.counts
        shown = [key for key in _COUNTS if counts["clips"] or key not in ("clips", "tracks")]
        work: list[tuple[Cell, ...]] = [
            (kind.capitalize(), *found, _percent(sum(found[:2]), sum(found[:-1])))
            for kind in Kind
            if any(found := [census.shapes[kind, state] for state in _STATES])
        ]
        parts: list[Part] = [
            *self.faults,
            Table("Counts", ("What", "Count"), [(_COUNTS[key], counts[key]) for key in shown]),
        ]
        if work:
            parts.append(
                Table("Who made the shapes", ("Shape", *_STATES.values(), "Drawn or checked"), work)
            )
        if census.faces:
            shares = np.linspace(0, 1, 201)
            curve = Curve("Faces", census.height_quantiles(shares), shares, LineStyle("#3b82f6"))
            parts += [
                _shares("Face sizes", "Height in pixels", census.sizes()),
                Chart("Face heights", "Height in pixels", "Share of faces up to it", [curve]),
                _shares("Poses", "Pose", dict(census.poses.most_common())),
            ]
        filmed = [
            (t, n["clips"], n["frames"], n["faces"]) for t, n in sorted(self.by_condition.items())
        ]
        parts.append(
            Table("Conditions", ("Condition", "Clips", "Frames or images", "Faces"), filmed)
        )
        for name, agreement in self.agreements.items():
            parts += agreement_parts(agreement, f" on {name}" * (name != self.name))
        if not self.agreements:
            parts.append("Agreement: not measured, since these labels were not merged.")
        audits = [(name, audit.headline, audit.details) for name, audit in self.audits.items()]
        return [
            *parts,
            Table("Audit", ("Of", "Result", "Meaning"), audits) if audits else "Audit: none yet.",
        ]

    def write(self, folder: AnyPath) -> Path:
        return write_report(Path(folder), self.title, self.parts())


def _percent(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def _shares(title: str, what: str, counts: Mapping[str, int]) -> Table:
    total = sum(counts.values())
    return Table(
        title,
        (what, "Faces", "Share"),
        [(str(k), n, _percent(n, total)) for k, n in counts.items()],
    )


def summarise(project: Project, progress: Progress = silent) -> DataSummary:
    summary = DataSummary(project.media.path.absolute().name)
    summary.add(project, summary.name, progress)
    return summary


def summarise_path(
    path: AnyPath,
    folder: Path | None = None,
    sequence: bool | None = None,
    progress: Progress = silent,
) -> DataSummary:
    """Summarise media or a folder of clips, whose projects may be open elsewhere."""
    path = Path(path)
    own = location.is_project(folder or path) or location.existing_project(path)
    clips = [] if own else find_clips(path, sequence)
    if not clips:
        with Project.view(path, folder, sequence, progress=progress) as project:
            return summarise(project, progress)
    places = {clip: folder and location.project_among(folder, clip, path) for clip in clips}
    return summarise_clips(path, places, progress)


def summarise_clips(
    path: Path, places: Mapping[Path, Path | None], progress: Progress = silent
) -> DataSummary:
    """`places` gives the project folder of each clip under `path`; None for the usual one."""
    summary = DataSummary(path.absolute().name)
    for clip, place in counted(places.items(), "Reading clips", len(places), progress):
        try:
            with Project.open(clip, place, read_only=True) as project:
                summary.add(project, clip.relative_to(path).as_posix())
        except (FacetruthError, OSError) as error:
            summary.faults.append(f"Not counted: {explain(error)}")
    if len(summary.faults) == len(places):
        raise InputError(
            path, f"none of its clips has labels that can be read. {summary.faults[0]}"
        )
    return summary
