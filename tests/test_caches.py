"""Nothing that was worked out for one model, or by one version of the code, is handed to another."""

import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pymc as pm
import pytensor
import pytest
from pytensor.compile.builders import OpFromGraph
from scipy import stats

import gestaltzoo as gz

ROOT = Path(__file__).parents[1]
QUICK = {"chains": 8, "draws": 20, "target_se": 9, "random_seed": 0}


def in_a_scan(slope, x):
    return pytensor.scan(lambda b: b * x, non_sequences=[slope], n_steps=2, return_updates=False)[0]


def in_an_inner_graph(slope, x):
    b = slope.type()
    return OpFromGraph([b], [b * x])(slope)


MEANS = {"product": lambda slope, x: slope * x, "scan": in_a_scan, "inner graph": in_an_inner_graph}


def regression(x, y, mean):
    with pm.Model() as model:
        pm.Normal("y", pm.Deterministic("mean", mean(pm.Normal("slope", 0, 3), x)), 0.5, observed=y)
    return model


@pytest.mark.parametrize("kind", MEANS)
def test_an_array_changed_in_place_gives_the_new_evidence(kind):
    rng = np.random.default_rng(0)
    x = np.arange(-10.0, 10) / 8  # its sum, which PyTensor hashes, is the same in any order
    y = rng.normal(2 * x, 0.5)
    for changed in (x, y, x):
        found = gz.smc(regression(x, y, MEANS[kind]), **QUICK)
        exact = stats.multivariate_normal(cov=9 * np.outer(x, x) + 0.25 * np.eye(len(x))).logpdf(y)
        assert found.log_evidence == pytest.approx(exact, abs=5 * found.se)
        posterior = found.idata["posterior"]
        assert np.allclose(posterior["mean"], posterior["slope"].to_numpy()[..., None] * x)
        rng.shuffle(changed)


@pytest.mark.parametrize("kind", MEANS)
def test_draws_that_are_asked_for_later_are_of_the_data_as_it_was(kind):
    x = np.arange(5.0) * len(kind)
    found = gz.smc(regression(x, 2 * x, MEANS[kind]), **QUICK)
    x[:] = 0
    with nullcontext() if kind == "product" else pytest.raises(gz.InputError, match="changed in place"):
        posterior = found.idata["posterior"]
        assert np.allclose(posterior["mean"][..., 1], len(kind) * posterior["slope"])


def test_a_class_changed_after_a_run_leaves_that_run_alone():
    class Spread(gz.ObjectClass):
        prior = logp = random = None

        def __init__(self):
            self.sd, self.weights = 1.0, np.ones(2)

        def log_marginal(self, points):
            return -np.square((points - points.mean(axis=0)) * self.weights / self.sd).sum()

    dots, objects = gz.blobs(2, 3, 3, random_seed=0)[0], Spread()
    found = gz.group(dots, objects)
    objects.sd = 9.0
    objects.weights *= 0.1
    assert np.array_equal(found.together, gz.group(dots, Spread()).together)


def test_kernels_follow_every_file_that_they_take_from(tmp_path):
    package = tmp_path / "gestaltzoo"
    shutil.copytree(ROOT / "gestaltzoo", package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "models", package / "models", ignore=shutil.ignore_patterns("__pycache__"))
    new = package / "novel"
    new.mkdir()
    files = {
        "__init__": "",
        "base": "BASE = 1",
        "constants": "from gestaltzoo.novel import base\nSTEP = base.BASE",
        "inner": "from gestaltzoo.models.jit import jit\nfrom gestaltzoo.novel.constants import STEP\n"
        "@jit()\ndef inner(x): return x + STEP",
        "outer": "from gestaltzoo.models.jit import jit\nfrom gestaltzoo.novel.inner import inner\n"
        "@jit('int64(int64)')\ndef outer(x): return 10 * inner(x)",
    }
    for name, text in files.items():
        (new / f"{name}.py").write_text(text)
    (tmp_path / "own.py").write_text(
        "import numba\nfrom gestaltzoo.novel.outer import outer\n"
        "@numba.njit(cache=True)\ndef own(): return 1\nprint(outer(own()))"
    )

    def run():
        env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        done = subprocess.run([sys.executable, "-B", "own.py"], cwd=tmp_path, env=env, capture_output=True, text=True)
        return done.stdout.strip() or done.stderr, "compiling" in done.stderr, len(list(new.rglob("*.nb?")))

    assert run() == ("20", True, 4)
    (package / "cli.py").write_text("")
    assert run() == ("20", False, 4)
    (new / "base.py").write_text("BASE = 2")
    assert run() == ("30", True, 4)
    (new / "inner.py").write_text("\n" + files["inner"].replace("+", "-"))
    assert run() == ("-10", True, 4)
    assert len(list((tmp_path / "__pycache__").glob("own.own-*.py3*[0-9].nbi"))) == 1
