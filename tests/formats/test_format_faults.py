"""Files as people save them are read alike; bad ones are refused with the line and the cause."""

import re
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetruth import FacetruthError
from facetruth.errors import InputError
from facetruth.formats import (
    FORMATS,
    AmbiguousFormat,
    ChooseLabels,
    mot,
    read_labels,
    text,
    write_labels,
)
from tests.support.label_samples import FakeMedia, boxes, full_face, label_set, read_text, saved


@pytest.mark.parametrize(
    "content",
    [
        "11.5,21,30,40\n12,22,30,40\n",
        "\ufeff11.5\t21\t30\t40\r\n12 22  30 40\r\n\r\n\x1a",
        "11.5, 21, 30, 40\r12,22,30,40",
        "11,5;21;30;40;;\n12;22;30;40;;\n;;;;;\n",
        '"11,5","21","30","40"\n"12","22","30","40"',
        "Tracker output, run 3\n\nX,Y,W,H\n1.15e1,21,30,40\n# second\n+12,22.0,30,40",
        "[11.5, 21, 30, 40]\r\r\n(12, 22, 30, 40)\r\r\n",
    ],
)
def test_spellings_of_one_table(tmp_path, content):
    labels = read_text(tmp_path, "a.txt", content)
    assert boxes(labels) == {0: [(10.5, 20, 30, 40)], 1: [(11, 21, 30, 40)]}


@pytest.mark.parametrize(
    "lost", ["Tracking failure detected", "NaN,NaN,NaN,NaN", "0,0,0,0", "lost"]
)
def test_a_lost_frame_keeps_its_place_even_on_the_first_line(tmp_path, lost):
    labels = read_text(tmp_path, "a.txt", f"{lost}\n2,2,9,9\n{lost}\n3,3,9,9\n{lost}", None, 10)
    assert boxes(labels) == {9: [], 10: [(1, 1, 9, 9)], 11: [], 12: [(2, 2, 9, 9)], 13: []}
    assert labels.frame_count == 5


def test_a_blank_line_is_spacing_when_the_others_fill_the_clip(tmp_path):
    labels = read_text(tmp_path, "a.txt", "1,1,9,9\n\n2,2,9,9", media=FakeMedia(count=2))
    assert boxes(labels) == {0: [(0, 0, 9, 9)], 1: [(1, 1, 9, 9)]}


@given(st.text("ab\r\n", max_size=30), st.integers(0, 8))
def test_lines_are_the_same_wherever_a_block_ends(content, block):
    with patch.object(text, "_BLOCK", block):
        assert text.raw_lines(content) == re.split("\r\r\n|\r\n|\r|\n", content)


def test_decimal_commas_never_become_columns(tmp_path):
    path = saved(tmp_path, "a.txt", "1 3 11,5 21,5 30 40\n")
    assert boxes(read_labels(path)) == {0: [(10.5, 20.5, 30, 40)]}
    assert mot.read_rows(path).tolist() == [[1, 3, 11.5, 21.5, 30, 40, -1, -1, -1]]


@pytest.mark.parametrize(
    "line", ["1\xa0191,5;21;30;40", "1.191,5;21;30;40", '"1,191.5",21,30,40', "1,191.5\t21\t30\t40"]
)
def test_grouped_thousands(tmp_path, line):
    assert boxes(read_text(tmp_path, "a.txt", line)) == {0: [(1190.5, 20, 30, 40)]}


def test_ground_truth_that_went_through_a_spreadsheet(tmp_path):
    for line in ('"17: 1"," 2"," 9"," 9"', '"17:","1","2","9","9"', "17:;1;2;9;9", "17,1,2,9,9"):
        assert boxes(read_text(tmp_path, "a.csv", line)) == {16: [(1, 2, 9, 9)]}


BOMB = '<!DOCTYPE a [<!ENTITY x "xx"><!ENTITY y "&x;&x;">]><annotation>&y;</annotation>'
ENDLESS = (
    "<annotations><meta><task><stop_frame>9999998</stop_frame></task></meta>"
    '<track><box frame="0" xtl="1" ytl="1" xbr="2" ybr="2"/></track></annotations>'
)


