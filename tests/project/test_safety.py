import random
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from facetruth import Ellipse, FacetruthError, Landmarks, Project
from facetruth.media import write_image
from facetruth.workflows.exchange import import_labels
from tests.support.clips import draw
from tests.support.kills import kill_while_editing
from tests.support.projects import LEFT, RIGHT, numbered_clip, places


def drawn(clip, **options):
    with Project.open(clip, **options) as project:
        project.set_box(16, LEFT)
        return project.folder


def test_kills_lose_no_finished_edit(clip):
    rng, first = random.Random(0), 0
    for _ in range(6):
        first = kill_while_editing(clip, first, rng.uniform(0, 0.15))
    assert first > 60


def test_the_text_files_follow_an_edit_by_themselves(clip):
    with Project.open(clip) as project:
        project.set_box(16, LEFT)
        failed, limit = project.folder / "failed.txt", time.monotonic() + 20
        while not failed.exists() or "17" in failed.read_text().split():
            assert time.monotonic() < limit
            time.sleep(0.02)
        assert (project.folder / "ground_truth.txt").read_text() == "17: 10, 40, 30, 40\n"


def test_ellipse_and_point_files_come_and_go_with_their_shapes(project):
    project.set_ellipse(16, Ellipse(25, 60, 20, 15, 1.5), 1)
    project.set_landmarks(16, Landmarks("two", ((1.5, 2.5), (3.5, 4.5))), 2)
    project.save()
    files = [project.folder / "ellipses.txt", project.folder / "landmarks/2/000017.pts"]
    assert all(file.is_file() for file in files)
    project.undo()
    project.undo()
    project.save()
    assert not any(file.exists() for file in files)


def test_an_output_edited_outside_is_kept_and_offered(clip):
    truth = drawn(clip) / "ground_truth.txt"
    truth.write_text("17: 11, 41, 30, 40\n")
    with Project.open(clip) as project:
        project.save()
        assert project.outputs.edited() == [truth]
        project.set_box(20, RIGHT)
    with Project.open(clip) as project:
        (kept,) = project.outputs.edited()
        assert kept.read_text() == "17: 11, 41, 30, 40\n"
        assert truth.read_text() == "17: 10, 40, 30, 40\n21: 100, 40, 30, 40\n"


def test_a_second_writer_is_refused_and_a_reader_is_not(project, clip):
    with pytest.raises(FacetruthError, match="open in another window"):
        Project.open(clip)
    with Project.view(clip) as reader:
        assert reader.tracks == [1, 2]
        with pytest.raises(FacetruthError, match="reading only"):
            reader.set_box(0, LEFT)


def test_a_changed_video_is_refused_until_it_is_put_back(clip, tmp_path):
    drawn(clip)
    original = clip.read_bytes()
    numbered_clip(tmp_path, first=1)
    with pytest.raises(FacetruthError, match="not what the project was made on"):
        Project.open(clip)
    clip.write_bytes(original)
    with Project.open(clip) as project:
        assert places(project, 16) == {1: LEFT}


def test_a_video_moved_with_its_project(clip, tmp_path):
    folder = drawn(clip)
    (tmp_path / "new").mkdir()
    for path in (clip, folder):
        shutil.move(path, tmp_path / "new")
    with Project.open(tmp_path / "new" / folder.name) as project:
        assert (places(project, 16), project.notices) == ({1: LEFT}, [])


def test_a_video_moved_without_its_project_keeps_its_labels(clip, tmp_path):
    folder = drawn(clip)
    moved = clip.rename(tmp_path / "other.mp4")
    with pytest.raises(FacetruthError, match="moved or deleted"):
        Project.open(clip)
    with pytest.raises(FacetruthError, match="no longer at"):
        Project.open(folder)
    with Project.open(moved) as project:
        assert places(project, 16) == {1: LEFT}
        assert "left behind" in project.notices[0]


def test_beside_read_only_media_the_project_goes_to_the_users_folder(clip, private_home):
    folder = drawn(clip)
    for path in (folder, clip.parent):
        path.chmod(0o555)
    try:
        with Project.open(clip) as project:
            assert project.folder.is_relative_to(private_home)
            assert places(project, 16) == {1: LEFT}
            assert "read-only" in project.notices[0]
        with pytest.raises(FacetruthError, match="read-only"):
            Project.open(clip, folder)
    finally:
        for path in (folder, clip.parent):
            path.chmod(0o755)


def test_a_full_disk_refuses_the_edit_and_loses_nothing(project):
    database = project.store._db
    database.execute("PRAGMA max_page_count = 1")  # no more pages than it has
    stored = 0
    with pytest.raises(FacetruthError, match="disk is full"):
        for stored in range(10_000):
            project.set_box(0, LEFT.moved(stored, 0), 1)
    assert places(project, 0)[1] == LEFT.moved(stored - 1, 0)
    database.execute("PRAGMA max_page_count = 100000")
    project.set_box(0, RIGHT, 1)
    project.undo()
    assert places(project, 0)[1] == LEFT.moved(stored - 1, 0)


