"""How many verdicts a station with no settings gives on real belts: `python -m benchmarks.videos DATA`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import print_table

VIDEOS = ("conveyor_belt.mp4", "bolt-multi-size-detection.gif")


def verdicts(video):
    edge = [sys.executable, "-m", "edge"]
    with tempfile.TemporaryDirectory() as scratch:
        endpoint = f"ipc://{scratch}/verdicts"
        with subprocess.Popen([*edge, "watch", endpoint, "--json"], stdout=subprocess.PIPE) as watcher:
            try:
                run = [*edge, "run", "--recipe", "softwood", "--source", video, "--publish", endpoint]
                subprocess.run(run, check=True, stdout=subprocess.DEVNULL, cwd=scratch)
                return len(watcher.communicate(timeout=30)[0].splitlines())
            finally:
                watcher.kill()


if __name__ == "__main__":
    videos = [Path(sys.argv[1], "conveyor-video", name).resolve() for name in VIDEOS]
    print_table(["video", "verdicts"], [[video.name, verdicts(video)] for video in videos])
