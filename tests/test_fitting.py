import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.special import betaln
from typer.testing import CliRunner

import gestaltzoo as gz
from gestaltzoo.cli import app
from gestaltzoo.observers.axes import principal_axis
from gestaltzoo.observers.fitting import fit
from gestaltzoo.observers.lapses import Grid, any_grouping, log_bell
from gestaltzoo.observers.observer import Observer
from gestaltzoo.observers.population import population_model
from gestaltzoo.observers.simulation import simulate

QUIET = {"cores": 1, "hierarchical": False, "random_seed": 0}


def over_lapses(p, guess, power=0):
    scale = np.maximum(p, guess)
    area = integrate.quad(lambda x: x**power * np.prod(((1 - x) * p + x * guess) / scale), 0, 1, epsabs=0)[0]
    return np.log(area) + np.log(scale).sum()


def test_counts_match_quadrature_and_refitting():
    made = simulate("two-clusters", 300, "circular:bic", lapse=0.1, random_seed=0, cores=1)
    found = fit(made.displays, made.responses, ["circular", "elliptical"], method="bic", **QUIET)
    for i, objects in enumerate([gz.Circular(), gz.Elliptical()]):
        posteriors = [gz.count(dots, objects, 2, method="bic").probabilities for dots in made.displays.values()]
        p, own = np.array(posteriors)[np.arange(300), np.array(made.answers) - 1], found.table.isel(observer=i)
        assert own["log_evidence"].item() == pytest.approx(over_lapses(p, 0.5), abs=1e-6)
        assert own["lapse"].item() == pytest.approx(np.exp(over_lapses(p, 0.5, 1) - over_lapses(p, 0.5)))
        assert own["score"].item() == pytest.approx(p.mean())
        worst = p.argmin()
        assert found.left_out[i, worst] == pytest.approx(over_lapses(p, 0.5) - over_lapses(np.delete(p, worst), 0.5))
    assert found.compare()["elpd"][found.observers].to_numpy() == pytest.approx(found.left_out.sum(axis=1))


@pytest.mark.parametrize(("name", "sign"), [("circular", -1), ("elliptical", 1)])
def test_observer_and_lapse_are_recovered(name, sign):
    made = simulate("two-clusters", 600, f"{name}:bic", lapse=0.1, random_seed=1, cores=1)
    found = fit(made.displays, made.responses, "circular,elliptical", method="bic", **QUIET)
    assert found.best == {f"simulated {name}:bic": name}
    assert sign * found.log_bayes_factor().item() > 20
    assert found.table["lapse"].sel(observer=name).item() == pytest.approx(0.1, abs=4 * 0.025)


def test_orientations_match_a_double_integral():
    made = simulate("ellipse-and-disc", 25, "pca", lapse=0.15, noise=4, random_seed=0, cores=1)
    found = fit(made.displays, made.responses, ["pca"], **QUIET)
    misses = np.radians(np.array(made.answers) - [principal_axis(dots) for dots in made.displays.values()])

    def evidence(errors):
        logs = np.linspace(np.log(0.1), np.log(45), 150)
        densities = [stats.vonmises.pdf(2 * errors, np.radians(2 * np.exp(x)) ** -2) * np.pi / 90 for x in logs]
        return np.log(np.trapezoid(np.exp([over_lapses(p, 1 / 180) for p in densities]), logs) / np.ptp(logs))

    assert found.table["log_evidence"].item() == pytest.approx(evidence(misses), abs=1e-3)
    assert found.left_out[0, 0] == pytest.approx(evidence(misses) - evidence(misses[1:]), abs=1e-3)
    assert found.table["noise"].item() == pytest.approx(4, rel=4 / np.sqrt(2 * 21))


def test_groupings_match_quadrature():
    dots, truth = gz.blobs(2, 3, 9, random_seed=0)
    given = [truth, np.array(list("aaaaaa")), truth[::-1], [5, 4, 3, 5, 4, 3]]
    found = fit({7: dots}, pd.DataFrame({"display": 7, "labels": given}), [gz.Circular(), "circular:bhc"], **QUIET)
    for i, method in enumerate(["exact", "bhc"]):
        p = np.exp([gz.group(dots, gz.Circular(), method=method).log_probability(labels) for labels in given])
        assert found.table["log_evidence"][0, i].item() == pytest.approx(over_lapses(p, 1 / 203))