def test_a_newer_format_is_left_alone(clip):
    store = drawn(clip) / "project.sqlite"
    with closing(sqlite3.connect(store)) as database:
        database.execute("PRAGMA user_version = 99")
    before = store.read_bytes()
    with pytest.raises(FacetruthError, match="format version 99"):
        Project.open(clip)
    assert store.read_bytes() == before


def test_a_damaged_store_is_left_alone(clip):
    store = drawn(clip) / "project.sqlite"
    store.write_bytes(b"rubbish" * 1000)
    with pytest.raises(FacetruthError, match="damaged"):
        Project.open(clip)
    assert store.read_bytes() == b"rubbish" * 1000


@pytest.mark.parametrize(
    "harm",
    [
        "UPDATE marks SET data = x'00'",
        "UPDATE marks SET state = 77",
        "UPDATE marks SET author = CAST(x'ff' AS TEXT)",
        "UPDATE settings SET value = '{' WHERE key = 'head'",
        "ALTER TABLE marks RENAME doubt TO dout",
        "DROP TABLE facts",
    ],
)
def test_garbled_contents_are_named_and_spoil_no_text_file(clip, harm):
    folder = drawn(clip)
    truth = (folder / "ground_truth.txt").read_text()
    with closing(sqlite3.connect(folder / "project.sqlite", isolation_level=None)) as store:
        store.execute(harm)
    with pytest.raises(FacetruthError, match="damaged"), Project.open(clip) as project:
        project.faces(0)
    assert truth and (folder / "ground_truth.txt").read_text() == truth


def test_a_file_that_is_no_video_gets_no_project(tmp_path):
    (tmp_path / "notes.mp4").write_text("notes")
    with pytest.raises(FacetruthError, match="not a video"):
        Project.open(tmp_path / "notes.mp4")
    assert len(list(tmp_path.iterdir())) == 1


def test_a_video_moved_while_open_costs_no_proposal(project, clip):
    clip.rename(clip.with_name("elsewhere.mp4"))
    with pytest.raises(FacetruthError, match="moved or deleted"):
        project.propose(engine="haar")
    assert (project.tracks, project.failed()) == ([1, 2], [])


def stills(folder, *names, first=0):
    for number, name in enumerate(names, first):
        write_image(folder / name, draw(number))
    return folder


def test_a_hand_edit_is_imported_onto_its_own_images_and_undoes_no_later_work(tmp_path):
    photos = stills(tmp_path / "photos", "b.png", "c.png")
    with Project.open(photos) as project:
        project.set_box(0, LEFT)
        project.set_box(1, RIGHT)
    truth = project.folder / "ground_truth.txt"
    truth.write_text(truth.read_text().replace("1: 10,", "1: 12,"))
    with Project.open(stills(photos, "a.png")) as project:
        project.set_box(0, RIGHT)
        project.save()
        import_labels(project, *project.outputs.edited())
        found = [places(project, index) for index in range(3)]
    assert found == [{1: RIGHT}, {1: LEFT.moved(2, 0)}, {1: RIGHT}]


def test_an_edit_back_to_the_text_before_is_still_an_edit(clip):
    truth = drawn(clip) / "ground_truth.txt"
    before = truth.read_text()
    with Project.open(clip) as project:
        project.set_box(20, RIGHT)
    truth.write_text(before)
    with Project.open(clip) as project:
        project.save()
        assert project.outputs.edited() == [truth]


def test_other_images_with_the_same_names_are_refused(tmp_path):
    names, shared = ("000001.png", "000002.png"), tmp_path / "shared"
    for sequence in (True, False):
        with Project.open(stills(tmp_path / "a", *names), shared / str(sequence), sequence):
            pass
    with pytest.raises(FacetruthError, match="not the images of the project"):
        Project.open(stills(tmp_path / "b", *names, first=50), shared / "False")
    with pytest.raises(FacetruthError, match="not what the project was made on"):
        Project.open(stills(tmp_path / "a", *names, first=50), shared / "True")


def test_an_image_renamed_with_its_project_keeps_its_labels(tmp_path):
    with Project.open(stills(tmp_path, "a.png") / "a.png") as project:
        project.set_box(0, LEFT)
    project.folder.rename(tmp_path / "b.png.facetruth")
    with Project.open((tmp_path / "a.png").rename(tmp_path / "b.png")) as project:
        assert places(project, 0) == {1: LEFT}


def test_a_clip_finds_its_project_among_those_of_a_batch(clip, tmp_path):
    drawn(clip, folder=tmp_path / "all" / "clip.mp4.facetruth")
    with Project.view(clip, tmp_path / "all") as project:
        assert project.tracks == [1]
