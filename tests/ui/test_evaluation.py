import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QToolTip

from facetruth import Box
from facetruth.media import write_image
from facetruth.ui.features.evaluation import Evaluating, open_review, open_table
from facetruth.ui.theme import apply_theme
from facetruth.workflows.scores import view
from facetruth.workflows.scores.inputs import Options
from facetruth.workflows.scores.review import prepare_review
from tests.support.mot_cases import save
from tests.support.projects import machine_finds, numbered_clip
from tests.support.results import moving, numbered, otb, points, write
from tests.support.window import LEFT_BUTTON, NO_KEYS


def review(person, path, truth, *results):
    folder, notices = prepare_review(path, truth, results, Options())
    open_review(person.window, path, folder, notices)
    own = Evaluating.of(person.window)
    person.wait_for(lambda: own.has_results() or person.messages)
    person.wait()
    return own.made


def click_cell(table, row):
    QTest.mouseClick(
        table.viewport(), LEFT_BUTTON, NO_KEYS, table.visualItemRect(table.item(row, 0)).center()
    )


def click_chart(chart, x, y):
    QApplication.processEvents()
    place = chart.plot.mapFromScene(chart.plot.getViewBox().mapViewToScene(QPointF(x, y)))
    QTest.mouseClick(chart.plot.viewport(), LEFT_BUTTON, NO_KEYS, place)


def column(table, title):
    titles = [table.horizontalHeaderItem(n).text() for n in range(table.columnCount())]
    return [table.item(row, titles.index(title)).text() for row in range(table.rowCount())]


@pytest.fixture
def panel(person, tmp_path):
    """The first result slides down on frames 11-15 and is lost on 31-40; the second is right."""
    boxes = moving(40)
    poor = boxes | {i: boxes[i].moved(0, 20) for i in range(10, 15)} | dict.fromkeys(range(30, 40))
    results = otb(tmp_path / "poor.txt", poor), numbered(tmp_path / "good.txt", boxes)
    return review(person, numbered_clip(tmp_path, 40), otb(tmp_path / "truth.txt", boxes), *results)


def test_a_key_steps_through_the_failures_and_one_loops(person, panel):
    assert column(panel.totals, "f") == ["0.688", "1.000"]
    person.press("T")
    assert panel.reviewer.failure.title == "Drifted down" and 10 <= person.session.index < 15
    person.press("T")
    assert (panel.reviewer.failure.title, person.session.index) == ("Lost", 30)
    person.press("Shift+T")
    person.window.playback.speed, seen = 4, []
    person.session.moved.connect(lambda: seen.append(person.session.index))
    person.press("Y")
    person.wait_for(lambda: seen != sorted(seen))
    person.press("Y")
    assert not person.window.playback.playing and set(seen) <= set(range(4, 21))
    click_cell(panel.totals, 1)
    assert panel.failures.rows.count == 0
    person.press("Ctrl+Tab")
    assert panel.failures.rows.count == 2


def test_a_lost_face_is_pointed_out(panel):
    drawing = panel.reviewer.evaluation.drawing
    assert drawing(30).wrong == [(moving(40)[30], "lost by poor")] and not drawing(29).wrong


def test_truth_is_green_and_the_result_red_and_dashed(person, panel):
    person.go(12)
    image = person.canvas.grab().toImage()
    along = [image.pixelColor(person.at((x, 100))) for x in np.linspace(24, 50, 60)]
    reds = sum(colour.red() > colour.green() + 60 for colour in along)
    assert 20 < reds < 55
    edge = image.pixelColor(person.at((22, 48)))
    assert edge.green() > max(edge.red(), edge.blue()) + 40


def test_a_click_on_a_curve_goes_to_a_frame_with_that_overlap(person, panel):
    click_chart(panel.chart, 0.33, 0.7)
    assert 10 <= person.session.wanted < 15 and panel.reviewer.chosen == 0
    click_chart(panel.chart, 0.6, 0.99)
    assert panel.reviewer.chosen == 1


def test_fixing_the_truth_updates_the_scores_and_undo_takes_it_back(person, panel):
    person.go(12)
    person.drag((37, 60), (37, 80))
    person.wait()
    assert column(panel.totals, "f")[0] == "0.700"
    person.press("Ctrl+Z")
    person.wait()
    assert column(panel.totals, "f")[0] == "0.688"


