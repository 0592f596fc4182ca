"""Scoring trackers from files: on one clip, or on a folder of clips by condition."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from facetruth import formats
from facetruth.errors import FacetruthError, InputError
from facetruth.formats.text import plural, quote
from facetruth.media import open_media
from facetruth.scoring.mot import MotCounts
from facetruth.scoring.tracking import TrackingTotals
from facetruth.tasks import Progress, collector_paused, counted, silent
from facetruth.workflows.report import Cell
from facetruth.workflows.scores import folders, inputs
from facetruth.workflows.scores.by_condition import add_conditions
from facetruth.workflows.scores.evaluation import joined_charts
from facetruth.workflows.scores.figures import summary_table
from facetruth.workflows.scores.inputs import Options
from facetruth.workflows.scores.mot_rows import mot_side
from facetruth.workflows.scores.scores import Case, Scores
from facetruth.workflows.scores.side import TRUTH
from facetruth.workflows.scores.tracks import (
    MotEvaluation,
    TrackingEvaluation,
    hota_chart,
    tracking_charts,
)
from facetruth.workflows.scores.truth import clip_of_file, read_truth, resolve


def score_tracking(
    truth: Path, results: Sequence[Path], options: Options, progress: Progress = silent
) -> Scores:
    return _score(TrackingEvaluation, "Tracking scores", truth, results, options, progress)


def score_mot(
    truth: Path, results: Sequence[Path], options: Options, progress: Progress = silent
) -> Scores:
    return _score(MotEvaluation, "Scores for several faces", truth, results, options, progress)


@collector_paused()
def _score(
    judge: type[TrackingEvaluation],
    title: str,
    path: Path,
    results: Sequence[Path],
    options: Options,
    progress: Progress,
) -> Scores:
    truth = resolve(path)
    if clips := folders.clips_in(truth, options.truth_format):
        if options.start_frame or options.result_start_frame:
            raise InputError(path, "holds several clips, so a start frame does not apply")
        scores = _score_folder(judge, title, clips, results, options, progress)
        if scores.cases:
            return scores
        if scores.errors:
            raise FacetruthError(scores.errors[0])
        wanted = f"{clips[0].name}.txt or TRACKER/{clips[0].name}.txt"
        raise InputError(results[0], f"has no result for a clip with truth, such as {wanted}")
    files = folders.result_files(results, options.result_format)
    named = dict(zip(inputs.distinct_names(files), files, strict=True))
    clip = folders.Clip(path.absolute().name, truth, options.media)
    return Scores.of(title, _case(judge, clip, named, options, progress))


def _case(
    judge: type[TrackingEvaluation],
    clip: folders.Clip,
    results: dict[str, Path],
    options: Options,
    progress: Progress,
) -> Case:
    assert clip.truth
    own, *sources = inputs.sources(clip.truth, list(results.values()), options)
    place = clip.media or clip_of_file(clip.truth)
    # Other formats may name the frames' images, or give sizes as fractions of them.
    plain = all(source.format in ("otb", "mot", "ground-truth") for source in (own, *sources))
    with open_media(place, True, progress) if place and not plain else nullcontext() as media:
        truth = mot_side(own, TRUTH, result=False)
        read = None if truth else read_truth(*own, progress, media)
        if read:
            truth = inputs.clip_side(read.labels, TRUTH, media)
        if not truth or not truth.rows.boxes.size:
            raise InputError(clip.truth, "has no faces to score against")
        evaluations = []
        for name, source in zip(results, sources, strict=True):
            result = mot_side(source, name, result=True)
            if result is None:
                labels = formats.read_labels(*source, result=True, media=media, progress=progress)
                result = inputs.result_side(truth, labels, name, options.start_frame, media)
            if read and not read.labels.placed:
                inputs.check_start(clip.truth, truth, result)
            evaluations.append(judge(truth, result))
    if read is None:
        return Case(clip.name, evaluations, (), place)
    truth.unplaced = None if read.labels.placed else read.labels
    return Case(clip.name, evaluations, read.notices, place or read.media, read.review)


def score_folder(folder: Path, results: Sequence[Path], progress: Progress = silent) -> Scores:
    """The tracking scores of a folder of clips, which may have no results yet."""
    clips = folders.clips_in(folder)
    return _score_folder(TrackingEvaluation, "Tracking scores", clips, results, Options(), progress)


def _score_folder(
    judge: type[TrackingEvaluation],
    title: str,
    clips: Sequence[folders.Clip],
    results: Sequence[Path],
    options: Options,
    progress: Progress,
) -> Scores:
    files, strangers = folders.pair_results(clips, results)
    scored = [c for c in clips if c.truth and any(c.name in own for own in files.values())]
    cases, errors = [], []
    for clip in counted(scored, "Scoring clips", len(scored), progress):
        own = {tracker: paths[clip.name] for tracker, paths in files.items() if clip.name in paths}
        try:
            cases.append(_case(judge, clip, own, options, silent))
        except FacetruthError as error:
            errors.append(f"{clip.name} was left out. {error}")
    scores = _combined(title, cases, judge is MotEvaluation)
    scores.errors = errors
    if judge is TrackingEvaluation:
        add_conditions(scores, clips)
    gaps = {
        "no truth": [clip.name for clip in clips if not clip.truth],
        "no result": [clip.name for clip in clips if clip.truth and clip not in scored],
        **{f"no result of {t}": [c.name for c in scored if c.name not in files[t]] for t in files},
    }
    for why, names in gaps.items():
        if names:
            listed = ", ".join(names[:8]) + ", ..." * (len(names) > 8)
            scores.notices.append(f"Left out: {plural(len(names), 'clip')} with {why}: {listed}.")
    if strangers:
        others = f"{plural(len(strangers), 'file')} named after no clip"
        scores.notices.append(f"Left out: {others}, such as {quote(strangers[0].name)}.")
    scores.notices += [f"{case.name}: {notice}" for case in cases for notice in case.all_notices()]
    return scores


def _combined(title: str, cases: list[Case], summed: bool) -> Scores:
    """MOTChallenge adds up the clips' counts, where OTB averages their scores."""
    trackers: dict[str, dict[str, Any]] = {}
    for case in cases:
        for evaluation in case.evaluations:
            trackers.setdefault(evaluation.result.name, {})[case.name] = evaluation
    results: dict[str, dict[str, Any]] = {}
    charts = []
    rows: list[dict[str, Cell]] = []
    clip_rows: list[dict[str, Cell]] = []
    for name, own in trackers.items():
        if summed:
            counts = MotCounts.summed([each.identities.counts for each in own.values()])
            totals, curves = counts.totals(), [hota_chart(name, counts)]
        else:
            mean = TrackingTotals.averaged([each.score.summary for each in own.values()])
            totals, curves = mean.totals(), tracking_charts(name, mean)
        by_clip = {clip: evaluation.totals() for clip, evaluation in own.items()}
        results[name] = {**totals, "clips": by_clip}
        charts += curves
        rows.append({"result": name, "clips": len(own), **totals})
        clip_rows += [
            {"clip": clip, "result": name} | {key: figures[key] for key in totals}
            for clip, figures in by_clip.items()
        ]
    clip_rows.sort(key=lambda row: str(row["clip"]))
    tables = [summary_table("Totals", rows), summary_table("Clips", clip_rows)]
    reviews = {case.name: case.review for case in cases if case.review}
    return Scores(title, results, tables, joined_charts(charts), cases, [], {"projects": reviews})
