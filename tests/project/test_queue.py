from hypothesis import given
from hypothesis import strategies as st

from facetruth import Project
from facetruth.labels import GUESS_DOUBT, Face, machine_mark
from facetruth.project.choosing import next_in_order
from facetruth.project.frames import Frame
from facetruth.project.queue import review_queue
from facetruth.project.summary import Summary
from tests.support.projects import LEFT, machine_finds, numbered_clip


def queue_of(doubts, is_sequence=True):
    """None stands for a frame on which no face was found."""

    def frame(index, doubt):
        if doubt is None:
            return Frame(index, failed=True, doubt=0.9, reason="no face found")
        faces = (Face(1, machine_mark(LEFT, doubt)),)
        return Frame(index, faces, failed=doubt >= GUESS_DOUBT, doubt=doubt, reason=f"at {index}")

    return review_queue(Summary.of([frame(*item) for item in enumerate(doubts)]), is_sequence)


def test_stretches_come_worst_first_with_their_worst_frame_and_its_reason():
    calm = [0.05] * 10
    queue = queue_of([*calm, 0.55, 0.6, 0.55, *calm, *[None] * 9, *calm, 0.3, 0.3, *calm])
    assert [(s.index, s.frames, s.reason) for s in queue] == [
        (27, range(23, 32), "no face found"),
        (11, range(10, 13), "at 11"),
        (43, range(42, 44), "at 43"),
    ]


def test_a_short_lull_does_not_end_a_stretch_but_a_corrected_frame_does():
    assert [s.frames for s in queue_of([0.6, 0.6, 0.1, 0.1, 0.6])] == [range(5)]
    assert [s.frames for s in queue_of([0.6, 0.6, 0.0, 0.6, 0.6])] == [range(2), range(3, 5)]


def test_slivers_join_the_worse_stretch_beside_them_and_slight_ones_alone_are_left_out():
    calm = [0.05] * 10
    queue = queue_of([0.9, 0.55, 0.55, 0.45, 0.35, 0.25, *calm, 0.25, *calm, 0.6])
    assert [s.frames for s in queue] == [range(6), range(27, 28)]


def test_stills_are_listed_one_by_one():
    assert [s.index for s in queue_of([0.1, 0.0, 0.7, 0.6], is_sequence=False)] == [2, 3, 0]


@given(st.lists(st.sampled_from([None, 0.0, 0.1, 0.3, 0.5, 0.8]), min_size=1, max_size=40))
def test_every_failed_frame_is_listed_once(doubts):
    queue = queue_of(doubts)
    listed = [index for stretch in queue for index in stretch.frames]
    failed = {index for index, doubt in enumerate(doubts) if doubt is None or doubt >= GUESS_DOUBT}
    assert len(listed) == len(set(listed))
    assert failed <= set(listed)
    assert all(stretch.index in stretch.frames for stretch in queue)
    assert [s.doubt for s in queue] == sorted((s.doubt for s in queue), reverse=True)


def test_a_stale_summary_is_checked_but_not_frame_by_frame_for_ever(tmp_path):
    with Project.open(numbered_clip(tmp_path, 150)) as project:
        machine_finds(project, lambda index: {1: (LEFT, 0.9)})
        stale = project.overview.summary()
        project.accept(range(20))
        assert next_in_order(project, stale, 0, 1) == 20
        project.accept(range(140))
        assert next_in_order(project, stale, 0, 1) == 101
        assert next_in_order(project, project.overview.summary(), 0, 1) == 140
