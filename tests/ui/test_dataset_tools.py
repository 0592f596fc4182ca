from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLabel, QPushButton

from facetruth import Project
from facetruth.ui.datasets.dialogs import OutputDialog
from tests.support.copies import album
from tests.support.projects import LEFT, machine_finds, numbered_clip


def click(parent, text):
    (found,) = (b for b in parent.findChildren(QPushButton) if b.text().startswith(text))
    QTest.mouseClick(found, Qt.MouseButton.LeftButton)


def tool(person, text):
    person.choose(text)
    person.wait()
    return person.window.pages.currentWidget()


def press(person, *keys):
    for key in keys:
        person.press(key)
        person.wait()


def aside(person):
    return [person.project.media.title(f.index) for f in person.project.frames() if f.aside]


def test_duplicates_are_decided_round_after_round(person, tmp_path):
    person.open(album(tmp_path))
    page = tool(person, "Find duplicates")
    assert [copy.name for copy in page.group] == ["0.jpg", "web/0a.jpg", "web/0b.jpg"]
    assert not page.cards.item(2).icon().isNull()
    press(person, "2")
    assert (aside(person), page.group[0].name) == (["0.jpg", "web/0b.jpg"], "1.jpg")
    press(person, "Ctrl+Z")
    assert (aside(person), page.group[0].name) == ([], "0.jpg")
    press(person, "Right", "X", "Right", "X", "1", "D")
    assert "round 2" in page.heading.text()
    assert [copy.name for copy in page.group] == ["web/0a.jpg", "web/0b.jpg"]
    press(person, "Return")
    assert (page.heading.text(), aside(person)) == (
        "No group of duplicates is left",
        ["web/0b.jpg"],
    )
    press(person, "Esc")
    person.go(7)
    tool(person, "Set this image aside")
    assert aside(person) == []


def test_an_audit_takes_one_key_per_label(at_work):
    page = tool(at_work, "Audit")
    page.sample_size.setValue(3)
    press(at_work, "Return")
    first, second, _ = page.audit.items
    press(at_work, "Return")
    assert page.view.showing[0] == first
    press(at_work, "N", "Ctrl+Z", "Y", "N", "Y")
    assert page.heading.text() == "1 of 3 wrong: under 87%"
    page.wrong.setCurrentRow(0)
    QTest.keyClick(page.wrong, Qt.Key.Key_Return)
    at_work.wait()
    assert (at_work.session.index, at_work.session.track) == (second.index, second.track)
    machine_finds(at_work.project, lambda index: {1: LEFT})
    assert tool(at_work, "Audit").heading.text().startswith("Void")


def test_a_merge_opens_on_its_first_dispute_with_everyone_s_version(person, tmp_path, monkeypatch):
    clip = numbered_clip(tmp_path, 5)
    with Project.open(clip, author="ann") as project:
        for index in range(5):
            project.set_box(index, LEFT, 1)
    theirs = tmp_path / "bob.txt"
    theirs.write_text("".join(f"{n}: {24 if n == 3 else 10}, 40, 30, 40\n" for n in range(1, 6)))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(theirs)], ""))
    person.open(clip)
    tool(person, "Merge annotators…")
    dialog = person.window.findChild(OutputDialog)
    click(dialog, "Merge")
    person.wait_for(lambda: "from 2 to" in dialog.fault.text())
    click(dialog, "Add label files")
    click(dialog, "Merge")
    person.wait_for(lambda: "1 to review" in person.messages)
    person.wait()
    assert (person.project.folder.name, person.session.index) == ("clip-merged.facetruth", 2)
    assert person.project.undoable is None

    def bobs_edge_shows():
        picture, edge = person.canvas.grab().toImage(), person.at((54, 60))
        colours = [picture.pixelColor(edge.x() + dx, edge.y()) for dx in range(-2, 3)]
        return any(
            abs(c.hue() - QColor("#22d3ee").hue()) < 8 and c.saturation() > 120 for c in colours
        )

    assert bobs_edge_shows()
    person.choose("Show each annotator's version")
    assert not bobs_edge_shows()
    texts = [label.text() for label in tool(person, "Agreement").findChildren(QLabel)]
    assert {"ann", "bob", "Box IoU"} <= set(texts) and "Ellipse IoU" not in texts


def test_summary_folds_and_crops(person, tmp_path, monkeypatch):
    with Project.open(album(tmp_path)) as project:
        machine_finds(project, lambda index: {1: LEFT})
    person.open(tmp_path / "photos")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    click(tool(person, "Data-set summary"), "Save as a web page")
    person.wait()
    assert "Face sizes" in (tmp_path / "photos-summary-report/report.html").read_text("utf-8")
    person.choose("Export folds…")
    dialog = person.window.findChild(OutputDialog)
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    person.wait_for(lambda: "too few distinct" in dialog.fault.text())
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    person.choose("Export face crops…")
    click(person.window.findChildren(OutputDialog)[-1], "Export")
    person.wait_for(lambda: "Wrote 9 crops" in person.messages)
    assert (tmp_path / "photos-crops/web/0a.jpg").exists()
