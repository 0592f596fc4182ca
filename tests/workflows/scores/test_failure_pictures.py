import numpy as np

from facetruth import Box, Face, Mark
from facetruth.vision.haar import HaarEngine
from facetruth.workflows.charts import TRUTH_STYLE, result_style
from facetruth.workflows.demo_clips import DemoClip
from facetruth.workflows.scores.pictures import Scene, failure_picture, second_look
from facetruth.workflows.scores.side import Side
from facetruth.workflows.scores.tracks import TrackingEvaluation


def failing(true, found):
    evaluation = TrackingEvaluation(*(Side("", {0: [Face(1, Mark(box))]}) for box in (true, found)))
    return Scene.of(evaluation, evaluation.failures()[0], result_style(0))


def test_a_detector_tells_a_jump_to_an_unlabelled_face_from_a_drift():
    clip, engine = DemoClip("multiple_s_n_simple1"), HaarEngine()
    own, other = clip.boxes(0).values()
    assert second_look(failing(own, other), clip[0], engine).title == "On another face"
    assert second_look(failing(own, own.moved(0, 150)), clip[0], engine).title == "Drifted down"


def test_a_picture_shows_both_boxes_even_without_an_image_or_far_off_it():
    style = result_style(0)
    for image in (None, np.zeros((300, 400, 3), np.uint8)):
        scene = failing(Box(50, 50, 40, 40), Box(200, 150, 40, 40))
        pixels = failure_picture(scene, image, (200, 150))
        assert all((pixels == line.rgb).all(-1).any() for line in (TRUTH_STYLE, style))
        scene = failing(Box(50, 50, 40, 40), Box(-9e6, 5e6, 9e6, 1))
        assert failure_picture(scene, image, (200, 150)).shape == (150, 200, 3)