@pytest.mark.parametrize(
    ("format", "content", "message"),
    [
        (None, "1,1,9,9\n\n2,2,9,9", "line 2: is blank"),
        (None, "l,1,9,9\n2,2,9,9", "line 1: 'l' is not a number"),
        (None, "1,1,9,9\n1,1,9,9\n2,,9,9", "line 3: a value is missing"),
        (None, "1,1,9,9\n2,inf,9,9", "line 2: inf cannot be"),
        ("otb", "x1,y1,x2,y2\n1,1,9,9", "line 1: the columns are headed"),
        (None, "0: 1, 1, 9, 9", "frames count from 1"),
        (None, "1: 1, 1, -9, 9", "line 1: a box has a negative size"),
        (None, "99999999999: 1, 1, 9, 9", "line 1: the frame number must be"),
        (None, "1,1,5,5,9,9\n1,1,5,5,9,9", "line 2: id 1 stands twice"),
        (None, "a\n2\n1 1 9 9 1\nb\n0", "line 2: says 2 faces"),
        (None, "a\n1\n1 1 9 9 1\n1 1 9 9 1\nb\n0", "line 4: is one face more"),
        (None, "a\n2\n9 9 0 5 5 1\n9 9 0 5 1", "line 4: does not match"),
        (None, "a\n999999999\n1 1 9 9 1", "line 2: the number of faces must be"),
        (None, "a\n0\na\n0", "line 3: the image 'a' is listed a second time"),
        (None, "version: 1\nn_points: 3\n{\n1 1\n}", "line 2: says 3 points"),
        (None, "frame,x,y,w,h\n1,2,three,4,5", "line 2: y is 'three'"),
        (None, "0 .5 .5 .1 .1", "the images or the video are needed"),
        (None, "1,1,9,9".encode("utf-16"), "not UTF-8"),
        (None, '"1,191",1,9,9', "line 1: 1,191 may be 1.191 or 1191"),
        (None, "a\n1\n40 30 1.5 80 90", "lack their last column"),
        (None, "1\t1\t\t5\t9\t9\t1\t1\t1", "line 1: a value is missing"),
        (None, "", "is empty"),
        (None, "Dear reader", "no format"),
        ("mot", "Dear reader", "holds no labels"),
        pytest.param(None, "1," * 60_000, "line 1: is longer than", id="long line"),
        (None, BOMB, "entities"),
        pytest.param(None, "<a>" * 100_000, "nested more than 100", id="deep XML"),
        pytest.param("coco", "[" * 100_000, "nested too deeply", id="deep JSON"),
        (None, ENDLESS, "which is the limit"),
        (
            None,
            "<dataset>\n<image file='a'>\n<box top='x'/></image></dataset>",
            "line 3: <box> has no",
        ),
        (None, '{"images": [],\n "annotations": [}', "line 2: is not valid JSON"),
        (None, '{"images": [{"id": 1}], "annotations": []}', 'image 1 has no "file_name"'),
    ],
)
def test_refusals_name_the_cause(tmp_path, format, content, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, "a.txt", content, format)


def test_only_a_result_may_have_shapes_that_are_not_finite(tmp_path):
    path = saved(tmp_path, "a.pts", "n_points: 2\n{\nnan nan\n1 1\n}")
    assert read_labels(path, result=True).faces == {"a": []}
    with pytest.raises(InputError, match="nan cannot be"):
        read_labels(path)


def test_where_two_formats_fit_both_are_named(tmp_path):
    with pytest.raises(AmbiguousFormat, match="mot and csv"):
        read_text(tmp_path, "a.csv", "frame,id,x,y,w,h\n1,1,5,5,9,9")


def test_other_classes_are_the_users_to_pick(tmp_path):
    path = saved(tmp_path, "a.csv", "image,label,x,y,w,h\na,head,1,1,9,9\na,car,2,2,9,9")
    with pytest.raises(ChooseLabels) as asked:
        read_labels(path)
    assert asked.value.classes == {"head": 1, "car": 1}
    assert boxes(read_labels(path, classes=["head"])) == {"a": [(1, 1, 9, 9)]}
    with pytest.raises(InputError, match="has no label 'hed'; its labels are 'head'"):
        read_labels(path, classes=["hed"])


@cache
def good_file(name):
    with tempfile.TemporaryDirectory() as folder:
        frames = {index: [full_face(1, 30)] for index in (0, 1)}
        write_labels(label_set(frames), name, Path(folder, "out"), FakeMedia(count=2))
        return min(path for path in Path(folder).rglob("*") if path.is_file()).read_bytes()


SLIPS = [
    b"",
    b"\n",
    b'"',
    b",",
    b"-",
    b"nan",
    b"1e999",
    b"9" * 30,
    b"null",
    b"[]",
    b"{}",
    b"\xc2\xb2",
]


@pytest.mark.parametrize("entry", FORMATS.values(), ids=FORMATS)
@settings(max_examples=25)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4), st.sampled_from(SLIPS)), max_size=3))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(entry, slips):
    content = good_file(entry.name)
    for place, length, slip in slips:
        at = int(place * len(content))
        content = content[:at] + slip + content[at + length :]
    with tempfile.TemporaryDirectory() as folder:
        path = saved(Path(folder), f"000001{entry.ending}", content)
        for format in (None, entry.name):
            with suppress(FacetruthError):
                labels = read_labels(path, format, media=FakeMedia())
                assert all(f.bounds.area >= 0 for faces in labels.faces.values() for f in faces)
