"""Results beside an open project's truth, kept scored while that truth is fixed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from facetruth import formats
from facetruth.errors import FacetruthError, explain
from facetruth.formats import alignment
from facetruth.labels import Face
from facetruth.media import Media
from facetruth.project import Project
from facetruth.scoring.boxes import spanning
from facetruth.tasks import Progress, silent
from facetruth.workflows.scores import inputs
from facetruth.workflows.scores.detections import DetectionEvaluation
from facetruth.workflows.scores.evaluation import Evaluation
from facetruth.workflows.scores.images import times_in
from facetruth.workflows.scores.inputs import Source
from facetruth.workflows.scores.mot_rows import mot_side
from facetruth.workflows.scores.names import Names
from facetruth.workflows.scores.points import LandmarkEvaluation
from facetruth.workflows.scores.scores import Case, Scores
from facetruth.workflows.scores.side import TRUTH, Side
from facetruth.workflows.scores.tracks import TrackingEvaluation
from facetruth.workflows.scores.truth import project_labels, review_status, unreviewed

MAX_RESULTS = 24
_RESULTS = "results"


class Mode(StrEnum):
    TRACKING = "Tracking"
    DETECTION = "Detection"
    LANDMARKS = "Landmarks"


@dataclass(frozen=True)
class Comparison:
    """Immutable, so that the window shows one while a thread makes the next."""

    truth: Side = field(default_factory=lambda: Side(TRUTH, {}))
    sources: tuple[Source, ...] = ()
    results: tuple[Side, ...] = ()
    mode: Mode = Mode.TRACKING
    evaluations: tuple[Evaluation, ...] = ()
    notices: tuple[str, ...] = ()
    unreviewed: int = 0

    def scores(self, media: Media) -> Scores:
        case = Case(media.path.name, self.evaluations, self.notices, media)
        return Scores.of(f"{self.mode} scores: {media.path.absolute().name}", case)


def remembered(project: Project) -> list[Source]:
    sources = (Source(project.folder / path, *rest) for path, *rest in project.recall(_RESULTS, []))
    return [source for source in sources if source.path.exists()]


def remember(project: Project, sources: Sequence[Source]) -> None:
    """The project's own results are kept by relative path, so that it can be moved."""
    paths = (source.path.absolute() for source in sources)
    own = (p.relative_to(project.folder) if p.is_relative_to(project.folder) else p for p in paths)
    project.remember(_RESULTS, [[str(p), *s[1:]] for p, s in zip(own, sources, strict=True)])


def read_result(
    project: Project, truth: Side, source: Source, name: str, progress: Progress
) -> Side:
    media, source = project.media, source._replace(format=inputs.format_of(*source[:2]))
    side = mot_side(source, name, result=True) if media.is_sequence else None
    if side and side.span.stop <= len(media):
        return side
    labels = formats.read_labels(*source, result=True, media=media, progress=progress)
    if labels.placed:
        return inputs.clip_side(alignment.line_up(labels, media), name, media)
    return inputs.result_side(truth, labels, name, None, media)


def compare(
    project: Project,
    sources: Sequence[Source],
    mode: Mode | None = None,
    earlier: Comparison | None = None,
    changed: Sequence[range] = (),
    progress: Progress = silent,
) -> Comparison:
    """Score the sources. Of an `earlier` comparison, only the `changed` frames are read again."""
    if len(sources) > MAX_RESULTS:
        raise FacetruthError(f"At most {MAX_RESULTS} results can be compared at once")
    truth, unseen = _current_truth(project, earlier, changed, progress)
    if earlier and truth is earlier.truth and (*sources, mode) == (*earlier.sources, earlier.mode):
        return earlier
    known = dict(zip(earlier.sources, earlier.results, strict=True)) if earlier else {}
    results = []
    for source, name in zip(sources, inputs.distinct_names([s.path for s in sources]), strict=True):
        side = known.get(source) or read_result(project, truth, source, name, progress)
        results.append(side.named(name))
    mode = mode or _mode_of(project.media, results)
    notices = review_status(unseen, truth.rows.boxes.size, len(truth.frames), len(project))[1]
    before = {id(own.result): own for own in earlier.evaluations} if earlier else {}
    evaluations = []
    try:
        if not truth.rows.boxes.size:
            raise FacetruthError("There is no truth yet: import, propose or draw some.")
        for source, side in zip(sources, results, strict=True):
            same = before.get(id(side))
            evaluations.append(_evaluate(project.media, mode, truth, source, side, same, progress))
    except (FacetruthError, OSError) as error:  # the person can mend it with the results loaded
        evaluations, notices = [], [explain(error)]
    return Comparison(
        truth, tuple(sources), tuple(results), mode, tuple(evaluations), tuple(notices), unseen
    )


def _current_truth(
    project: Project, earlier: Comparison | None, changed: Sequence[range], progress: Progress
) -> tuple[Side, int]:
    """The truth, and how many of its faces no person has seen."""
    if earlier is None:
        faces = project.truth(progress)
        truth = inputs.side_of(project_labels(project, {}), TRUTH, faces)
        return truth, unreviewed(faces.values())
    truth, unseen = earlier.truth, earlier.unreviewed
    for indexes in dict.fromkeys(changed):
        old = {index: truth.faces[index] for index in indexes if index in truth.faces}
        new: Mapping[int, Sequence[Face]] = project.truth(progress, indexes.start, indexes.stop)
        # Frame by frame, since one comparison of a whole clip would hold up the window's thread.
        if span := spanning(index for index in indexes if old.get(index) != new.get(index)):
            old, new = ({i: own[i] for i in span if i in own} for own in (old, new))
            truth = truth.revised(span, new)
            unseen += unreviewed(new.values()) - unreviewed(old.values())
    return truth, unseen


def _mode_of(media: Media, results: Sequence[Side]) -> Mode:
    first = next((faces[0] for side in results for faces in side.faces.values() if faces), None)
    if first and first.landmarks:
        return Mode.LANDMARKS
    detector = results and not results[0].has_ids
    return Mode.TRACKING if media.is_sequence and not detector else Mode.DETECTION


def _evaluate(
    media: Media,
    mode: Mode,
    truth: Side,
    source: Source,
    result: Side,
    earlier: Evaluation | None,
    progress: Progress,
) -> Evaluation:
    if mode is Mode.DETECTION:
        detections = earlier if isinstance(earlier, DetectionEvaluation) else None
        return DetectionEvaluation(truth, result, media.title, media.size, detections, progress)
    if mode is Mode.TRACKING:
        tracks = earlier if isinstance(earlier, TrackingEvaluation) else None
        return TrackingEvaluation(truth, result, media.title, tracks)
    if isinstance(earlier, LandmarkEvaluation):
        return LandmarkEvaluation(
            truth, result, media.title, seconds=earlier.seconds, earlier=earlier
        )
    times = times_in(source.path) if media.names else None
    seconds = Names(media.names or ()).seconds(times) if times else None
    return LandmarkEvaluation(truth, result, media.title, seconds=seconds)
