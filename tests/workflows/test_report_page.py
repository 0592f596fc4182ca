import csv
from xml.etree import ElementTree

import numpy as np

from facetruth.workflows.charts import TRUTH_STYLE, Chart, Curve, chart_svg, result_style
from facetruth.workflows.report import Gallery, Picture, Table, table_text, write_report

NASTY = '=1+1<script>"\x00'


def test_report_is_self_contained_and_keeps_text_as_text(tmp_path):
    parts = [
        NASTY,
        Table("../Totals", ["name", "f"], [[NASTY, 0.25], ["b", -1.5]]),
        Table("Totals", ["frame"], [[987654]], on_page=False),
        Chart("Success", "x", "y", [Curve(NASTY, [0, 1], [1, 0])]),
        Gallery("Failures", [Picture(np.zeros((8, 8, 3), np.uint8), NASTY)]),
    ]
    page = write_report(tmp_path, NASTY, parts).read_text()
    assert "<script>" not in page and "987654" not in page
    assert page.count("src=") == page.count('src="data:image/jpeg') == 1
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"report.html", "totals.csv", "totals-2.csv", "success.svg"}
    rows = list(csv.reader((tmp_path / "totals.csv").read_text().splitlines()))
    assert rows[1:] == [["'" + NASTY, "0.25"], ["b", "-1.5"]]
    assert ElementTree.parse(tmp_path / "success.svg").getroot().tag.endswith("svg")


def test_curve_has_a_gap_at_nan_and_an_empty_chart_is_valid():
    svg = chart_svg(Chart("t", "x", "y", [Curve("a", [0, 1, 2, 3, 4], [0, 1, np.nan, 1, 0])]))
    assert 'd="M0.0 251.0L111.0 1.0M333.0 1.0L444.0 251.0"' in svg
    assert len(ElementTree.fromstring(chart_svg(Chart("t", "x", "y", []))))


def test_styles_differ_without_colour():
    dashes = [TRUTH_STYLE.dashes, *(result_style(number).dashes for number in range(6))]
    assert len(set(dashes)) == 7


def test_terminal_table_aligns_numbers():
    table = Table("", ["name", "f"], [["a", 0.5], ["longer", None]])
    assert table_text(table) == "name         f\na       0.5000\nlonger       -"
