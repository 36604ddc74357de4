"""What every object class must do. The PyMC model and the fast score are each other's test."""

import brute
import numpy as np
import pymc as pm
import pytest
from classes import KnownSpread, built_in
from scipy import stats

import gestaltzoo as gz

BLOBS, LABELS = gz.blobs(2, 4, 5, aspect=2, random_seed=0)
ELL = np.array([[0, 3], [0.05, 2], [-0.04, 1], [0.02, 0], [3.1, -2.6], [4, -2.55], [5, -2.63], [6.05, -2.6]])
LEAF = gz.silhouette("leaf")
LAPLACE_ERROR = 1.0  # nats


@pytest.fixture(
    params=[
        pytest.param(each, id=each.name, marks=pytest.mark.xdist_group(each.name))
        for each in [*built_in(), KnownSpread()]
    ]
)
def kind(request):
    return request.param


@pytest.fixture
def dots(kind):
    """Two groups of four, such as the class could have made."""
    if kind.explains != "dots":
        return LEAF.points[LEAF.points[:, 0].argsort()[[10, 20, 30, 40, 90, 97, 104, 111]]]
    return BLOBS if kind.score_is == "exact" else ELL


@pytest.fixture
def objects(kind, dots):
    return kind.given(LEAF).resolve(dots)


def test_resolving_twice_changes_nothing(objects, dots):
    assert objects.resolve(dots * 3 + 1) == objects


def test_score_depends_on_the_set_alone(objects, dots):
    scorer = objects.scorer(dots)
    assert scorer.of(np.array([5, 0, 2])) == pytest.approx(objects.log_marginal(dots[[0, 2, 5]]), abs=1e-9)


def test_score_of_one_more_dot_is_a_density(objects, dots):
    """∫ p(group + dot) d dot = p(group). The grid is stretched by tan to reach the tails."""
    group = objects.observed(dots[:4])
    width, exact = group.shape[1], objects.score_is == "exact"
    u = np.linspace(-np.pi / 2, np.pi / 2, 122 if width == 2 else 32)[1:-1]
    scales = np.full(2, 2.0) if exact else group.std(axis=0) + 0.2
    cells = np.stack(np.meshgrid(*[u] * width), axis=-1).reshape(-1, width)
    volumes = np.prod(scales * (u[1] - u[0]) / np.cos(cells) ** 2, axis=1)
    scorer = objects.scorer(np.vstack((group, group.mean(axis=0) + scales * np.tan(cells))))
    joint = np.array([scorer.of(np.array([0, 1, 2, 3, 4 + i])) for i in range(len(cells))])
    assert np.exp(joint - scorer.of(np.arange(4))) @ volumes == pytest.approx(1, abs=0.005 if exact else 0.15)


@pytest.mark.parametrize("hypothesis", [{}, {"k": 2}], ids=["one", "mixture"])
def test_smc_on_the_model_agrees_with_the_score(objects, dots, hypothesis):
    slack = 0 if objects.score_is == "exact" else LAPLACE_ERROR
    effort = {"chains": 16, "particles": 256, "target_se": 0.25} if slack else {}
    sampled = gz.smc(gz.model(dots, objects, **hypothesis), random_seed=0, **effort)
    exact = gz.evidence(dots, objects, method="exact", **hypothesis)
    assert sampled.reliable
    assert abs(sampled.log_evidence - exact.log_evidence) - slack < 4 * sampled.se < 0.3 + slack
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

    shift, own = 0.4 * np.linalg.cholesky(np.cov(dots.T)).sum(axis=1), logp(dots)
    while np.std(logp(dots + shift) - own) > 0.7:  # a thin curve must not be shifted clear of itself
        shift /= 2
    ratios = np.exp(logp(dots + shift) - own)
    assert abs(ratios.mean() - 1) < 4 * stats.sem(ratios) < 0.05


@pytest.mark.parametrize("hypothesis", [{}, {"k": 3}, {"labels": LABELS}], ids=["one", "mixture", "labelled"])
def test_model_predicts(objects, dots, hypothesis):
    model = gz.model(dots, objects, **hypothesis)
    assert not model.potentials
    assert not any(model.rvs_to_initial_values.values())
    drawn = pm.sample_prior_predictive(3, model=model, random_seed=0, compile_kwargs={"mode": "FAST_COMPILE"})
    assert drawn.prior_predictive["dots"].shape == (1, 3, *objects.observed(dots).shape)
    assert np.isfinite(drawn.prior_predictive["dots"]).all()


def test_every_engine_takes_it(objects, dots):
    dots = dots[1:7]
    truth = brute.Posterior(dots, objects, 0.5)
    assert gz.group(dots, objects, method="exact").log_evidence == pytest.approx(truth.log_evidence, abs=1e-8)
    tree = gz.group(dots, objects, method="bhc").tree
    assert tree.log_evidence == pytest.approx(brute.Posterior(dots, objects, 0.5, brute.consistent(tree)).log_evidence)
    sampled = gz.group(dots, objects, method="smc", particles=256, draws=4, target_se=1, random_seed=0)
    assert abs(sampled.log_evidence - truth.log_evidence) < 4 * sampled.se < 1
