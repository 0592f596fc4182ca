"""Score TRUTH/NAME/gt/gt.txt against RESULTS/NAME.txt with trackeval, and print JSON.

Run it with the Python of an environment that has trackeval: TRUTH RESULTS FRAMES BENCHMARK.
"""

import contextlib
import json
import sys
from pathlib import Path

import trackeval
from trackeval.metrics import CLEAR, HOTA, Identity


def main() -> None:
    truth, results = Path(sys.argv[1]), Path(sys.argv[2])
    names = sorted(path.stem for path in results.glob("*.txt"))
    quiet = ("PRINT_RESULTS", "TIME_PROGRESS", "OUTPUT_SUMMARY", "OUTPUT_DETAILED", "PLOT_CURVES")
    layout = {
        "GT_FOLDER": str(truth),
        "TRACKERS_FOLDER": str(results.parent),
        "TRACKERS_TO_EVAL": [results.name],
        "TRACKER_SUB_FOLDER": "",
        "SKIP_SPLIT_FOL": True,
        "SEQ_INFO": dict.fromkeys(names, int(sys.argv[3])),
        "BENCHMARK": sys.argv[4],
    }
    with contextlib.redirect_stdout(sys.stderr):
        evaluator = trackeval.Evaluator({**dict.fromkeys(quiet, False), "LOG_ON_ERROR": None})
        dataset = trackeval.datasets.MotChallenge2DBox(layout)
        found, _ = evaluator.evaluate([dataset], [HOTA(), CLEAR(), Identity()])
    totals = {}
    for name, classes in found["MotChallenge2DBox"][results.name].items():
        scores = classes["pedestrian"]
        totals[name] = {
            "mota": float(scores["CLEAR"]["MOTA"]),
            "motp": float(scores["CLEAR"]["MOTP"]),
            "id_switches": int(scores["CLEAR"]["IDSW"]),
            "idf1": float(scores["Identity"]["IDF1"]),
            "hota": float(scores["HOTA"]["HOTA"].mean()),
        }
    print(json.dumps(totals))


if __name__ == "__main__":
    main()