def test_with_many_faces_the_f_value_comes_ahead_of_the_identities(person, tmp_path, monkeypatch):
    monkeypatch.setattr(view, "_QUICK_BOXES", 0)
    rows = [[n + 1, t, 60 * t - 50, 41, 30, 40, 1, 1, 1] for n in range(10) for t in (1, 2)]
    files = (save(tmp_path / name, rows) for name in ("truth.txt", "found.txt"))
    panel, seen = review(person, numbered_clip(tmp_path, 10), *files), []
    panel.reviewer.scored.connect(
        lambda: seen.append(column(panel.totals, "f") + column(panel.totals, "MOTA"))
    )
    person.click((24, 60))
    person.press("Delete")
    person.wait()
    assert seen[:2] == [["1.000", "-"], ["1.000", "0.947"]] and len(panel.reviewer.failures) == 1


def test_a_note_goes_into_the_report(person, panel, tmp_path, monkeypatch, run):
    person.press("T", "Shift+Y")
    QTest.keyClicks(panel.failures.note, "onto the <neck>")
    person.press("Return")
    assert person.canvas.hasFocus() and person.project.undoable.label == "Note on a failure"
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "a"))
    person.choose("Write a report…")
    person.wait()
    run(
        "score",
        "tracking",
        tmp_path / "clip.mp4",
        tmp_path / "poor.txt",
        "--report",
        tmp_path / "b",
    )
    for name in "ab":
        assert "11–15\nonto the &lt;neck&gt;" in (tmp_path / name / "report.html").read_text()
        kinds = (tmp_path / name / "frames-by-kind-of-failure.csv").read_text().split()
        assert kinds[:2] == ["result,lost,drifted", "poor,10,5"]


def test_results_are_run_loaded_refused_and_remembered(person, panel, tmp_path, monkeypatch):
    person.choose("Particle filter")
    person.wait()
    bad = write(tmp_path / "bad.txt", "1,2,3,4\n1,2,x,4\n")
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(bad)], ""))
    person.choose("Load results…")
    person.wait()
    assert "bad.txt, line 2" in person.messages
    person.open(tmp_path / "clip.mp4")
    assert column(panel.totals, "result") == ["poor", "good", "particle"]
    person.choose("Remove the chosen result")
    person.wait()
    assert column(panel.totals, "result") == ["good", "particle"]


def stills(folder, names):
    for name in names:
        write_image(folder / f"{name}.png", np.full((120, 120, 3), 90, np.uint8))
    return folder


