"""Kill a process that is editing, and check that no finished edit and no file suffered."""

import re
import subprocess
import sys
import time

from facetruth import Project
from tests.support.random_edits import assert_outputs_agree

WRITER = """
import itertools, sys, threading
from facetruth import Box, Project
project = Project.open(sys.argv[1])
if sys.argv[3] == "propose":
    threading.Thread(target=lambda: project.propose(engine="haar", again=True)).start()
for n in itertools.count(int(sys.argv[2])):
    project.set_box(n % len(project), Box(n, 1, 20, 30), 1000)
    print(n, flush=True)
    if n % 5 == 0:
        project.save()
"""


def kill_while_editing(clip, first, delay, proposing=False):
    """Gives the number to start the next round from."""
    command = [sys.executable, "-c", WRITER, clip, str(first), "propose" if proposing else "edit"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
        lines = [writer.stdout.readline()]
        time.sleep(delay)
        writer.kill()
        lines += writer.stdout.readlines()
    finished = [int(line) for line in lines if line.endswith("\n")]
    truth = clip.with_name(f"{clip.name}.facetruth") / "ground_truth.txt"
    if truth.exists():
        assert re.fullmatch(r"(\d+: -?\d+, -?\d+, \d+, \d+\n)*", truth.read_text())
    with Project.open(clip) as project:
        boxes = project.boxes(1000)
        for n in finished[-len(project) + 2 :]:
            assert boxes[n % len(project)].x == n
        project.save()
        assert_outputs_agree(project)
        assert not project.outputs.edited()
        assert not list(project.folder.glob(".partial*"))
    return finished[-1] + 10
