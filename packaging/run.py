"""Set everything up and open the demo. With arguments, run `facetruth` on them instead."""

import sys

from bootstrap import hand_over, prepare

prepare()
hand_over("-m", "facetruth", *(sys.argv[1:] or ["demo"]))
