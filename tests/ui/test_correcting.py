import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from facetruth import Box, Project, State
from tests.support.clips import read_number
from tests.support.projects import LEFT, RIGHT, places
from tests.support.window import CTRL, LEFT_BUTTON, NO_KEYS, SHIFT

WIDER = Box(4, 34, 42, 52)


@pytest.fixture(autouse=True)
def no_following(monkeypatch):
    """These clips show no face to follow; the calls are kept for the test to check."""
    calls = []
    monkeypatch.setattr(Project, "follow", lambda self, track, progress: calls.append(track))
    return calls


def near(shape):
    return pytest.approx(shape, abs=0.3)


def shown_number(person):
    image = person.session.picture.image
    return read_number(np.array(image.constBits()).reshape(image.height(), -1, 4)[..., :3])


def test_a_drag_and_enter_fix_a_box_and_reach_the_next_failed_frame(at_work, no_following):
    at_work.click_row(at_work.window.review.queue, 0)
    at_work.wait()
    assert at_work.session.index == 61
    at_work.draw(WIDER)
    at_work.press("Return")
    assert at_work.session.index in (20, 60, 62)
    assert places(at_work.project, 61) == {1: near(WIDER), 2: RIGHT}
    assert [face.box.state for face in at_work.project.faces(61)] == [State.DRAWN, State.ACCEPTED]
    at_work.wait()
    assert set(no_following) == {1}


def test_enter_passes_over_the_frames_that_are_being_followed(at_work, monkeypatch):
    followed = threading.Event()
    monkeypatch.setattr(Project, "follow", lambda *_: followed.wait(20))
    at_work.click_row(at_work.window.review.queue, 0)
    at_work.wait()
    at_work.draw(WIDER)
    at_work.wait_for(lambda: at_work.session.jobs.find("follow") and at_work.session.up_to_date)
    at_work.press("Return")
    followed.set()
    assert at_work.session.index == 20


def test_enter_passes_over_the_frames_that_its_own_accepting_will_follow(at_work):
    at_work.draw(WIDER)
    at_work.go(61)
    at_work.wait()
    at_work.press("Return")
    assert at_work.session.index == 20


def test_enter_within_a_stretch_tells_how_to_accept_all_of_it(at_work):
    at_work.go(61)
    at_work.wait()
    at_work.press("Return")
    assert at_work.session.index == 62
    assert "Shift+Enter" in at_work.window.status.message.text()


def test_a_lone_track_cannot_be_joined_or_swapped(at_work):
    actions = [f"{verb} another track from here…" for verb in ("Join to", "Swap with")]
    at_work.press("Tab")
    assert all(at_work.window.commands[text].isEnabled() for text in actions)
    at_work.press("Shift+Del", "Tab")
    at_work.wait()
    assert not any(at_work.window.commands[text].isEnabled() for text in actions)


def test_the_contact_sheet_opens_at_the_stretch_in_hand(at_work):
    at_work.press("Shift+N", "S")
    grid = at_work.window.pages.currentWidget().grid
    at_work.wait()
    at_work.wait_for(lambda: (60, 1) in grid.seen)
    assert (40, 1) not in grid.seen


def test_enter_alone_walks_the_queue_to_its_end(at_work):
    visited = []
    for _ in range(5):
        at_work.press("Return")
        at_work.wait()
        visited.append(at_work.session.index)
    assert (visited[0], sorted(visited[:4])) == (61, [20, 60, 61, 62])
    assert at_work.project.failed() == []
    at_work.wait_for(lambda: at_work.window.status.left.text() == "None failed")


def test_n_goes_through_failed_frames_in_order(at_work):
    at_work.press("N", "N")
    assert at_work.session.index == 60
    at_work.press("Shift+N", "Shift+N")
    assert at_work.session.index == 62


def test_the_picture_is_always_that_of_the_frame_being_labelled(at_work):
    for key, index in [("D", 1), ("Shift+Right", 11), ("A", 10), ("End", 99), ("Shift+A", 89)]:
        at_work.press(key)
        assert (at_work.session.index, shown_number(at_work)) == (index, index)


def test_a_drag_stays_on_its_frame_and_esc_cancels_it(at_work):
    at_work.drag(LEFT.centre, (60, 60), release=False)
    QTest.keyClick(at_work.canvas, "d")
    at_work.press("Esc")
    QTest.mouseRelease(at_work.canvas, LEFT_BUTTON, NO_KEYS, at_work.at((60, 60)))
    assert (at_work.session.index, at_work.project.undoable) == (0, None)


@pytest.mark.parametrize(
    ("grip", "expected"),
    [
        ((25, 60), Box(14, 46, 30, 40)),
        ((10, 40), Box(14, 46, 26, 34)),
        ((25, 40), Box(10, 46, 30, 34)),
        ((40, 40), Box(10, 46, 34, 34)),
        ((40, 60), Box(10, 40, 34, 40)),
        ((40, 80), Box(10, 40, 34, 46)),
        ((25, 80), Box(10, 40, 30, 46)),
        ((10, 80), Box(14, 40, 26, 46)),
        ((10, 60), Box(14, 40, 26, 40)),
    ],
)
def test_moving_and_the_eight_handles(at_work, grip, expected):
    at_work.click(LEFT.centre)
    at_work.drag(grip, (grip[0] + 4, grip[1] + 6))
    assert places(at_work.project, 0) == {1: near(expected), 2: RIGHT}


