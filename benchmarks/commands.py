"""Time the commands from start to finish: `python benchmarks/commands.py [COMMAND ...]`, on all cores.

Each is run on a small input with empty compile caches, then on it again, and then on a large one.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import shown

import gestaltzoo as gz

# The arguments, with {} for what differs; and the small input and the large one.
COMMANDS = [
    ("count {}.csv --method bic", "30", "30000"),
    ("group {}.csv --method bhc", "30", "30000"),
    ("count {}.csv", "18", "300"),
    ("group {}.csv --out saved.nc --report page.html", "18", "300"),
    ("group {}.csv --objects any", "12", "150"),
    ("validate {}.csv", "18", "150"),
    ("compare {}.csv", "18", "150"),
    ("orient {}.csv", "30", "300"),
    ("perceive {}.csv", "12", "60"),
    ("parts shape.csv --points {}", "120", "480"),
    ("complete shape.csv --occluded 0 9 --points {}", "120", "480"),
    ("simulate two-clusters --observer circular:bic --trials {}", "20", "6000"),
    ("fit displays{0}.csv responses{0}.csv --observers circular:bic,elliptical:bic", "20", "600"),
]


def write_inputs(folder: Path) -> None:
    for n in (12, 18, 30, 60, 150, 300, 30_000):
        np.savetxt(folder / f"{n}.csv", gz.blobs(3, n // 3, 6, aspect=2, random_seed=n + 1)[0], "%.4f", ",")
    np.savetxt(folder / "shape.csv", gz.silhouette("animal", 0.01, 0).points, "%.4f", ",")
    for n in (20, 600):
        made = gz.simulate("two-clusters", n, "circular:bic", lapse=0.1, random_seed=n)
        made.to_frame().to_csv(folder / f"displays{n}.csv", index=False)
        made.responses.assign(participant=np.arange(n) % 4).to_csv(folder / f"responses{n}.csv", index=False)


def seconds(command: str, folder: Path, caches: Path) -> float:
    places = {"NUMBA_CACHE_DIR": str(caches / "numba"), "PYTENSOR_FLAGS": f"base_compiledir={caches / 'pytensor'}"}
    arguments, start = [sys.executable, "-m", "gestaltzoo", *command.split(), "--seed", "0"], time.perf_counter()
    subprocess.run(arguments, cwd=folder, env=os.environ | places, check=True, capture_output=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        write_inputs(folder := Path(name))
        for i, (command, small, large) in enumerate(COMMANDS):
            if not sys.argv[1:] or command.split()[0] in sys.argv[1:]:
                # A large input may take another route, which its first run compiles.
                runs = (small, small, large, large)
                cold, warm, _, long = (shown(seconds(command.format(size), folder, folder / str(i))) for size in runs)
                print(f"{command.format('N')}: N = {small} cold {cold}, warm {warm}; N = {large} {long}", flush=True)
