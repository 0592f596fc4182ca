from facetruth import Project
from tests.support.copies import album
from tests.support.docs import run_page
from tests.support.projects import LEFT, machine_finds, numbered_clip


def test_the_datasets_page(tmp_path):
    clip = numbered_clip(tmp_path, 24)
    for path in (clip, album(tmp_path)):
        with Project.open(path) as project:
            machine_finds(project, lambda index: {1: LEFT})
    for name in ("ann", "bob"):
        with Project.open(clip, tmp_path / f"{name}.facetruth", author=name) as project:
            project.set_box(0, LEFT)
    (tmp_path / "cy.txt").write_text("1: 11, 40, 30, 40\n")
    printed = "".join(run_page("docs/datasets.md", tmp_path))
    assert "Merged ann, bob, cy" in printed
    assert "1 of 20 wrong: under 22%" in printed
    assert "0 of 5 wrong" in (tmp_path / "page/report.html").read_text("utf-8")
