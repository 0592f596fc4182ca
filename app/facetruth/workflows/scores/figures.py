"""What the totals are called, and what they mean."""

from collections.abc import Mapping, Sequence

from facetruth.workflows.report import Cell, Table

_TITLES = {
    "success_auc": "success AUC",
    "precision_20px": "within 20 px",
    **{key: key.upper() for key in ("mota", "motp", "idf1", "hota", "auc")},
}
_REPEATS = "As in OTB, a lost frame repeats the last box."
MEANINGS = {
    "precision": "The share of the result's box that lies on the true one.",
    "recall": "The share of the true box that the result covers.",
    "f": "The harmonic mean of precision and recall, averaged over the frames.",
    "success_auc": f"The area under OTB's success curve; 0.952 is perfect. {_REPEATS}",
    "precision_20px": f"The share of frames whose centre is within 20 px of the truth. {_REPEATS}",
    "lost": "True faces for which the result has no box. They score 0 in f.",
    "false_alarms": "Boxes that belong to no face.",
    "mota": "1 less the misses, false alarms and id switches per true face.",
    "motp": "The mean IoU of the matched boxes.",
    "id_switches": "How often a face is matched to another id than before.",
    "idf1": "The F1 of the boxes when each face keeps one id for the whole clip.",
    "hota": "The geometric mean of how well faces are found and how well their ids hold.",
    "true_positive_rate": "The share of true faces that a detection overlaps by more than half.",
    "continuous_rate": "The matched detections' summed IoU, over the number of true faces.",
    "false_positives": "Detections that are no hit.",
    "median": "Of the faces' mean point distance, over the distance between the outer eye corners.",
    "auc": "The area under the error curve up to the threshold, over that threshold.",
    "failure_rate": "The share of faces whose error is over the threshold.",
}


def _title(key: str) -> str:
    return _TITLES.get(key, key.replace("_", " "))


def summary_table(title: str, rows: Sequence[Mapping[str, Cell]]) -> Table:
    keys = list(dict.fromkeys(key for row in rows for key in row))
    return Table(title, list(map(_title, keys)), [list(map(row.get, keys)) for row in rows])


def glossary(table: Table) -> Table:
    """The meanings of a summary table's columns."""
    meanings = {_title(key): meaning for key, meaning in MEANINGS.items()}
    rows = [(title, meanings[title]) for title in table.header if title in meanings]
    return Table("What the totals mean", ("figure", "meaning"), rows)
