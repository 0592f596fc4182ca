import threading

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QMessageBox, QPushButton

from facetruth import Project
from facetruth.formats import FORMATS, read_labels
from facetruth.labels import machine_mark
from facetruth.media import write_image
from tests.support.label_samples import saved
from tests.support.projects import LEFT, places
from tests.support.window import LEFT_BUTTON, NO_KEYS


def shown(person, kind=QDialog):
    def visible():
        return [found for found in person.window.findChildren(kind) if found.isVisible()]

    person.wait_for(visible)
    return visible()[0]


def click(holder, text):
    [found] = [b for b in holder.findChildren(QPushButton) if b.text() == text and b.isVisible()]
    QTest.mouseClick(found, LEFT_BUTTON)


def test_import_asks_which_labels_are_faces(at_work, tmp_path):
    saved(tmp_path, "a.csv", "frame,label,x,y,w,h\n9,<b>head,60,5,20,20\n9,car,1,1,9,9")
    at_work.press("Ctrl+I")
    dialog = shown(at_work)
    QTest.keyClicks(dialog.place, "a.csv")
    at_work.wait_for(dialog.labels.isVisible)
    assert not dialog.go.isEnabled()
    tick = dialog.labels.visualItemRect(dialog.labels.item(0))
    QTest.mouseClick(dialog.labels.viewport(), LEFT_BUTTON, NO_KEYS, QPoint(8, tick.center().y()))
    at_work.wait_for(dialog.go.isEnabled)
    assert "1 face on frame 9" in dialog.words.text() and "'car'" in dialog.words.text()
    QTest.keyClick(dialog.labels, Qt.Key.Key_Return)
    at_work.wait()
    assert at_work.session.index == 8
    assert (60, 5, 20, 20) in places(at_work.project, 8).values()


def test_import_asks_where_a_short_file_starts(at_work, tmp_path):
    saved(tmp_path, "gt.txt", "61,6,20,20\n" * 10)
    at_work.press("Ctrl+I")
    dialog = shown(at_work)
    QTest.keyClicks(dialog.place, "gt.txt")
    at_work.wait_for(lambda: "91 if it ends with it" in dialog.words.text())
    dialog.start.selectAll()
    QTest.keyClicks(dialog.start, "91")
    at_work.wait_for(dialog.go.isEnabled)
    QTest.keyClick(dialog.start, Qt.Key.Key_Return)
    at_work.wait_for(lambda: "10 frames (91 to 100)" in at_work.messages, 20)


def test_export_offers_every_format_and_asks_before_replacing(at_work, tmp_path):
    out = saved(tmp_path, "clip-fddb.txt", "precious")
    at_work.press("Ctrl+E")
    dialog = shown(at_work)
    assert [dialog.format.itemData(n) for n in range(dialog.format.count())] == list(FORMATS)
    QTest.keyClick(dialog.format, Qt.Key.Key_Down)
    click(dialog, "Export")
    question = shown(at_work, QMessageBox)
    assert out.read_text() == "precious"
    click(question, "Cancel")
    assert dialog.isVisible() and dialog.path == out
    click(dialog, "Export")
    click(shown(at_work, QMessageBox), "Replace")
    at_work.wait_for(lambda: "Wrote 196 faces" in at_work.messages)
    assert "Wrote 196 faces to clip-fddb.txt. 4 failed frames may lack faces." in at_work.messages
    click(at_work.window.banner, "Details")
    assert read_labels(out).count == 196 and "were left out: 4" in at_work.messages
    at_work.window.activateWindow()  # as a window manager would
    at_work.wait_for(at_work.window.isActiveWindow)
    at_work.press("Ctrl+E")
    QTest.keyClick(shown(at_work).format, Qt.Key.Key_Up)
    click(shown(at_work), "Export")
    at_work.wait_for(lambda: "clip-mot.txt" in at_work.messages)
    assert "fddb" not in at_work.messages


def test_an_export_waits_until_a_correction_has_been_followed(at_work, tmp_path, monkeypatch):
    may_end = threading.Event()

    def follow(project, track, progress):
        may_end.wait(20)
        cleared = dict.fromkeys((20, 60, 61, 62), machine_mark(LEFT, 0.1))
        project.derive(track, project.revision(track), cleared)

    monkeypatch.setattr(Project, "follow", follow)
    at_work.press("Tab", "Alt+Right")
    at_work.wait_for(lambda: at_work.session.jobs.find("follow"))
    at_work.press("Ctrl+E")
    dialog = shown(at_work)
    click(dialog, "Export")
    assert "Waiting" in dialog.words.text()
    may_end.set()
    at_work.wait_for(lambda: at_work.messages)
    assert at_work.messages == "Wrote 200 faces to clip-mot.txt."


def test_a_refused_export_is_mended_in_the_dialog(at_work, tmp_path):
    at_work.press("Ctrl+E")
    dialog = shown(at_work)
    dialog.place.setText("clip.mp4")
    click(dialog, "Export")
    at_work.wait_for(dialog.go.isEnabled)
    assert dialog.isVisible() and "clip.mp4" in dialog.words.text()
    QTest.keyClicks(dialog.place, ".txt")
    QTest.keyClick(dialog.place, Qt.Key.Key_Return)
    at_work.wait_for(lambda: "to clip.mp4.txt" in at_work.messages)


def test_import_suggests_the_label_file_of_an_otb_folder(person, tmp_path):
    for number in (1, 2):
        write_image(tmp_path / f"Girl/img/000{number}.jpg", np.zeros((90, 90, 3), np.uint8))
    saved(tmp_path / "Girl", "groundtruth_rect.txt", "61,6,20,20\n" * 2)
    person.open(tmp_path / "Girl")
    person.press("Ctrl+I")
    dialog = shown(person)
    person.wait_for(dialog.go.isEnabled)
    QTest.keyClick(dialog.place, Qt.Key.Key_Return)
    person.wait_for(lambda: len(person.project.truth()) == 2)


def test_an_output_edited_elsewhere_is_offered(at_work):
    project = at_work.project
    project.save()
    path = project.folder / "ground_truth.txt"
    path.write_text(path.read_text().replace("\n5: 10,", "\n5: 15,"))
    project.save()
    at_work.wait_for(lambda: "edited outside" in at_work.messages)
    click(at_work.window.banner, "Import")
    at_work.wait_for(lambda: "1 changed" in at_work.messages)
    assert project.faces(4)[0].bounds.x == 15 and not project.outputs.edited()
