import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import gestaltzoo as gz
from gestaltzoo.cli import app
from gestaltzoo.displays.reading import EXAMPLE


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_count_and_group_give_the_python_answers():
    objects = gz.Circular(mean=(1, 2), kappa=0.2, nu=3, scale=400)
    prior = ["--objects", "circular", "--mean", 1, 2, "--kappa", 0.2, "--nu", 3, "--scale", 400]
    counted = json.loads(run("count", EXAMPLE, "--json", "--k-max", 4, "--seed", 0, *prior).stdout)
    assert counted["p_k"] == pytest.approx(gz.count(gz.example(), objects, 4, random_seed=0).probabilities)
    grouped = json.loads(run("group", EXAMPLE, "--json", "--method", "bhc", "--alpha", 3, *prior).stdout)
    expected = gz.group(gz.example(), objects, 3, method="bhc")
    assert (grouped["labels"], grouped["log_evidence"], grouped["se"]) == (
        list(expected.labels),
        expected.log_evidence,
        None,
    )


@pytest.mark.xdist_group("circular")
def test_validate_prints_tables_then_a_verdict():
    text = run("validate", EXAMPLE, "--objects", "circular", "--k-max", 2, "--seed", 0).stdout
    places = [text.index(part) for part in ("Log evidence", "p(K) by each route", "share of the posterior", "Verdict:")]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["count", "missing.csv"], "No such file"),
        (["group", EXAMPLE, "--alpha", "0"], "alpha"),
        (["count", EXAMPLE, "--objects", "square"], "'circular', 'elliptical'"),
        (["validate", EXAMPLE, "--k-max", "99"], "more components"),
    ],
)
def test_bad_input_is_one_sentence_and_status_2(arguments, cause):
    result = run(*arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy"}),
        (["count", str(EXAMPLE), "--method", "bic"], {"pymc", "arviz", "pytensor", "xarray", "pandas"}),
        (["group", str(EXAMPLE)], {"pymc", "arviz", "pytensor", "xarray", "pandas"}),
    ],
)
def test_fast_routes_import_nothing_heavy(arguments, unwanted):
    script = f"import sys; from gestaltzoo.cli import app; app({arguments}, standalone_mode=False); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not unwanted & set(output.splitlines()[-1].split())
