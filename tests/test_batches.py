import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from classes import KnownSpread
from test_cli import run

import gestaltzoo as gz
from gestaltzoo.batches import running
from gestaltzoo.inference.running import pool

DISPLAYS = {f"d{i}": gz.blobs(1 + i % 2, 4 + i % 3, 5, random_seed=i)[0] for i in range(8)}
SAMPLED = {"method": "smc", "particles": 8, "draws": 5, "target_se": 9, "random_seed": 3}


def write(path, displays):
    with open(path, "w", newline="") as file:
        rows = [(name, *dot) for name, dots in displays.items() for dot in dots.tolist()]
        csv.writer(file).writerows([("display", "x", "y"), *rows])
    return path


def test_each_display_gets_the_result_of_its_own_call():
    found = gz.group(DISPLAYS, gz.Circular(), 1.0, **SAMPLED, cores=1)
    assert list(found["display"]) == list(DISPLAYS)
    assert len(set(found["random_seed"].values)) == len(DISPLAYS)
    for name, dots in DISPLAYS.items():
        row = found.sel(display=name)
        alone = gz.group(dots, gz.Circular(), 1.0, **(SAMPLED | {"random_seed": row["random_seed"].item()}))
        assert row["log_evidence"] == alone.log_evidence
        assert row["labels"].values.tolist() == [*alone.labels, *[-1] * (12 - len(dots))]
        assert row["p_k"].sum() == pytest.approx(1)
        assert row["p_k"].sel(k=2) == alone.p_k.sel(k=2)


def test_results_do_not_depend_on_order_or_company():
    whole = gz.group(DISPLAYS, **SAMPLED, cores=1)["log_evidence"]
    part = gz.group({name: DISPLAYS[name] for name in ("d5", "d2")}, **SAMPLED, cores=2)["log_evidence"]
    assert part.equals(whole.sel(display=["d5", "d2"]))


@pytest.mark.parametrize("form", [list, np.array, lambda each: [dots.tolist() for dots in each]])
def test_lists_and_stacks_are_numbered(form):
    found = gz.count(form([DISPLAYS["d0"], DISPLAYS["d6"]]), cores=1)
    assert found["p_k"].sel(display="2").values == pytest.approx(gz.count(DISPLAYS["d6"]).probabilities)


def test_every_comparison_takes_many():
    two = {name: DISPLAYS[name] for name in ("d1", "d2")}
    found = gz.compare_objects(two, scales=(), cores=1).sel(display="d1")
    assert found["log_evidence"].values == pytest.approx(gz.compare_objects(two["d1"]).evidence["log_evidence"].values)
    assert gz.compare_posteriors(two, cores=1)["share"][1] == gz.compare_posteriors(two["d2"]).share
    assert gz.evidence(two, k=2, cores=1)["log_evidence"][0] == gz.evidence(two["d1"], k=2).log_evidence


@pytest.mark.xdist_group("circular")
def test_validate_says_on_which_displays_the_conclusion_changes(tmp_path):
    def differs(dots):
        return len({gz.count(dots, gz.Circular(), 2, method=method).k for method in ("exact", "bic")}) > 1

    close = (gz.blobs(2, 6, 4, random_seed=seed)[0] for seed in range(100))
    two = {"apart": gz.blobs(2, 6, 14, random_seed=0)[0], "close": next(filter(differs, close))}
    found = gz.validate(two, gz.Circular(), 2, random_seed=0, cores=1, out=tmp_path / "table.csv")
    assert found["changes"].sel(approximation="bic").values.tolist() == [False, True]
    assert "BIC changes the conclusion on 1 of 2: close." in found.attrs["verdict"]
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    assert len(rows) == found["log_evidence"].size
    for row in rows:
        place = {"k": int(row["k"])} | {dim: row[dim] for dim in ("display", "objects", "route")}
        assert found["log_evidence"].sel(place) == float(row["log_evidence"])


def test_a_bad_display_is_named_and_the_rest_finish(tmp_path):
    displays = {"=1+1": DISPLAYS["d1"], "<b>x</b>": DISPLAYS["d2"], "bad": np.array([[0, 1], [np.nan, 2]])}
    with pytest.warns(UserWarning, match="'bad'.*NaN"):
        assert np.isnan(gz.count(displays, cores=1)["p_k"]).all("k").values.tolist() == [False, False, True]
    table, page = tmp_path / "out.csv", tmp_path / "page.html"
    done = run("count", write(tmp_path / "in.csv", displays), "--json", "--out", table, "--report", page, "--cores", 1)
    assert done.exit_code == 2
    assert "display 'bad': On line 19" in done.stderr
    assert [("p_k" in each, each["display"]) for each in json.loads(done.stdout)["displays"]] == [
        (True, "=1+1"), (True, "<b>x</b>"), (False, "bad"),
    ]  # fmt: skip
    assert {row["display"] for row in csv.DictReader(table.read_text().splitlines())} == {"'=1+1", "<b>x</b>", "bad"}
    assert "<b>x" not in page.read_text()


def test_a_bad_setting_is_one_error_and_inputs_are_never_overwritten(tmp_path):
    source = write(tmp_path / "in.csv", DISPLAYS)
    before = source.read_bytes()
    (tmp_path / "link.csv").symlink_to(source)
    for arguments in (["--alpha", 0], ["--out", source], ["--out", tmp_path / "link.csv"], ["--report", source]):
        done = run("group", source, "--cores", 1, *arguments)
        assert (done.exit_code, done.stderr.count("\n")) == (2, 1)
    (tmp_path / "out.nc.journal").write_text("mine")
    assert "in the way" in run("count", source, "--out", tmp_path / "out.nc").stderr
    assert (source.read_bytes(), (tmp_path / "out.nc.journal").read_text()) == (before, "mine")


