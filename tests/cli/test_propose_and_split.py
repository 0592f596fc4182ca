import signal
import subprocess
import sys
import time

import pytest

from facetruth import Project, open_media
from facetruth.media import read_image, write_image, write_video
from facetruth.project import location
from facetruth.tasks import Cancelled
from facetruth.workflows.demo_clips import DemoClip
from tests.support.clips import read_number
from tests.support.projects import LEFT, numbered_clip


def face_clip(path, frames=20):
    clip = DemoClip()
    pictures = [clip[index] for index in range(min(frames, 40))]
    write_video(path, (pictures[abs((n + 39) % 78 - 39)] for n in range(frames)))
    return path


def test_propose_writes_the_text_outputs(run, tmp_path):
    result = run("propose", face_clip(tmp_path / "顔.mp4"), "--engine", "haar", "--faces", 1)
    assert result.exit_code == 0
    assert "20 frames, 1 track" in result.output
    folder = tmp_path / "顔.mp4.facetruth"
    truth = [
        int(line.split(":")[0]) for line in (folder / "ground_truth.txt").read_text().splitlines()
    ]
    failed = list(map(int, (folder / "failed.txt").read_text().split()))
    assert len(truth) > 15
    assert sorted(truth + failed) == list(range(1, 21))


def test_a_stopped_run_resumes_on_the_same_track(tmp_path):
    def stop(what, done, total):
        if what == "Proposing" and done >= 50:
            raise Cancelled

    reported = []
    with Project.open(face_clip(tmp_path / "clip.mp4", 80)) as project:
        with pytest.raises(Cancelled):
            project.propose(engine="haar", progress=stop)
        assert not project.proposed
        project.propose(progress=lambda what, done, total: reported.append(done))
        assert (project.proposed, project.tracks, len(project.boxes(1))) == (True, [1], 80)
    assert min(reported) > 30


def test_a_batch_goes_on_past_a_bad_clip(run, tmp_path):
    for name in ("a.mp4", "sub/b.mp4"):
        face_clip(tmp_path / "clips" / name, 8)
    (tmp_path / "clips" / "bad.mp4").write_text("no video")
    result = run("propose", tmp_path / "clips", "--engine", "haar", "--project", tmp_path / "out")
    assert result.exit_code == 1
    assert "bad.mp4: this is not a video" in result.stderr
    assert "2 of 3 done: 16 frames" in result.stdout
    assert (tmp_path / "out/sub/b.mp4.facetruth/ground_truth.txt").read_text()
    assert run("propose", tmp_path / "clips" / "bad.mp4").exit_code == 2


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_batch_resumes_after_ctrl_c_or_a_kill(run, tmp_path, how):
    clips = [face_clip(tmp_path / name, 50) for name in ("a.mp4", "b.mp4")]
    command = ["propose", tmp_path, "--engine", "haar", "--jobs"]
    with subprocess.Popen(
        [sys.executable, "-m", "facetruth", *command, "2"], stderr=subprocess.PIPE
    ) as batch:
        while not location.existing_project(clips[0]):
            time.sleep(0.01)
        batch.send_signal(how)
        assert b"Traceback" not in batch.stderr.read()  # it ends only when the workers have
    result = run(*command, 1)
    assert (result.exit_code, "2 of 2 done: 100 frames" in result.output) == (0, True)


def test_an_unreadable_still_is_failed_and_the_rest_are_done(run, tmp_path):
    write_image(tmp_path / "photos" / "good.jpg", DemoClip()[0])
    (tmp_path / "photos" / "bad.jpg").write_text("no image")
    assert run("propose", tmp_path / "photos", "--engine", "haar").exit_code == 1
    assert (tmp_path / "photos.facetruth" / "failed.txt").read_text() == "bad.jpg\n"


def test_split_writes_a_sequence_and_replaces_nothing_unasked(run, tmp_path):
    clip, out = numbered_clip(tmp_path, 12), tmp_path / "frames"
    assert run("split", clip, out).exit_code == 0
    assert not location.existing_project(clip)
    frames = open_media(out)
    assert (frames.is_sequence, list(map(read_number, frames))) == (True, list(range(12)))
    assert "holds frames already" in run("split", clip, out).stderr
    with Project.open(clip) as project:
        project.set_box(3, LEFT)
        assert run("split", clip, out, "--overlay", "--overwrite").exit_code == 0
    edge = [read_image(out / f"00000{n}.jpg")[55:65, 9:11].mean((0, 1)) for n in (3, 4)]
    assert [green - red > 15 for red, green, _ in edge] == [False, True]


def test_only_the_window_loads_qt(tmp_path):
    code = (
        "import sys; from facetruth.cli import group\n"
        "for args in (['--help'], ['propose', sys.argv[1], '--engine', 'haar']):\n"
        "    group(args, standalone_mode=False)\n"
        "assert 'PySide6' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code, numbered_clip(tmp_path, 3)]).returncode == 0


def test_with_no_display_the_window_says_so(run, monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(sys, "platform", "linux")
    result = run()
    assert (result.exit_code, "no display" in result.stderr) == (2, True)
    assert "No such command" in run("porpose").stderr