def test_where_a_drawn_box_goes(at_work):
    at_work.click(RIGHT.centre)
    at_work.draw(WIDER)
    assert places(at_work.project, 0) == {1: near(WIDER), 2: RIGHT}, "to the face that it is on"
    at_work.draw(Box(10, 45, 20, 30), CTRL)
    assert places(at_work.project, 0)[1] == near(Box(10, 45, 20, 30))
    at_work.draw(Box(60, 10, 20, 20), SHIFT)
    assert list(places(at_work.project, 0)) == [1, 2, 3]
    at_work.press("D", "Tab", "Delete", "Esc")
    at_work.draw(WIDER)
    assert places(at_work.project, 1) == {1: near(WIDER), 2: RIGHT}, "to the one that is missing"


def test_nudging_copying_and_undoing_across_frames(at_work):
    at_work.press("Tab", "Alt+Right", "Alt+Down", "Alt+Shift+Right", "D", "C", "Shift+D")
    assert places(at_work.project, 1)[1] == Box(11, 41, 31, 40)
    at_work.press("Ctrl+Z")
    assert (at_work.session.index, at_work.session.shape) == (1, LEFT)
    at_work.press("Ctrl+Z", "Ctrl+Shift+Z")
    assert (at_work.session.index, at_work.session.shape) == (0, Box(11, 41, 31, 40))


def test_not_visible_until_o_again(at_work):
    at_work.go(10)
    at_work.press("Tab", "O", "Shift+D", "Shift+D", "O")
    assert at_work.project.hidden(1) == [range(10, 30)]
    assert 20 not in at_work.project.failed()


def test_split_join_swap_and_remove_tracks(at_work):
    at_work.go(50)
    at_work.press("Tab", "W")
    assert places(at_work.project, 50) == {1: RIGHT, 2: LEFT}
    at_work.press("K")
    at_work.wait()
    assert places(at_work.project, 50) == {2: LEFT, 3: RIGHT}
    at_work.press("J", "Return")
    assert places(at_work.project, 50) == {1: RIGHT, 2: LEFT}
    at_work.activate()
    at_work.press("Shift+Del")
    assert at_work.project.tracks == [2]


def test_accepting_a_range(at_work):
    at_work.go(55)
    at_work.press(",", "Shift+D", ".", "Shift+Return")
    at_work.wait()
    assert at_work.project.failed() == [20]
    assert list(at_work.project.anchors(2)) == list(range(55, 66))
    at_work.press("Ctrl+Z")
    assert at_work.project.failed() == [20, 60, 61, 62]


def test_a_frame_short_of_faces_is_not_passed_until_that_is_explained(at_work):
    at_work.project.expected_faces = 3
    at_work.wait()
    at_work.press("Return")
    assert at_work.session.index == 0
    assert "Still failed" in at_work.window.status.message.text()
    at_work.press("O")
    assert at_work.project.failed() == [20, 60, 61, 62]


def test_the_contact_sheet_accepts_what_is_in_view(at_work):
    at_work.press("S")
    grid = at_work.window.pages.currentWidget().grid
    at_work.wait()
    at_work.wait_for(lambda: len(grid.seen) >= 100)
    QTest.mouseClick(
        grid.viewport(), Qt.MouseButton.RightButton, NO_KEYS, grid.cell(20).center().toPoint()
    )
    at_work.wait()
    seen = set(grid.seen) - {(20, 1)}
    at_work.press("Return")
    at_work.wait()
    accepted = {(index, track) for track in (1, 2) for index in at_work.project.anchors(track)}
    assert accepted == seen
    assert at_work.project.failed() == [20]
    QTest.mouseClick(grid.viewport(), LEFT_BUTTON, NO_KEYS, grid.cell(0).center().toPoint())
    at_work.wait()
    assert (at_work.session.index, at_work.session.track, at_work.canvas.isVisible()) == (
        20,
        1,
        True,
    )


def test_keys_pressed_ahead_of_the_picture_act_on_the_frame_asked_for(at_work, monkeypatch):
    decoded, media = threading.Event(), at_work.project.media
    read = media._read
    at_work.press("Tab")
    monkeypatch.setattr(media, "_read", lambda index: decoded.wait() and read(index))
    for key in (Qt.Key.Key_End, Qt.Key.Key_Return, Qt.Key.Key_Delete, Qt.Key.Key_A):
        QTest.keyClick(at_work.canvas, key)
    assert (at_work.session.index, at_work.project.undoable) == (0, None)
    decoded.set()
    at_work.wait_for(lambda: at_work.session.index == 98)
    assert places(at_work.project, 99) == {2: RIGHT}
    assert not at_work.project.anchors(2), "a frame that nobody saw must not be accepted"
