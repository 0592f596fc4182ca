"""Scoring only what a fix has changed gives exactly what scoring everything gives."""

import gc
import random
import weakref

import numpy as np
import pytest

from facetruth import Box, Face, Project
from facetruth.labels import Mark
from facetruth.scoring.boxes import Boxes, Revision
from facetruth.scoring.matching import Overlaps
from facetruth.workflows.scores import comparison
from facetruth.workflows.scores.inputs import Source
from facetruth.workflows.scores.side import Side
from facetruth.workflows.scores.tracks import TrackingEvaluation
from tests.support.mot_cases import as_boxes, crowd, save
from tests.support.projects import machine_finds, numbered_clip

FRAMES = 40


def faces_of(rows):
    faces = {}
    for frame, track, *box in rows[:, :6].tolist():
        faces.setdefault(int(frame) - 1, []).append(Face(int(track), Mark(Box(*box))))
    return faces


def everything(evaluation):
    curves = [curve.y.tolist() for chart in evaluation.charts() for curve in chart.curves]
    per_frame = [part.tolist() for part in evaluation.frame_scores()]
    figures = evaluation.totals(), curves, per_frame, evaluation.notices
    return *figures, evaluation.failures(), evaluation.events()


def fixed(rng, truth, found):
    """Some frames with faces moved, removed, added, renamed or ignored, or with no truth."""
    start = rng.randrange(FRAMES)
    if rng.random() < 0.4 and start in truth.faces:
        shifted = (face.bounds.moved(rng.choice([-40, 1, 12]), 0) for face in truth.faces[start])
        own = [face.with_mark(Mark(next(shifted))) for face in truth.faces[start]]
        return truth.revised(range(start, start + 1), {start: own})
    indexes, faces = range(start, min(start + rng.choice([1, 1, 1, 3, 12]), FRAMES)), {}
    for index in (index for index in indexes if rng.random() > 0.15):
        own = {face.track: face for face in truth.faces.get(index, ()) if rng.random() > 0.15}
        for track in rng.sample(range(1, 8), rng.choice([0, 1, 1, 2])):
            near = rng.choice([*found.get(index, ()), Face(0, Mark(Box(0, 0, 30, 30)))]).bounds
            box = near.moved(rng.choice([0, 0, -4, 15, 200]), 0).scaled(rng.choice([1, 1, 2]))
            own[track] = Face(track, Mark(box), ignored=rng.random() < 0.1)
        faces[index] = [own[track] for track in sorted(own)]
    return truth.revised(indexes, faces)


@pytest.mark.parametrize("seed", range(40))
def test_random_fixes_score_as_the_whole_clip_does(seed):
    rng = random.Random(seed)
    true, found = map(faces_of, crowd(seed, FRAMES, rng.choice([1, 2, 6]), rng.choice([20, 120])))
    lost = range(rng.randrange(FRAMES), rng.randrange(FRAMES))
    result = Side("result", {index: own for index, own in found.items() if index not in lost})
    truth, earlier = Side("truth", true, lists_frames=True, otb_absences=True), None
    for _ in range(20):
        earlier = TrackingEvaluation(truth, result, earlier=earlier)
        whole = Side("truth", truth.faces, lists_frames=True, otb_absences=True)
        if rng.random() < 0.9:  # or nobody asks for this one
            assert everything(earlier) == everything(TrackingEvaluation(whole, result))
        truth = fixed(rng, truth, found)


def test_edits_of_a_project_score_as_a_new_comparison_does(tmp_path):
    rng, changed, (true, found) = random.Random(0), [], crowd(2, FRAMES, 3, 60)
    sources, faces = [Source(save(tmp_path / "result.txt", found))], faces_of(true)
    with Project.open(numbered_clip(tmp_path, FRAMES)) as project:
        machine_finds(project, lambda i: {face.track: face.bounds for face in faces.get(i, ())})
        project.listeners.append(lambda change: changed.append(change.frames))
        edits = [
            lambda index, track: project.set_box(index, Box(index, 20, 40, 40), track),
            lambda index, track: project.accept(index),
            lambda index, track: project.undo(),
            project.remove,
            project.hide,
        ]
        scored = comparison.compare(project, sources)
        for _ in range(40):
            index = rng.randrange(FRAMES)
            for face in project.faces(index)[:1]:
                rng.choice(edits)(index, face.track)
            scored = comparison.compare(project, sources, scored.mode, scored, changed)
            changed.clear()
            whole = comparison.compare(project, sources)
            assert scored.notices == whole.notices and scored.truth.faces == project.truth()
            assert everything(scored.evaluations[0]) == everything(whole.evaluations[0])


def test_a_fix_matches_only_its_own_frame_and_frees_the_earlier_scores(monkeypatch):
    true, found = map(faces_of, crowd(0, 300))
    truth, result = Side("truth", true), Side("result", found)
    earlier, seen, between = TrackingEvaluation(truth, result), [], Overlaps.between
    everything(earlier)
    monkeypatch.setattr(Overlaps, "between", lambda a, b: seen.extend(a.frames) or between(a, b))
    later = TrackingEvaluation(
        truth.revised(range(9, 10), {9: true[9][1:]}), result, earlier=earlier
    )
    everything(later)
    score, earlier = weakref.ref(earlier.score), None
    gc.collect()
    assert set(seen) == {9} and score() is None


def test_equal_boxes_need_no_revision():
    boxes = as_boxes(crowd(0)[0])
    same = Boxes(*map(np.copy, boxes.columns))
    assert not Revision.between((boxes, boxes), (same, boxes)).frames
