import pytest

from facetruth.datasets.conditions import STANDARD, UNKNOWN, Conditions, condition_table, from_name


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("single_s_n_simple1.mp4", Conditions()),
        ("Single_C_V_Scale12.AVI", Conditions("single", "skin-coloured", "varying", "scale")),
        ("single_s_n_out-of-plane_2.mp4", Conditions(movement="rotation")),
        ("multiple_s_b_nodding.mp4", Conditions("multiple", "simple", "backlit", "nodding")),
        ("david.webm", None),
        ("single_x_n_simple1.mp4", None),
    ],
)
def test_conditions_come_from_the_name(name, expected):
    assert from_name(name) == expected


def test_there_are_fourteen_conditions_and_each_has_a_name():
    assert len({conditions.title for conditions in STANDARD}) == 14
    assert all(from_name(conditions.code) == conditions for conditions in STANDARD)


def test_table_averages_clips_and_keeps_empty_conditions():
    clips = [("a", Conditions(), {"kcf": 0.2}), ("b", Conditions(), {"kcf": 0.6, "csrt": 1.0})]
    rows = condition_table([*clips, ("c", None, {"kcf": 0.1})])
    assert rows[0].f == pytest.approx({"kcf": 0.4, "csrt": 1.0})
    assert [len(row.clips) for row in rows] == [2, *[0] * 13, 1]
    assert rows[-1].condition == UNKNOWN
