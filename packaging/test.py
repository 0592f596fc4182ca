"""Set everything up and run the tests. Arguments go to pytest."""

import os
import sys

from bootstrap import ROOT, hand_over, prepare

prepare("test", ("ffmpeg",))
os.chdir(ROOT)
hand_over("-m", "pytest", "-q", "--numprocesses=auto", "--maxprocesses=4", *sys.argv[1:])
