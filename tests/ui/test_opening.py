import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QPushButton

from facetruth import Box, Project, State
from facetruth.media import write_image, write_video
from facetruth.workflows import demo_clips, demo_table
from facetruth.workflows.demo_clips import DemoClip
from tests.support.clips import draw
from tests.support.projects import LEFT, numbered_clip, places
from tests.support.window import CTRL, LEFT_BUTTON, NO_KEYS


def test_a_dropped_clip_is_proposed_on_and_a_correction_is_followed(person, tmp_path):
    clip = DemoClip()
    write_video(tmp_path / "clip.mp4", (clip[index] for index in range(30)))
    dropped, copy = QMimeData(), Qt.DropAction.CopyAction
    dropped.setUrls([QUrl.fromLocalFile(tmp_path / "clip.mp4")])
    QApplication.sendEvent(
        person.window, QDragEnterEvent(QPointF(), copy, dropped, LEFT_BUTTON, NO_KEYS)
    )
    QApplication.sendEvent(
        person.window, QDropEvent(QPointF(), copy, dropped, LEFT_BUTTON, NO_KEYS)
    )
    person.wait_for(lambda: person.session.frame and person.session.frame.faces)
    person.wait()
    assert person.session.face.bounds.iou(clip.boxes(0)[1]) > 0.6
    person.wait_for(lambda: person.project.engine in person.window.status.engine.text())
    person.draw(clip.boxes(0)[1].scaled(1.4), CTRL)
    person.wait()
    assert places(person.project, 20)[1].iou(clip.boxes(20)[1].scaled(1.4)) > 0.75
    person.press("Ctrl+Z")
    person.wait()
    assert places(person.project, 20)[1].iou(clip.boxes(20)[1].scaled(1.4)) < 0.7


def test_a_recent_project_reopens_where_it_was_left_with_its_history(at_work):
    at_work.go(42)
    at_work.press("Tab", "Del", "Tab", "Ctrl+W")
    at_work.click_row(at_work.window.welcome.recent, 0)
    at_work.wait_for(lambda: at_work.session.frame)
    assert (at_work.session.index, at_work.session.track) == (42, 2)
    at_work.press("Ctrl+Z")
    assert places(at_work.project, 42)[1] == LEFT


def test_trouble_is_told_in_plain_text(person, tmp_path):
    (tmp_path / "<b>.mp4").write_text("no video")
    person.open(tmp_path / "<b>.mp4")
    assert "<b>.mp4: this is not a video" in person.messages
    assert person.window.banner.findChild(QLabel).textFormat() == Qt.TextFormat.PlainText
    person.window.banner.clear()
    with Project.open(numbered_clip(tmp_path, 5)):
        person.open(tmp_path / "clip.mp4")
    assert "open in another window" in person.messages


def test_a_folder_of_clips_is_listed_with_its_progress(person, tmp_path):
    clips = [numbered_clip(tmp_path, 5, name) for name in ("a.mp4", "b.mp4")]
    with Project.open(clips[1]) as project:
        project.set_box(0, LEFT)
    person.open(tmp_path)
    listed = person.window.left.currentWidget()
    assert [listed._clip_look(n).detail for n in (0, 1)] == [
        "5 of 5 frames failed",
        "4 of 5 frames failed",
    ]
    person.click_row(listed, 1)
    person.wait_for(lambda: person.session.frame and person.project.media.path == clips[1])
    assert person.session.face.bounds == LEFT


@pytest.fixture
def photos(person, tmp_path):
    for number, name in enumerate(["ann.jpg", "bob.jpg", "dan.jpg", "dora.jpg"]):
        write_image(tmp_path / "photos" / name, draw(number))
    person.open(tmp_path / "photos")
    return person.window.left.currentWidget()


def test_typing_a_search_edits_nothing_and_stepping_keeps_to_it(person, photos):
    person.press("Ctrl+F")
    QTest.keyClicks(photos.search, "an")
    person.press("Return")
    assert (photos.rows.count, person.session.index, person.project.undoable) == (2, 0, None)
    person.press("D")
    assert person.session.index == 2


def test_the_list_filters_by_state(person, photos):
    person.click_row(photos.rows, 1)
    person.wait()
    person.draw(Box(10, 10, 40, 50))
    person.draw(Box(90, 10, 40, 50))
    person.wait()
    assert [face.box.state for face in person.project.faces(1)] == [State.DRAWN] * 2
    for name, count in [("Drawn or accepted", 1), ("Failed", 3), ("Proposed", 0)]:
        photos.filter.setCurrentText(name)
        assert photos.rows.count == count
    assert photos._thumbnails.get(1).width() > 50


def test_the_switch_between_stills_and_frames_is_remembered(person, photos, tmp_path):
    person.draw(LEFT)
    person.choose("Treat images as frames of a video")
    person.wait_for(lambda: person.session.frame)
    person.press("Ctrl+W")
    person.open(tmp_path / "photos")
    assert person.project.media.is_sequence
    assert len(person.project.faces(0)) == 1


def test_writing_frames_from_the_menu(at_work, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    at_work.choose("Write frames with labels drawn…")
    at_work.wait()
    assert len(list((tmp_path / "out").iterdir())) == 100
    assert "Wrote 100 frames" in at_work.messages


def test_the_demo_opens_its_first_clip_and_then_offers_its_table(person, monkeypatch):
    monkeypatch.setattr(demo_clips, "make_clips", lambda folder, _: numbered_clip(folder, 3))
    monkeypatch.setattr(demo_table, "make_demo_table", lambda *_: None)
    buttons = person.window.welcome.findChildren(QPushButton)
    QTest.mouseClick(next(b for b in buttons if "demo" in b.text()), LEFT_BUTTON)
    person.wait_for(lambda: "baseline trackers" in person.messages)
    person.wait()
    assert len(person.window.library.clips) == 2
    hidden = {index for index in range(len(person.project)) if not DemoClip().boxes(index)}
    assert hidden
    assert len(hidden - set(person.project.failed())) <= 2


def test_enter_goes_in_order_while_labelling_a_shape_that_was_not_proposed(person, photos):
    person.click_row(photos.rows, 2)
    person.wait()
    person.press("E")
    person.drag((40, 100), (40, 20))
    person.press("Return")
    assert person.session.index == 3
