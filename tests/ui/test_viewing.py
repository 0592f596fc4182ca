import pytest
from PySide6.QtCore import QPoint, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QTextBrowser

from facetruth import Landmarks
from tests.support.projects import LEFT, RIGHT
from tests.support.window import LEFT_BUTTON, NO_KEYS, SHIFT


def turn_wheel(widget, place, notches):
    turn, buttons = QPoint(0, 120 * notches), Qt.MouseButton.NoButton
    phase = Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(
        place, widget.mapToGlobal(place), QPoint(), turn, buttons, NO_KEYS, phase, False
    )
    QApplication.sendEvent(widget, event)


def colour_at(person, point):
    return person.canvas.grab().toImage().pixelColor(person.at(point))


def test_zoom_keeps_its_point_and_stays_put_across_frames(at_work):
    canvas = at_work.canvas
    fitted, place = canvas.view, QPointF(at_work.at(RIGHT.centre))
    turn_wheel(canvas, place, 3)
    assert canvas.view.scale == pytest.approx(fitted.scale * 1.25**3)
    assert canvas.view.to_image(place) == pytest.approx(fitted.to_image(place))
    QTest.mousePress(canvas, Qt.MouseButton.MiddleButton, NO_KEYS, QPoint(300, 300))
    QTest.mouseMove(canvas, QPoint(340, 300))
    QTest.mouseRelease(canvas, Qt.MouseButton.MiddleButton, NO_KEYS, QPoint(340, 300))
    at_work.press("D")
    assert canvas.view.to_image(place + QPointF(40, 0)) == pytest.approx(fitted.to_image(place))
    at_work.press("F")
    assert canvas.view == fitted


def test_zoom_follows_the_selected_face(at_work):
    at_work.project.set_box(1, LEFT.moved(9, 0), 1)
    at_work.press("Tab", "Z")
    assert at_work.canvas.view.centre == LEFT.centre
    at_work.press("D")
    assert at_work.canvas.view.centre == LEFT.moved(9, 0).centre


def test_brightness_and_hiding_change_only_what_is_shown(at_work):
    middle, edge = (70.5, 100.5), (LEFT.x, 60)
    before, pixels = colour_at(at_work, middle), at_work.project.media[0].copy()
    at_work.press("Ctrl+Up", "Ctrl+Up")
    at_work.wait_for(lambda: colour_at(at_work, middle).red() > before.red() + 10)
    assert (at_work.project.media[0] == pixels).all()
    assert colour_at(at_work, edge).saturation() > 60
    at_work.press("H")
    assert colour_at(at_work, edge).saturation() < 10


def test_playing_stops_at_the_end_and_a_range_loops(at_work):
    at_work.go(92)
    at_work.press("Space")
    at_work.wait_for(lambda: not at_work.window.playback.playing)
    assert at_work.session.index == 99
    timeline = at_work.window.timeline
    start, end = (QPoint(round(timeline.x_of(index + 0.5)), 5) for index in (10, 13))
    QTest.mousePress(timeline, LEFT_BUTTON, SHIFT, start)
    QTest.mouseMove(timeline, end)
    QTest.mouseRelease(timeline, LEFT_BUTTON, SHIFT, end)
    at_work.wait()
    assert at_work.session.span == range(10, 14)
    shown = []
    at_work.session.moved.connect(lambda: shown.append(at_work.session.index))
    at_work.press("Space")
    at_work.wait_for(lambda: shown.count(10) > 1)
    at_work.press("Space")
    assert set(shown) <= set(range(10, 14))
    assert not at_work.window.playback.playing


def test_actions_are_disabled_when_they_cannot_apply(at_work):
    def enabled():
        return {a.text for a, item in at_work.window.commands.table.items() if item.isEnabled()}

    assert not {"Undo", "Remove here", "Split the track from here", "Clockwise"} & enabled()
    at_work.press("Tab", "Alt+Left")
    assert {"Undo", "Remove here", "Split the track from here"} <= enabled()
    at_work.press("Ctrl+W")
    assert not {"Undo", "Next frame", "Accept and go on"} & enabled()


def test_no_key_has_two_actions_and_every_action_is_in_a_menu(person):
    commands = person.window.commands
    keys = [key for action in commands.table for key in action.keys]
    assert len(keys) == len(set(keys))
    names = [(action.menu.partition("/")[2], action.text) for action in commands.table]
    assert len(names) == len(set(names))
    for action, item in commands.table.items():
        assert item in commands.menu(action.menu).actions()


@pytest.mark.parametrize(("key", "words"), [("F1", "Accept and go on"), ("R", "forehead")])
def test_help_is_one_key_away(person, key, words):
    person.press(key)
    assert words in person.window.findChild(QDialog).findChild(QTextBrowser).toPlainText()


def test_every_face_of_a_crowd_is_painted(at_work):
    places = [(12 + 22 * (n % 7), 12 + 24 * (n // 7)) for n in range(21)]
    shapes = [Landmarks("points2", ((x, y), (x + 9, y + 9))) for x, y in places]
    at_work.session.edit(lambda project: project.set_shapes(0, shapes, range(11, 32)))
    at_work.press("L")

    def around(x, y):
        spot = at_work.at((x + 9, y + 9))
        return at_work.canvas.grab(QRect(spot - QPoint(2, 2), QSize(5, 5))).toImage()

    shown = [around(*place) for place in places]
    at_work.press("H")
    assert all(around(*place) != before for place, before in zip(places, shown, strict=True))
