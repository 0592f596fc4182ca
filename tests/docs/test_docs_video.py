import os
import re

from facetruth.media import write_video
from facetruth.ui.features.help import key_table
from facetruth.workflows.demo_clips import DemoClip
from tests.support.docs import ROOT, run_page
from tests.support.window import Person


def clips(folder, *names):
    clip = DemoClip()
    for name in names:
        write_video(folder / name, (clip[index] for index in range(24)))


def test_the_video_page(tmp_path):
    clips(tmp_path, "clip.mp4", "clips/a.mp4")
    printed = run_page("docs/video.md", tmp_path, {"$CLIP": "clips/a.mp4"})
    assert "24 frames, 1 track" in printed[-1]
    assert len(list((tmp_path / "checked").iterdir())) == 24


def test_the_library_page(tmp_path):
    clips(tmp_path, "clip.mp4")
    run_page("docs/library.md", tmp_path)
    truth = (tmp_path / "clip.mp4.facetruth" / "ground_truth.txt").read_text()
    assert "21: 270, 150, 120, 150\n" in truth


def test_the_keys_page_is_the_windows_own_table(qtbot):
    """Set FACETRUTH_WRITE_DOCS=1 to rewrite the page."""
    person = Person(qtbot)
    text = (
        "# Keys\n\nF1 shows this in the window. On macOS, read Cmd for Ctrl and Option for Alt.\n"
    )
    for menu, keys in key_table(person.window.commands).items():
        text += f"\n## {menu}\n\n| Keys | Action |\n|---|---|\n"
        text += "".join(f"| {key} | {action} |\n" for key, action in keys.items())
    person.leave()
    if os.environ.get("FACETRUTH_WRITE_DOCS"):
        (ROOT / "docs/keys.md").write_text(text, "utf-8")
    assert (ROOT / "docs/keys.md").read_text("utf-8") == text


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
