"""A batch goes on in a new process if nothing has changed, and a display that kills its process costs only itself."""

import dataclasses
import importlib
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from classes import KnownSpread

import gestaltzoo as gz
from gestaltzoo.inference.montecarlo import available_cores
from gestaltzoo.inference.running import pool
from gestaltzoo.inference.running.fingerprints import fingerprint

SCRIPT = """
import dataclasses, functools, warnings
import numba
import numpy as np
from scipy import stats
import gestaltzoo as gz
import helper

WEIGHTS, KINDS = np.array([1.0, 1.0]), {"a", "b", "c"}

@functools.cache
def penalty(n):
    return 0.25 * n + len(KINDS)

@numba.njit
def unused(x):
    return x + 7

@dataclasses.dataclass(frozen=True)
class Own(gz.ObjectClass):
    sd: float = 1.5
    prior = logp = random = None

    @property
    def kernel(self):
        return unused

    def log_marginal(self, points):
        from lazy import SHIFT
        spread = np.square((points - points.mean(axis=0)) * WEIGHTS / self.sd).sum()
        return -spread - penalty(len(points)) - helper.extra() - SHIFT

warnings.simplefilter("ignore")
displays = {"a": gz.blobs(2, 2, 5, random_seed=0)[0], "bad": np.full((2, 2), np.nan)}  # a failure keeps the journal
found = gz.group(displays, Own(), stats.gamma(2, scale=0.5), cores=1, out="out.csv")
print(open("out.csv.journal").read().count("labels"))
"""
FILES = {
    "script": SCRIPT,
    "helper": "import deeper\ndef extra(): return deeper.EXTRA",
    "deeper": "EXTRA = 0.125",
    "lazy": "SHIFT = 0.375",
}
CHANGES = {
    "a method": ("-spread", "-2 * spread"),
    "a default": ("1.5", "2.5"),
    "a global array": ("1.0, 1.0", "1.0, 2.0"),
    "a function": ("0.25", "0.75"),
    "a compiled function": ("x + 7", "x + 8"),
    "a helper's helper": ("0.125", "0.625"),
    "a module imported late": ("0.375", "0.875"),
    "alpha's scale": ("scale=0.5", "scale=0.6"),
    "alpha's family": ("stats.gamma", "stats.lognorm"),
}


def test_a_script_resumes_until_something_that_it_runs_changes(tmp_path):
    def times_worked_out(old="", new=""):
        for name, text in FILES.items():
            (tmp_path / f"{name}.py").write_text(text.replace(old, new))
        done = subprocess.run([sys.executable, "-B", "script.py"], cwd=tmp_path, capture_output=True, text=True)
        return done.stdout.strip() or done.stderr

    assert [times_worked_out(), times_worked_out(), times_worked_out("WEIGHTS, K", "# a remark\nWEIGHTS, K")] == [
        "1"
    ] * 3
    for count, (name, change) in enumerate(CHANGES.items(), start=2):
        assert times_worked_out(*change) == str(count), name


def test_fingerprints_of_priors():
    import pymc as pm
    from scipy import stats

    makers = [
        lambda: stats.gamma(2),
        lambda: stats.gamma(3),
        lambda: stats.rv_histogram(([1, 2], [0, 1, 2]))(),
        lambda: stats.rv_histogram(([2, 1], [0, 1, 2]))(),
        lambda: pm.Gamma.dist(2, 4),
        lambda: pm.Gamma.dist(2, 5),
        lambda: pm.LogNormal.dist(2, 4),
    ]
    first = [fingerprint(make()) for make in makers]
    stats.gamma(2).rvs()
    assert [fingerprint(make()) for make in makers] == first
    assert len(set(first)) == len(makers)
    assert not any(each.has_own_code for each in [*first, fingerprint(gz.AnyOf(gz.Contour(), gz.Clutter()))])
    assert fingerprint(sys.__stdin__.buffer) != fingerprint(sys.__stdin__.buffer)


def deadly():
    @dataclasses.dataclass(frozen=True)
    class Deadly(gz.ObjectClass):
        prior = logp = random = None

        def log_marginal(self, points):
            if len(points) == 5:
                os.kill(os.getpid(), signal.SIGKILL)
            return -np.square(points - points.mean(axis=0)).sum()

    return Deadly()


def assert_only_the_killers_fail(killers, **where):
    displays = {str(i): gz.blobs(1, 5 if i in killers else 4, 5, random_seed=i)[0] for i in range(60)}
    with pytest.warns(UserWarning, match="worker was lost"):
        found = gz.evidence(displays, deadly(), **where)
    assert np.flatnonzero(found["error"]).tolist() == killers
    healthy = {name: dots for name, dots in displays.items() if len(dots) == 4}
    assert found["log_evidence"].dropna("display").equals(gz.evidence(healthy, deadly(), cores=1)["log_evidence"])


@pytest.mark.xdist_group("processes")
def test_a_display_that_kills_a_local_worker_costs_only_itself():
    assert_only_the_killers_fail([0, 40], cores=2)


@pytest.mark.xdist_group("processes")
def test_a_display_that_kills_a_dask_worker_costs_only_itself():
    from distributed import Client, LocalCluster

    quiet = {"dashboard_address": None, "worker_dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, host="127.0.0.1", **quiet) as cluster,
        Client(cluster) as client,
    ):
        assert_only_the_killers_fail([40], client=client)


@pytest.mark.xdist_group("processes")
def test_workers_never_run_another_version_of_a_class(monkeypatch):
    displays = {str(i): gz.blobs(1, 4, 5, random_seed=i)[0] for i in range(4)}
    before = gz.evidence(displays, KnownSpread(), cores=2)["log_evidence"]
    monkeypatch.setattr(KnownSpread, "log_marginal", lambda self, points: -1.0)
    monkeypatch.setattr(pool, "MOST_FAILURES", 1)
    assert (before != -1).all()
    assert (gz.evidence(displays, KnownSpread(), cores=2)["log_evidence"] == -1).all()


@pytest.mark.xdist_group("processes")
def test_a_dask_worker_that_loaded_an_older_class_is_refused(tmp_path, monkeypatch):
    from distributed import Client

    text = "import gestaltzoo as gz\nclass Own(gz.ObjectClass):\n    prior = logp = random = None\n"
    (tmp_path / "edited.py").write_text(text + "    def log_marginal(self, points): return -1.0")
    monkeypatch.syspath_prepend(tmp_path)
    module, displays = importlib.import_module("edited"), {"a": gz.example()}
    with Client(n_workers=1, host="127.0.0.1", dashboard_address=None, worker_dashboard_address=None) as client:
        assert gz.evidence(displays, module.Own(), client=client)["log_evidence"] == -1
        (tmp_path / "edited.py").write_text(text + "    def log_marginal(self, points): return -22.0")
        importlib.reload(module)
        with pytest.raises(gz.InputError, match="another version of the module edited"):
            gz.evidence(displays, module.Own(), client=client)


def test_cores_are_counted_within_a_quota(monkeypatch):
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda cores: 1)
    assert (available_cores(None), available_cores(3)) == (1, 3)
