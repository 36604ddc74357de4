"""How well the curve classes group: `python benchmarks/curve_accuracy.py [folder of the 2D Shape Structure data]`.

The folder holds `displays.csv` (display, x, y) and `responses.csv.gz` (display, labels: one integer for each edge).
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from sklearn.metrics import adjusted_rand_score

import gestaltzoo as gz
from gestaltzoo.displays.plane import arc_lengths, as_complex, as_pairs, footpoints
from gestaltzoo.displays.stimuli.specimens import CONTOURS, PART_COUNTS, in_clutter

RUNS = 50
QUIET = {"progressbar": False}


def placed(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same points at a random scale, angle and place."""
    return as_pairs((as_complex(points) + rng.normal(0, 20)) * np.exp(complex(rng.uniform(-5, 5), rng.uniform(0, 7))))


def contours(rng: np.random.Generator) -> None:
    print("Share of displays with the right contours, but for a dot or two at a corner or crossing")
    for name in CONTOURS:
        right = []
        for _ in range(RUNS):
            dots, truth = gz.dotted(name, random_seed=rng)
            labels = gz.group(placed(dots, rng), gz.Contour(), **QUIET).labels
            strays = len(dots) - pd.crosstab(truth, labels).max(axis=1).sum()
            right.append(labels.max() == truth.max() and strays <= {"corner": 1, "cross": 2}.get(name, 0))
        print(f"  {name}: {np.mean(right):.2f}")


def clutter(rng: np.random.Generator) -> None:
    print("F1 of the dots that are called contour, for 15 among 30 of clutter: without and with Elliptical")
    readings = {
        "nearest neighbours 2 apart": (22, 0),
        "none closer than 2": (19, 2),
        "one dot to a square of 2": (11, 0),
    }
    for reading, (side, apart) in readings.items():
        scores = []
        for _ in range(RUNS):
            dots, truth = in_clutter(side=side, apart=apart, random_seed=rng)
            for others in [], [gz.Elliptical()]:
                found = gz.group(placed(dots, rng), gz.AnyOf(gz.Contour(), gz.Clutter(), *others), **QUIET)
                called = found.class_probabilities.values[found.labels, 0] > 0.5
                scores.append(2 * (called & (truth == 0)).sum() / (15 + called.sum()))
        print(f"  {reading}: {np.mean(scores[::2]):.2f}, {np.mean(scores[1::2]):.2f}")


def shapes(rng: np.random.Generator) -> None:
    print("Share of 20 shapes with the right number of parts, with noise of 0, 0.025 and 0.05 on a shape 7 long")
    for name, count in PART_COUNTS.items():
        counts = [
            [gz.parts(placed(gz.silhouette(name, noise, rng).points, rng)).labels.max() + 1 for _ in range(20)]
            for noise in (0, 0.025, 0.05)
        ]
        print(f"  {name}: {np.equal(counts, count).mean(axis=1)}")


def people(folder: Path) -> None:
    responses, agreements = pd.read_csv(folder / "responses.csv.gz"), []
    for name, rows in pd.read_csv(folder / "displays.csv").groupby("display"):
        shape = gz.outline(points := rows[["x", "y"]].to_numpy())
        places = shapely.line_locate_point(shapely.LinearRing(points), shapely.points(shape.points))
        edges = np.searchsorted(arc_lengths(as_complex(points)), places, "right") - 1
        theirs = [np.array(each.split())[edges] for each in responses.labels[responses.display == name]]
        ours = gz.group(shape, gz.Part(), **QUIET).consensus, gz.parts(shape, gz.Part.published()).labels
        agreements.append([np.mean([adjusted_rand_score(each, labels) for each in theirs]) for labels in ours])
    (own, published), se = np.mean(agreements, axis=0), np.std(agreements, axis=0)[0] / np.sqrt(len(agreements))
    print(f"Agreement with people on {len(agreements)} shapes: Part {own:.3f} ± {se:.3f}, published {published:.3f}")


def completion(folder: Path, rng: np.random.Generator) -> None:
    completions = []
    for _, rows in pd.read_csv(folder / "displays.csv").groupby("display"):
        shape = gz.outline(rows[["x", "y"]].to_numpy())
        start = int(rng.integers(108))
        (found,) = gz.complete(gz.outline(shape, occluded=(start, start + 12))).stretches
        hidden, size = as_complex(shape.points[start : start + 12]), as_complex(shape.points).std()
        (feet, shares), (local, _) = (footpoints(as_complex(each), hidden) for each in (found.contour, found.bridge))
        sd = np.interp(shares, np.linspace(0, 1, len(found.sd)), found.sd)
        completions.append([abs(feet - hidden) / size, abs(local - hidden) / size, abs(feet - hidden) < 2 * sd])
    error, local, covered = np.mean(completions, axis=(0, 2))
    print(f"With a tenth hidden: mean error {error:.3f} RMS radii, {local:.3f} by inducers; {covered:.0%} within 2 sd")


if __name__ == "__main__":
    for check in contours, clutter, shapes:
        check(np.random.default_rng(2014))
    if len(sys.argv) > 1:
        people(Path(sys.argv[1]))
        completion(Path(sys.argv[1]), np.random.default_rng(2014))
