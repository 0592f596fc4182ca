import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLabel, QPushButton

from facetruth.datasets.verification.protocol import read_protocol, read_scores
from facetruth.workflows.make_pairs import make_pairs
from tests.support.pair_sets import make_people, write_rows


@pytest.fixture
def protocol(tmp_path):
    make_pairs(make_people(tmp_path, 4, 2, 1), tmp_path / "Protocol", splits=2, pairs=1)
    return read_protocol(tmp_path / "Protocol/Split/FP")


@pytest.fixture
def start(person, protocol, monkeypatch):
    """Choose a menu item, answer its dialogs, and give the page that is then on show."""

    def choose(action, file, several=()):
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(protocol.folder))
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([*map(str, several)], ""))
        for name in ("getOpenFileName", "getSaveFileName"):
            monkeypatch.setattr(QFileDialog, name, lambda *_, **options: (str(file), ""))
        person.choose(action)
        person.wait()
        return person.window.pages.currentWidget()

    return choose


def words(widget):
    return " ".join(label.text() for label in widget.findChildren(QLabel))


def press(person, *keys):
    for key in keys:
        person.press(key)
        person.wait()


def test_ratings_come_from_the_keyboard_and_are_saved_at_once(at_work, start, protocol, tmp_path):
    page = start("Rate pairs…", tmp_path / "me.csv")
    assert "person 0" not in words(page)
    assert ".jpg" not in words(page)
    press(at_work, "1", "2", "Left")
    assert "You said 2" in words(page)
    press(at_work, "5", "Right", "3", "6")
    saved = read_scores(tmp_path / "me.csv", protocol)[page.session.order]
    assert np.nan_to_num(saved).tolist() == [1, 5, 0, 3, 0, 0, 0, 0]
    press(at_work, "Esc")
    assert at_work.window.pages.currentWidget() is at_work.canvas
    page = start("Rate pairs…", tmp_path / "me.csv")
    assert "Pair 3:" in words(page)
    QTest.mouseClick(page.buttons[3], Qt.MouseButton.LeftButton)
    at_work.wait()
    press(at_work, *"44441")
    assert "Every pair is rated" in words(page)
    assert read_scores(tmp_path / "me.csv", protocol).sum() == 9 + 5 * 4


def test_undo_goes_back_a_pair_and_leaves_the_project_alone(at_work, start, tmp_path):
    at_work.session.edit(lambda project: project.accept(0))
    page, edit = start("Rate pairs…", tmp_path / "me.csv"), at_work.project.undoable
    press(at_work, "4", "Ctrl+Z")
    assert "You said 4" in words(page)
    assert edit and at_work.project.undoable == edit


def test_a_pair_that_cannot_be_seen_cannot_be_rated(person, start, tmp_path):
    for image in tmp_path.glob("Images/*/profile/*.jpg"):
        image.write_text("damaged")
    start("Rate pairs…", tmp_path / "me.csv")
    press(person, "5", "Esc")
    assert "not an image" in person.messages
    assert not (tmp_path / "me.csv").exists()
    assert person.window.pages.currentWidget() is person.window.welcome


def test_scores_show_with_the_published_figures_and_worst_pairs(person, start, protocol, tmp_path):
    page = start(
        "Score pairs…", write_rows(tmp_path / "mine.csv", protocol.pairs, 1 * protocol.same)
    )
    assert "100.00 ± 0.00" in words(page)
    assert "77.31" in words(page)
    assert [page.tabs.widget(tab).count() for tab in (0, 1)] == [4, 4]
    assert not page.tabs.widget(1).item(0).icon().isNull()


def test_missing_scores_are_left_out_only_on_request(person, start, protocol, tmp_path):
    file = write_rows(tmp_path / "mine.csv", protocol.pairs[1:], 1 * protocol.same[1:])
    assert start("Score pairs…", file) is person.window.welcome
    QTest.mouseClick(person.window.banner.findChild(QPushButton), Qt.MouseButton.LeftButton)
    person.wait()
    assert "only 7 of 8" in words(person.window.pages.currentWidget())


def test_combined_ratings_show_their_raters(start, protocol, tmp_path):
    files = [
        write_rows(tmp_path / f"rater{n}.csv", protocol.pairs, n + protocol.same) for n in (1, 4)
    ]
    assert "rater4" in words(start("Combine ratings…", tmp_path / "people.csv", files))
    assert set(read_scores(tmp_path / "people.csv", protocol)) == {2.5, 3.5}
