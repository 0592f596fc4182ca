import cv2
import numpy as np
import pytest
from PySide6.QtTest import QTest

from facetruth import Project
from facetruth.labels import Box, Ellipse, Face, Mark, State
from facetruth.media import write_image
from facetruth.ui.panels.skin import SkinTool
from facetruth.vision.ellipses import ellipse_iou, inscribed
from tests.support.landmarks import needs_networks
from tests.support.portraits import paste_face, scenery
from tests.support.window import LEFT_BUTTON

OVALS = Ellipse(90, 90, 60, 42, np.pi / 2), Ellipse(230, 100, 50, 36, np.pi / 2)


@pytest.fixture
def tool(person, tmp_path):
    """Two ovals of skin, the first on a wall of nearly its colour; the next picture is grey."""
    picture = np.full((240, 320, 3), (215, 185, 180), np.uint8)
    picture[:, 170:] = 60, 110, 170
    for oval in OVALS:
        cv2.ellipse(picture, oval.centre, (oval.ra, oval.rb), 90, 0, 360, (210, 165, 140), -1)
    write_image(tmp_path / "photos/a.png", picture)
    write_image(tmp_path / "photos/b.png", picture[..., 0])
    person.open(tmp_path / "photos")
    person.press("Q")
    return person.window.findChild(SkinTool)


def kept(person):
    return [face.ellipse.shape for face in person.project.faces(0) if face.ellipse]


def test_a_click_shows_the_mask_the_slider_moves_it_and_q_keeps_it(person, tool):
    def colour():
        return person.canvas.grab().toImage().pixelColor(person.at((90, 70)))

    bare = colour()
    person.click((90, 90))
    person.wait()
    assert colour().blue() > bare.blue() + 20 and kept(person) == []
    tool.slider.setValue(tool.slider.maximum())
    person.wait()
    assert tool.regions[0].ellipse.area > 2 * OVALS[0].area
    for value in range(40, -1, -4):
        tool.slider.setValue(value)
    person.wait()
    person.press("Q")
    [ellipse] = kept(person)
    assert ellipse_iou(ellipse, OVALS[0]) > 0.9 and colour() == bare
    person.press("Esc")
    assert not tool.isVisible()


def test_the_whole_picture_leaves_out_what_a_person_drew(person, tool):
    person.session.edit(lambda project: project.set_ellipse(0, OVALS[0]))
    QTest.mouseClick(tool.everywhere, LEFT_BUTTON)
    person.wait()
    QTest.mouseClick(tool.keep, LEFT_BUTTON)
    first, second = kept(person)
    assert first == OVALS[0] and ellipse_iou(second, OVALS[1]) > 0.9


def test_the_whole_picture_is_one_step_of_the_history(person, tool):
    person.session.edit(lambda project: project.set_box(0, OVALS[0].bounds))
    QTest.mouseClick(tool.everywhere, LEFT_BUTTON)
    person.wait()
    person.press("Q")
    assert [bool(face.box) for face in person.project.faces(0)] == [True, False]
    assert len(kept(person)) == 2
    person.press("Esc", "Ctrl+Z")
    assert kept(person) == [] and len(person.project.faces(0)) == 1


def test_inside_a_box_the_ellipse_goes_to_that_face(person, tool):
    person.session.edit(lambda project: project.set_box(0, OVALS[1].bounds))
    QTest.mouseClick(tool.in_face, LEFT_BUTTON)
    person.wait()
    person.press("Q")
    [face] = person.project.faces(0)
    assert face.box and ellipse_iou(face.ellipse.shape, OVALS[1]) > 0.9


def test_a_mask_never_goes_along_to_the_next_picture_and_grey_is_said(person, tool):
    person.click((90, 90))
    person.press("D")
    person.wait()
    assert tool.regions == [] and "grey" in tool.message.text()
    person.click((90, 90))
    person.wait()
    assert tool.regions == [] and "grey" in tool.message.text()


def test_a_box_drawn_for_landmarks_gets_them_and_p_fits_an_ellipse(person, tmp_path):
    picture = scenery()
    box = paste_face(picture, 160, 120, 110)
    write_image(tmp_path / "face.png", picture)
    person.open(tmp_path / "face.png")
    person.press("L")
    person.draw(Box(*box))
    person.wait()
    assert person.session.face.landmarks.shape.bounds.iou(box) > 0.6
    person.drag(nose := person.session.shape.points[30], (nose[0] + 4, nose[1]))
    person.press("E", "P")
    person.wait()
    face = person.session.face
    assert face.ellipse.shape.bounds.iou(box) > 0.55 and face.landmarks.state is State.DRAWN


def test_the_corner_names_the_face_the_guesses_and_the_next_key(person, tmp_path):
    needs_networks()
    picture = scenery(480, 240)
    box, _ = (paste_face(picture, x, 120, 90) for x in (120, 360))
    write_image(tmp_path / "photos/a.png", picture)
    with Project.open(tmp_path / "photos") as project:
        project.import_faces({0: [Face(1, ellipse=Mark(inscribed(box).moved(18, 12)))]})
        project.propose("ellipse")

    def notes():
        person.wait()
        person.canvas.grab()
        return [text for text, _ in person.canvas.notes()]

    person.open(tmp_path / "photos")
    person.click(box.centre)
    doubt, guess, hint = notes()
    assert doubt.startswith("Face 1: differs") and "P takes it" in hint
    assert guess == "Enter also accepts the guess on face 2"
    person.press("P")
    assert notes() == ["Face 2: face with no label"]
    person.press("L")
    assert notes()[-1].startswith("No landmarks yet: P")
    person.press("P")
    assert len(notes()) == 1
