"""Kill a process at random moments of editing and proposing, checking the project after each.

python -m benchmarks.kills [ROUNDS]
"""

import random
import sys
import tempfile
from pathlib import Path

from facetruth.media import write_video
from facetruth.workflows.demo_clips import DemoClip
from tests.support.kills import kill_while_editing

rounds = int(sys.argv[1]) if sys.argv[1:] else 200
rng, first = random.Random(0), 0
with tempfile.TemporaryDirectory() as folder:
    clip, frames = Path(folder, "clip.mp4"), DemoClip()
    write_video(clip, (frames[index][::2, ::2] for index in range(60)))
    for number in range(rounds):
        proposing = number % 2 == 1
        first = kill_while_editing(
            clip, first, rng.uniform(0, 1.0 if proposing else 0.1), proposing
        )
print(f"{rounds} kills among {first - 10 * rounds:,} edits: none lost, and no partial file")