def test_the_slider_moves_along_the_roc(person, tmp_path):
    face = "1\n30 20 1.57 50 50 1\n"
    truth = write(tmp_path / "truth.txt", f"a\n{face}b\n{face}")
    found = write(
        tmp_path / "found.txt", "a\n2\n30 20 40 60 0.9\n0 0 9 9 0.5\nb\n1\n30 20 40 60 0.7\n"
    )
    panel = review(person, stills(tmp_path / "pics", "ab"), truth, found)
    assert [failure.kind for failure in panel.reviewer.failures] == ["false alarm"]
    slider = panel.slider
    QTest.mousePress(slider, LEFT_BUTTON, NO_KEYS, QPoint(6, slider.height() // 2))
    QTest.mouseMove(slider, QPoint(slider.width() - 2, slider.height() // 2))
    QTest.mouseRelease(
        slider, LEFT_BUTTON, NO_KEYS, QPoint(slider.width() - 2, slider.height() // 2)
    )
    person.wait()
    assert (column(panel.totals, "misses"), column(panel.totals, "false alarms")) == (["1"], ["0"])
    person.press("T")
    assert (panel.reviewer.failure.kind, person.session.index) == ("missed", 1)


def test_the_worst_landmarks_come_first_with_error_lines(person, tmp_path):
    for name, shift in zip("abc", (1, 8, 3), strict=True):
        points(tmp_path / "pics" / f"{name}.pts")
        points(tmp_path / "found" / f"{name}.pts", shift)
    pictures = stills(tmp_path / "pics", "abc")
    panel = review(person, pictures, pictures, tmp_path / "found")
    assert [failure.shown for failure in panel.reviewer.failures] == [1, 2, 0]
    assert panel.chart.plot.getAxis("bottom").autoSIPrefixScale == 1
    person.press("T")
    person.wait()
    assert person.session.index == 1 and len(panel.reviewer.evaluation.drawing(1).lines) == 68


def test_the_table_by_condition_leads_to_a_clip(person, tmp_path):
    for name in ("holiday", "single_s_n_simple1"):
        numbered(tmp_path / f"{name}.truth.txt", moving(8))
        numbered_clip(tmp_path, 8, f"{name}.mp4")
        numbered(tmp_path / "results" / "kcf" / f"{name}.txt", {**moving(8), 3: Box(0, 0, 2, 2)})
    open_table(person.window, tmp_path, None)
    own = Evaluating.of(person.window)
    person.wait_for(lambda: own.page and own.page.table.rowCount())
    assert column(own.page.table, "kcf") == ["0.875", *"-" * 13, "0.875"]
    click_cell(own.page.table, 14)
    click_cell(own.page.clips, 0)
    person.wait_for(own.has_failures)
    person.wait()
    assert person.project.media.path.name == "holiday.mp4"
    person.choose("Conditions of this clip…")
    dialog = QApplication.activeModalWidget()
    dialog.boxes[2].setCurrentText("backlit")
    dialog.accept()
    person.choose("Scores by condition")
    person.wait()
    assert column(own.page.table, "kcf")[10] == "0.875" and own.page.table.rowCount() == 14


def load(person, monkeypatch, result):
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(result)], ""))
    person.choose("Load results…")
    own = Evaluating.of(person.window)
    person.wait_for(lambda: own.made and own.made.reviewer.view.comparison.results)
    person.wait()
    return own.made


def test_the_first_result_brings_in_the_clips_own_label_file(person, tmp_path, monkeypatch):
    numbered(tmp_path / "clip_gt.txt", moving(8))
    person.open(numbered_clip(tmp_path, 8))
    panel = load(person, monkeypatch, numbered(tmp_path / "kcf.txt", moving(8)))
    assert column(panel.totals, "f") == ["1.000"]
    assert "Imported clip_gt.txt as the truth" in person.messages
    person.press("Ctrl+Z")
    assert not person.project.truth()


def test_a_result_named_like_a_label_file_is_not_its_own_truth(person, tmp_path, monkeypatch):
    result = numbered(tmp_path / "clip.txt", moving(8))
    person.open(numbered_clip(tmp_path, 8))
    load(person, monkeypatch, result)
    assert not person.project.truth()


def test_an_unreadable_label_file_does_not_keep_results_out(person, tmp_path, monkeypatch):
    write(tmp_path / "clip.txt", "Filmed on Tuesday\n")
    person.open(numbered_clip(tmp_path, 8))
    load(person, monkeypatch, numbered(tmp_path / "kcf.txt", moving(8)))
    assert "clip.txt is not the truth here" in person.messages


def test_a_report_gets_its_own_folder_among_other_files(person, panel, tmp_path, monkeypatch):
    mine = write(tmp_path / "totals.csv", "mine")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    person.choose("Write a report…")
    person.wait()
    assert (tmp_path / "clip-report" / "report.html").exists() and mine.read_text() == "mine"


def test_the_timeline_shades_the_chosen_results_failures(person, panel):
    timeline = person.window.timeline

    def redness(index):
        place = round(timeline.x_of(index + 0.5)), timeline.height() - 28
        colour = timeline.grab().toImage().pixelColor(*place)
        return colour.red() - colour.green()

    assert redness(35) > 20 > redness(22)
    click_cell(panel.totals, 1)
    assert redness(35) < 20


def test_the_table_and_the_chart_follow_a_change_of_theme(person, panel):
    for theme in ("Dark", "Light"):
        apply_theme(theme)
        QApplication.processEvents()
        for widget in (panel.totals, panel.chart):
            corner = widget.grab().toImage().pixelColor(widget.width() - 1, widget.height() - 1)
            assert (corner.lightness() < 128) == (theme == "Dark")


def test_a_rows_tooltip_has_its_whole_text(panel):
    viewport, place = panel.failures.rows.viewport(), QPoint(100, 10)
    event = QHelpEvent(QHelpEvent.Type.ToolTip, place, viewport.mapToGlobal(place))
    QApplication.sendEvent(viewport, event)
    assert "Drifted down<br>Frames 11–15" in QToolTip.text()
    QToolTip.hideText()


def test_the_queue_is_optional_once_nothing_has_failed(person, tmp_path):
    person.open(numbered_clip(tmp_path, 8))
    machine_finds(person.project, lambda index: {1: (Box(10, 40, 30, 40), 0.3)})
    person.wait()
    titles = [own.text() for own in person.window.findChildren(QLabel)]
    assert not person.project.failed() and any(t.startswith("Optional checks") for t in titles)
