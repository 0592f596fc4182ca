"""The report of a scoring run, with pictures of the failures and people's notes on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np

from facetruth.errors import FacetruthError, InputError
from facetruth.formats import alignment
from facetruth.media import Media, open_media
from facetruth.scoring.failures import Failure, FailureKind, frames_by_kind
from facetruth.tasks import Progress, counted, silent
from facetruth.workflows.charts import Chart, Curve, result_style
from facetruth.workflows.report import Cell, Gallery, Part, Picture, Table, write_report
from facetruth.workflows.scores import pictures, video
from facetruth.workflows.scores.evaluation import Evaluation
from facetruth.workflows.scores.figures import glossary
from facetruth.workflows.scores.notes import Note, note_on, notes_of
from facetruth.workflows.scores.scores import Case, Scores
from facetruth.workflows.scores.tracks import TrackingEvaluation

_PICTURES, _LEAST_EACH, _MOST_EACH = 200, 2, 16
"""About so many in a report, shared out among its results. A failure with a note always has one."""
_SIZE = 250, 188
_KEY = "In the pictures the truth is solid green and the result is dashed."


def write_scores(
    scores: Scores, folder: Path, notes: Sequence[Note] | None = None, progress: Progress = silent
) -> Path:
    """Write the report and give its page. Without `notes`, those of the clips' projects go in."""
    parts: list[Part] = [*scores.errors, *scores.notices, *scores.tables, *scores.charts]
    count = sum(len(case.evaluations) for case in scores.cases)
    each = min(max(_PICTURES // max(count, 1), _LEAST_EACH), _MOST_EACH)
    for case in scores.cases:
        path = case.media.path if isinstance(case.media, Media) else case.media
        said = notes_of(path) if notes is None else notes
        prefix = f"{case.name}: " if len(scores.cases) > 1 else ""
        try:
            opened = case_media(case, progress)
        except FacetruthError as error:
            parts.append(f"{prefix}The failures are drawn without their pictures. {error}")
            opened = nullcontext()
        with opened as media:
            parts += _case_parts(case, prefix, media, said, each, progress)
    return write_report(folder, scores.title, [*parts, glossary(scores.tables[0])])


def write_overlays(scores: Scores, out: Path, progress: Progress = silent) -> Path:
    if len(scores.cases) > 1:
        raise FacetruthError("A video shows one clip; score that clip alone")
    with case_media(scores.cases[0], progress) as media:
        assert media is not None
        video.export_video(media, scores.cases[0].evaluations, out, progress)
    return out


def case_media(case: Case, progress: Progress = silent) -> AbstractContextManager[Media | None]:
    """The pictures that the labels belong to. Refuses where that is not certain."""
    if case.media is None:
        raise FacetruthError("The clip or the images are not known; name them with --media.")
    if isinstance(case.media, Media):
        return nullcontext(case.media)
    media = open_media(case.media, True, progress)
    try:
        if unplaced := case.evaluations[0].truth.unplaced:
            alignment.line_up(unplaced, media, strict=True)
    except InputError:
        media.close()
        raise
    return media


def _case_parts(
    case: Case,
    prefix: str,
    media: Media | None,
    notes: Sequence[Note],
    each: int,
    progress: Progress,
) -> Iterator[Part]:
    evaluations = case.evaluations
    in_time = isinstance(evaluations[0], TrackingEvaluation)
    if in_time:
        curves = [_curve(evaluation) for evaluation in evaluations]
        yield Chart(f"{prefix}Score per frame", "Frame", "f", curves, wide=True)
    names = [evaluation.result.name for evaluation in evaluations]
    if own := [note for note in notes if note.result in names]:
        yield Table(f"{prefix}Notes", ("result", "where", "face", "failure", "note"), own)
    engine = pictures.local_engine() if media and in_time else None
    found = [list(evaluation.failures()) for evaluation in evaluations]
    parts: list[Part] = [_KEY]
    for number, (evaluation, failures) in enumerate(zip(evaluations, found, strict=True)):
        name, texts = names[number], [note_on(notes, evaluation, failure) for failure in failures]
        chosen = {*_most_telling(failures, each), *(n for n, text in enumerate(texts) if text)}
        shown = []
        for n in counted(sorted(chosen), f"Drawing failures of {name}", len(chosen), progress):
            scene = pictures.Scene.of(evaluation, failures[n], result_style(number))
            image = pictures.frame_or_none(media, failures[n].shown)
            if engine and image is not None:
                failures[n] = pictures.second_look(scene, image, engine)
            caption = _caption(evaluation, failures[n], texts[n], in_time)
            shown.append(Picture(pictures.failure_picture(scene, image, _SIZE), caption))
        title = evaluation.title
        rows: list[list[Cell]] = [
            [title(f.first), title(f.last), f.track, str(f.kind), f.detail, text]
            for f, text in zip(failures, texts, strict=True)
        ]
        header, events = ("first", "last", "face", "kind", "detail", "note"), evaluation.events()
        part = f"{len(shown)} of {len(failures):,}" if len(shown) < len(failures) else len(failures)
        parts += [
            Table(f"{prefix}Failures {name}", header, rows, on_page=False),
            events._replace(title=prefix + events.title),
            Gallery(f"{prefix}Failures of {name} ({part})", shown),
        ]
    if in_time and any(found):
        counts = list(map(frames_by_kind, found))
        kinds = [kind for kind in FailureKind if any(kind in own for own in counts)]
        rows = [[name, *(own[k] for k in kinds)] for name, own in zip(names, counts, strict=True)]
        yield Table(f"{prefix}Frames by kind of failure", ["result", *map(str, kinds)], rows)
    yield from parts


def _caption(evaluation: Evaluation, failure: Failure, note: str, in_time: bool) -> str:
    place = evaluation.place(failure)
    if in_time:
        shown = evaluation.title(failure.shown)
        place = f"Frame {shown}" + f", in frames {place}" * (place != shown)
    return "\n".join(filter(None, (failure.title, place, note)))


def _curve(evaluation: Evaluation) -> Curve:
    frames, values = evaluation.frame_scores()
    gaps = np.flatnonzero(np.diff(frames) > 1) + 1
    x, y = (np.insert(part.astype(float), gaps, np.nan) for part in (frames + 1, values))
    return Curve(evaluation.result.name, x, y)


def _most_telling(failures: Sequence[Failure], count: int) -> list[int]:
    """The longest of each kind in turn, so that a rare kind is seen too."""
    ranks: dict[FailureKind, int] = {}
    turns = []
    for n in sorted(range(len(failures)), key=lambda n: failures[n].first - failures[n].last):
        ranks[failures[n].kind] = rank = ranks.get(failures[n].kind, 0) + 1
        turns.append((rank, n))
    return [n for _, n in sorted(turns)[:count]]
