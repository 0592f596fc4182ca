import pytest

from facetruth import Project
from facetruth.assist import doubt
from facetruth.assist.follow import follower, lock
from facetruth.media import write_video
from facetruth.project import following
from facetruth.tasks import Cancelled
from tests.support.projects import LEFT, machine_finds
from tests.support.scenes import engine, scene, walk, whole_head

LENGTH = 48


@pytest.fixture(scope="module")
def walking(tmp_path_factory):
    frames, truth = scene(walk((100, 120), (220, 120), LENGTH))
    path = tmp_path_factory.mktemp("walking") / "walk.mp4"
    write_video(path, frames)
    return path, truth


@pytest.fixture
def truth(walking):
    return walking[1]


@pytest.fixture
def project(walking, tmp_path, monkeypatch):
    monkeypatch.setattr(following, "open_engine", lambda name, progress: engine("haar"))
    with Project.open(walking[0], folder=tmp_path) as project:
        project.remember("engine wanted", "haar")
        yield project


def draw(project, index, box, track=None):
    track = project.set_box(index, box, track)
    project.follow(track)
    return track


def changes_of(project):
    changes = []
    project.listeners.append(lambda change: change.edit or changes.append(change.frames))
    return changes


def test_one_box_fills_the_ground_truth_with_the_next_frames_first(project, truth):
    changes = changes_of(project)
    track = draw(project, 10, truth[10])
    assert changes[:2] == [range(11, 41), range(10)]
    assert min(project.boxes(track)[index].iou(box) for index, box in truth.items()) > 0.85
    assert project.failed() == []
    assert project.undoable.label == "Draw box"


def test_a_correction_reaches_to_its_neighbours_and_undo_takes_all_of_it_back(project, truth):
    track = project.set_box(10, truth[10])
    draw(project, 30, truth[30], track)
    before = project.boxes(track)
    draw(project, 20, truth[20].moved(8, 0), track)
    after = project.boxes(track)
    assert {19, 20, 21} <= {i for i in before if before[i] != after[i]} <= set(range(11, 30))
    project.undo()
    changes = changes_of(project)
    project.follow(track)
    assert (project.boxes(track), changes) == (before, [])
    project.redo()
    assert project.boxes(track) == after


def test_a_cancelled_call_is_finished_after_reopening(project, truth, walking):
    def cancel(what, done, total):
        if done > 40:
            raise Cancelled

    track = project.set_box(0, truth[0])
    with pytest.raises(Cancelled):
        project.follow(track, cancel)
    assert sorted(project.boxes(track)) == list(range(31))
    project.close()
    with Project.open(walking[0], folder=project.folder) as again:
        again.follow(track)
        assert len(again.boxes(track)) == LENGTH


def test_results_overtaken_by_an_edit_are_dropped(project, truth):
    track = project.set_box(0, truth[0])
    project.follow(
        track, lambda what, done, total: done == 5 and project.set_box(9, truth[9], track)
    )
    assert sorted(project.boxes(track)) == [0, 9]


def test_removing_the_only_correction_removes_what_followed(project, truth):
    track = draw(project, 0, truth[0])
    project.remove(0, track)
    project.follow(track)
    assert project.boxes(track) == {}


def test_accepting_every_frame_leaves_nothing_to_follow(project, truth):
    track = draw(project, 0, truth[0])
    project.accept(range(LENGTH))
    project.follow(track, lambda *report: pytest.fail("it went to work"))


def test_a_second_track_on_the_same_face_is_not_ground_truth(project, truth):
    first = draw(project, 0, truth[0])
    second = draw(project, 0, truth[0].moved(1, 0))
    assert first != second
    assert [face.track for face in project.frame(20).truth()] == [first]


def test_the_drawn_style_is_the_default_for_proposals_until_undone(project, truth):
    project.set_box(0, whole_head(truth[0]))
    project.propose()
    assert project.faces(40)[0].bounds.iou(whole_head(truth[40])) > 0.75
    project.undo()
    assert following.styled(project)(truth[5]) == truth[5]