@pytest.mark.parametrize("out", [None, "out.nc"])
@pytest.mark.parametrize(
    ("change", "recomputed"),
    [({}, 3), ({"alpha": 2.0}, 8), ({"objects": KnownSpread(sd=2)}, 8), ({"random_seed": 1}, 8), ({"d0": 1}, 4)],
)
def test_an_interrupted_call_goes_on_unless_something_changed(change, recomputed, out, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    calls, as_record = [], running.as_record

    def counting(result, seed):
        calls.append(seed)
        if len(calls) == 6:
            raise SystemError from KeyboardInterrupt()  # as it comes out of a compiled function
        return as_record(result, seed)

    monkeypatch.setattr(running, "as_record", counting)
    monkeypatch.setattr(pool, "CHUNK_SECONDS", 0)
    arguments = {"objects": KnownSpread(), "method": "bhc", "cores": 1, "out": out and tmp_path / out}
    with pytest.raises(KeyboardInterrupt):
        gz.group(DISPLAYS, **arguments)
    change = dict(change)
    displays = DISPLAYS | {"d0": DISPLAYS["d0"] + change.pop("d0", 0)}
    found = gz.group(displays, **(arguments | change))
    assert len(calls) - 6 == recomputed
    assert [path.name for path in tmp_path.glob("out*")] == [out] * bool(out)
    seed = json.loads(found.attrs["settings"])["random_seed"]
    assert found.equals(gz.group(displays, **(arguments | change | {"random_seed": seed})))
    if out:
        assert gz.load(tmp_path / out).identical(found.assign_attrs(gz.load(tmp_path / out).attrs))


def wait_until(condition):
    deadline = time.monotonic() + 400
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


MANY = {f"d{i}": gz.blobs(2, 100, 4, random_seed=i)[0] for i in range(24)}


@pytest.fixture(scope="module")
def serial():
    return gz.group(MANY, method="smc", random_seed=5, cores=1)


@pytest.mark.xdist_group("processes")
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_command_resumes_to_the_serial_result(how, serial, tmp_path):
    out, journal = tmp_path / "out.nc", tmp_path / "out.nc.journal"
    arguments = ["group", write(tmp_path / "in.csv", MANY), "--method", "smc", "--seed", "5", "--out", out]
    with subprocess.Popen(
        [sys.executable, "-m", "gestaltzoo", *arguments], start_new_session=True, stderr=subprocess.PIPE, text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:  # fmt: skip
        wait_until(lambda: journal.exists() and journal.read_text().count("\n") > 12)
        os.killpg(process.pid, how)
        assert ("same command" in process.communicate()[1]) == (how == signal.SIGINT)
    assert not out.exists()
    with journal.open("a") as file:
        file.write('0123 {"labels":[["dot"],[0,')
    assert "taken from an earlier run" in run(*arguments, "--cores", 1).stdout
    assert xr.load_dataset(out).equals(serial)
    assert not journal.exists()


@pytest.mark.xdist_group("processes")
def test_a_dask_cluster_that_loses_a_worker_gives_the_serial_result(serial, tmp_path):
    from distributed import Client, LocalCluster

    journal, killed = tmp_path / "out.nc.journal", []
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, worker_dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))

        def kill():
            wait_until(lambda: journal.exists() and journal.read_text().count("\n") > 4)
            os.kill(victim, signal.SIGKILL)
            killed.append(journal.exists())

        threading.Thread(target=kill, daemon=True).start()
        source = write(tmp_path / "in.csv", MANY)
        done = run(
            "group",
            source,
            "--method",
            "smc",
            "--seed",
            5,
            "--out",
            tmp_path / "out.nc",
            "--scheduler",
            cluster.scheduler_address,
        )
        assert (done.exit_code, killed) == (0, [True])
        assert gz.load(tmp_path / "out.nc").equals(serial)
        assert gz.count(DISPLAYS, client=client, random_seed=0).equals(gz.count(DISPLAYS, cores=1, random_seed=0))


@pytest.mark.xdist_group("processes")
def test_a_lost_local_worker_loses_nothing(tmp_path):
    parent, died, helped = os.getpid(), tmp_path / "died", tmp_path / "helped"

    def square(x):
        if os.getpid() != parent:
            if not died.exists():
                died.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            helped.touch()
        elif not helped.exists():
            time.sleep(0.1)
        return x * x

    assert pool.in_parallel(square, range(2000), 2, "", False) == [x * x for x in range(2000)]
    assert helped.exists()


@pytest.mark.xdist_group("processes")
def test_two_processes_at_once_from_an_install_that_cannot_be_written_to(tmp_path):
    """A file where each __pycache__ would go stops even the superuser from writing there."""
    root, package = Path(__file__).parents[1], tmp_path / "site" / "gestaltzoo"
    for folder in ("gestaltzoo", "displays", "models", "inference", "comparisons"):
        target = package if folder == "gestaltzoo" else package / folder
        shutil.copytree(root / folder, target, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    env |= {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HOME": str(tmp_path)}
    command = [
        sys.executable,
        "-m",
        "gestaltzoo",
        "group",
        write(tmp_path / "in.csv", DISPLAYS),
        "--json",
        "--seed",
        "0",
    ]

    def start():
        return subprocess.Popen(
            [*command, "--method", "bhc", "--cores", "1"], env=env, cwd=package.parent, stdout=-1, stderr=-1, text=True
        )

    first, second = (process.communicate() for process in [start(), start()])
    later = start().communicate()
    assert first[0] == second[0] == later[0]
    assert len(json.loads(later[0])["displays"]) == len(DISPLAYS)
    assert ("compiling" in first[1], later[1]) == (True, "")