def test_monte_carlo_error_covers_the_exact_evidence():
    made = simulate("two-clusters", 12, "elliptical:bic", random_seed=0, cores=1)
    rough = Observer("circular", "smc", {"collapsed": True, "particles": 8, "chains": 8, "target_se": 9})
    runs = [fit(made.displays, made.responses, [rough], **QUIET | {"random_seed": seed}).table for seed in range(12)]
    exact = fit(made.displays, made.responses, ["circular"], **QUIET).table["log_evidence"].item()
    z = np.array([(run["log_evidence"].item() - exact) / run["se"].item() for run in runs])
    assert 0.35 < np.sqrt(np.mean(z**2)) < 1.8


def test_a_guess_is_uniform_over_groupings():
    assert np.exp([log_bell(n) for n in (1, 4, 10)]) == pytest.approx([1, 15, 115_975])
    rng = np.random.default_rng(0)
    seen = Counter(tuple(any_grouping(4, rng)) for _ in range(1500))
    assert len(seen) == 15
    assert stats.chisquare(list(seen.values())).pvalue > 0.001


def test_guessing_participant_gets_no_clear_observer():
    made = simulate("two-clusters", 200, "circular:bic", lapse=1, random_seed=0, cores=1)
    assert not fit(made.displays, made.responses, ["circular:bic"], **QUIET).clear.any()
    biased = fit(made.displays, made.responses.assign(count=[2] * 190 + [1] * 10), ["code1"], **QUIET)
    assert biased.table["log_evidence_of_guessing"].item() == pytest.approx(betaln(191, 11))
    assert not biased.clear.any()


def test_population_model_is_the_stated_hierarchy():
    p, grid = np.random.default_rng(0).random((3, 2, 40)), Grid.of(400, noisy=False)
    lapses = grid.lapses[:, None]
    table = np.log((1 - lapses) * p[:, :, None] + lapses / 2).sum(axis=-1)[..., None]
    model = population_model(table, grid, "abc", "xy")
    ours = model.potentials[0].eval(
        {model["share"]: [0.3, 0.7], model["lapse_center"]: -1.0, model["lapse_spread"]: 0.8}, mode="FAST_COMPILE"
    )
    lapses = stats.logistic.cdf(stats.norm.ppf((np.arange(4000) + 0.5) / 4000, -1, 0.8))[:, None]
    direct = ((1 - lapses) * p[:, :, None] + lapses / 2).prod(axis=-1).mean(axis=-1) @ [0.3, 0.7]
    assert ours == pytest.approx(np.log(direct), abs=0.01)


def test_commands_simulate_and_fit_a_population(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, [*map(str, arguments), "--cores", "1", "--seed", "0"])

    displays, responses, tables = tmp_path / "displays.csv", tmp_path / "responses.csv", []
    for person, name in {"<b>x</b>": "circular", "=1+1": "circular", "c": "circular", "d": "elliptical"}.items():
        run(
            "simulate",
            "two-clusters",
            "--trials",
            150,
            "--observer",
            f"{name}:bic",
            "--out",
            displays,
            "--responses",
            responses,
        )
        tables.append(pd.read_csv(responses).assign(participant=person))
    pd.concat(tables).to_csv(responses, index=False)
    common = ["fit", displays, responses, "--observers", "circular,elliptical", "--method", "bic"]
    printed = json.loads(run(*common, "--json", "--out", tmp_path / "f.nc", "--report", tmp_path / "f.html").stdout)
    assert list(printed["best"].values()) == ["circular"] * 3 + ["elliptical"]
    shares = gz.load(tmp_path / "f.nc").idata["posterior"]["share"].sel(observer="circular").to_numpy().ravel()
    assert (shares.mean(), shares.std()) == pytest.approx((stats.beta.mean(4, 2), stats.beta.std(4, 2)), abs=0.02)
    assert "<b>x</b>" not in (tmp_path / "f.html").read_text()
    run(*common, "--no-hierarchical", "--out", tmp_path / "f.csv")
    assert "\n'=1+1," in (tmp_path / "f.csv").read_text()
    assert run(*common, "--out", responses).exit_code == 2
