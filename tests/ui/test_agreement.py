import random

import pytest

from facetruth import Project
from tests.support.random_edits import assert_outputs_agree, random_box, random_result

KEYS = ["D", "A", "Shift+D", "N", "Return", "Tab", "Del", "O", "K", "C", "Alt+Left"]


@pytest.mark.parametrize("seed", range(3))
def test_the_store_the_window_and_the_text_files_agree(at_work, tmp_path, monkeypatch, seed):
    rng, session = random.Random(seed), at_work.session
    monkeypatch.setattr(
        Project, "follow", lambda self, *_: random_result(self, random.Random(seed))
    )
    for _ in range(60):
        roll = rng.random()
        if roll < 0.25:
            at_work.draw(random_box(rng))
        elif roll < 0.97:
            at_work.press(rng.choice(KEYS if roll < 0.75 else ["Ctrl+Z", "Ctrl+Z", "Ctrl+Y"]))
        else:
            at_work.wait()
            before = list(at_work.project.frames())
            at_work.press("Ctrl+W")
            at_work.open(tmp_path / "clip.mp4")
            assert list(at_work.project.frames()) == before
        if rng.random() < 0.2:
            at_work.wait()
            frames = list(at_work.project.frames())
            assert session.frame == frames[session.picture.index]
            assert session.outlook.summary.failed.tolist() == [frame.failed for frame in frames]
            at_work.project.save()
            assert_outputs_agree(at_work.project)