def test_beyond_a_loss_the_tracks_own_proposals_on_another_face_stay(project, truth):
    machine_finds(project, lambda index: {7: LEFT})
    (track,) = project.tracks
    project.hide(10, track)
    project.show(14, track)
    draw(project, 0, truth[0], track)
    boxes = project.boxes(track)
    assert boxes[9].iou(truth[9]) > 0.8
    assert {boxes[index] for index in range(14, LENGTH)} == {LEFT}


@pytest.mark.parametrize("accepted", [False, True])
def test_a_face_found_again_is_not_guessed_on_another_tracks(project, truth, monkeypatch, accepted):
    monkeypatch.setattr(doubt, "TOLERATED", 0.001)
    beside = {index: box.moved(0.45 * box.width, 0) for index, box in truth.items()}
    machine_finds(project, lambda index: {7: beside[index]} if index >= 14 else {})
    if accepted:
        project.accept(range(14, LENGTH))
    track = project.set_box(0, truth[0])
    project.hide(10, track, 14)
    project.follow(track)
    assert project.failed() == list(range(1, 10))


@pytest.mark.parametrize(("scale", "kept"), [(1.1, True), (1.5, False)])
def test_guesses_spare_trusted_proposals_unless_another_kind_of_box_was_drawn(
    project, truth, monkeypatch, scale, kept
):
    monkeypatch.setattr(doubt, "TOLERATED", 0.001)
    machine_finds(project, lambda index: {7: truth[index].scaled(0.8 if index else 1)})
    (track,) = project.tracks
    before = project.boxes(track)
    draw(project, 0, truth[0].scaled(scale), track)
    assert len(project.failed()) == (0 if kept else LENGTH - 1)
    assert (project.boxes(track)[40] == before[40]) is kept


@pytest.mark.parametrize("proposed", [False, True])
def test_a_size_that_no_drawn_face_vouches_for_is_not_ground_truth(tmp_path, monkeypatch, proposed):
    frames, truth = scene(walk((160, 120, 60), (160, 120, 95), LENGTH))
    write_video(tmp_path / "nearer.mp4", frames)
    monkeypatch.setattr(following, "open_engine", lambda name, progress: engine("haar"))
    monkeypatch.setattr(lock, "_face_within", lambda *where: None)
    with Project.open(tmp_path / "nearer.mp4", folder=tmp_path / "project") as project:
        if proposed:
            machine_finds(project, lambda index: {7: truth[index].scaled(0.7)})
        track = draw(project, 0, truth[0], *project.tracks)
        assert project.boxes(track)[3].iou(truth[3]) > 0.8
        assert not project.frame(3).failed
        assert project.frame(LENGTH - 1).failed is not proposed


@pytest.mark.parametrize("proposed", [False, True])
def test_no_passing_result_takes_a_face_from_the_ground_truth(
    project, truth, monkeypatch, proposed
):
    if proposed:
        machine_finds(project, lambda index: {7: truth[index]})
    track = project.tracks[0] if proposed else draw(project, 0, truth[0])
    cues, sizes = follower.cues, []

    def unsure_of_a_part(evidence, estimate):
        unfinished = len(evidence.frames) < LENGTH or not evidence.best["score"].all()
        return cues(evidence, estimate) | {"stranger": 9.0 * unfinished * (evidence.frames > 20)}

    project.close()
    with Project.open(project.media.path, folder=project.folder) as again:
        monkeypatch.setattr(follower, "cues", unsure_of_a_part)
        again.listeners.append(lambda change: sizes.append(len(again.truth())))
        draw(again, 5, whole_head(truth[5]), track)
        assert again.boxes(track)[45].iou(whole_head(truth[45])) > 0.6
    assert set(sizes) == {LENGTH}


def test_the_first_result_replaces_the_boxes_that_a_correction_shows_to_be_wrong(project, truth):
    machine_finds(project, lambda index: {7: LEFT})
    (track,), first = project.tracks, []
    project.set_box(0, truth[0], track)
    project.listeners.append(lambda change: first or first.append(project.truth()))
    project.follow(track)
    assert min(first[0][index][0].bounds.iou(truth[index]) for index in range(31)) > 0.8
