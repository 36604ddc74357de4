"""What every object class must do. The PyMC model and the fast score are each other's test."""

import brute
import numpy as np
import pymc as pm
import pytest
from classes import KnownSpread, built_in
from scipy import stats

import gestaltzoo as gz

DOTS, LABELS = gz.blobs(2, 4, 5, aspect=2, random_seed=0)


@pytest.fixture(
    params=[
        pytest.param(each, id=each.name, marks=pytest.mark.xdist_group(each.name))
        for each in [*built_in(), KnownSpread()]
    ]
)
def objects(request):
    return request.param.resolve(DOTS)


def test_resolving_twice_changes_nothing(objects):
    assert objects.resolve(DOTS * 3 + 1) == objects


def test_score_depends_on_the_set_alone(objects):
    scorer = objects.scorer(DOTS)
    assert scorer.of(np.array([5, 0, 2])) == pytest.approx(objects.log_marginal(DOTS[[0, 2, 5]]), abs=1e-9)


def test_score_of_one_more_dot_is_a_density(objects):
    """∫ p(group + dot) d dot = p(group). The grid is stretched by tan to reach the tails."""
    u = np.linspace(-np.pi / 2, np.pi / 2, 122)[1:-1]
    offsets, widths = 2 * np.tan(u), 2 * (u[1] - u[0]) / np.cos(u) ** 2
    grid = DOTS[:4].mean(axis=0) + np.stack(np.meshgrid(offsets, offsets), axis=-1).reshape(-1, 2)
    scorer = objects.scorer(np.vstack((DOTS[:4], grid)))
    joint = np.array([scorer.of(np.array([0, 1, 2, 3, 4 + i])) for i in range(len(grid))])
    assert np.exp(joint - scorer.of(np.arange(4))) @ np.outer(widths, widths).ravel() == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("hypothesis", [{}, {"k": 2}], ids=["one", "mixture"])
def test_smc_on_the_model_agrees_with_the_score(objects, hypothesis):
    sampled = gz.smc(gz.model(DOTS, objects, **hypothesis), random_seed=0)
    exact = gz.evidence(DOTS, objects, method="exact", **hypothesis)
    assert sampled.reliable
    assert abs(sampled.log_evidence - exact.log_evidence) < 4 * sampled.se < 0.3
    assert sampled.idata.log_likelihood["dots"].dims == ("chain", "draw", "dot")


def test_random_draws_from_logp(objects):
    """For dots drawn from an object, the density of a shifted copy of them, over their own, has mean 1."""
    with pm.Model(coords={"object": [0], "axis": ["x", "y"]}):
        drawn = pm.draw(list((named := objects.prior()).values()), random_seed=0, mode="FAST_COMPILE")
    parameters = dict(zip(named, drawn, strict=True))
    many = {name: np.repeat(value, 20_000, axis=0) for name, value in parameters.items()}
    dots = objects.random(np.random.default_rng(0), **many)

    def logp(points):
        return pm.math.as_tensor(objects.logp(pm.math.as_tensor(points), **parameters)).eval(mode="FAST_COMPILE")

    shift = 0.4 * np.linalg.cholesky(np.cov(dots.T)).sum(axis=1)
    ratios = np.exp(logp(dots + shift) - logp(dots))
    assert abs(ratios.mean() - 1) < 4 * stats.sem(ratios) < 0.05


@pytest.mark.parametrize("hypothesis", [{}, {"k": 3}, {"labels": LABELS}], ids=["one", "mixture", "labelled"])
def test_model_predicts(objects, hypothesis):
    model = gz.model(DOTS, objects, **hypothesis)
    assert not model.potentials
    assert not any(model.rvs_to_initial_values.values())
    dots = pm.sample_prior_predictive(3, model=model, random_seed=0, compile_kwargs={"mode": "FAST_COMPILE"})
    assert dots.prior_predictive["dots"].shape == (1, 3, len(DOTS), 2)
    assert np.isfinite(dots.prior_predictive["dots"]).all()


def test_every_engine_takes_it(objects):
    dots = DOTS[1:7]
    truth = brute.Posterior(dots, objects, 0.5)
    assert gz.group(dots, objects, method="exact").log_evidence == pytest.approx(truth.log_evidence, abs=1e-8)
    tree = gz.group(dots, objects, method="bhc").tree
    assert tree.log_evidence == pytest.approx(brute.Posterior(dots, objects, 0.5, brute.consistent(tree)).log_evidence)
    sampled = gz.group(dots, objects, method="smc", particles=16, draws=4, target_se=1, random_seed=0)
    assert abs(sampled.log_evidence - truth.log_evidence) < 4 * sampled.se < 1
