"""SMC on users' own models, whose evidence is known by algebra or quadrature."""

import itertools

import numpy as np
import pymc as pm
import pytest
from scipy import integrate, stats
from scipy.special import gammaln, i0, logsumexp

import gestaltzoo as gz

Y = np.array([0.3, 1.9, 1.1, 2.4, 0.8, 1.5])


def gaussian(covariance, y=Y):
    return stats.multivariate_normal(np.zeros(len(y)), covariance).logpdf(y)


def with_initval():
    pm.Normal("y", pm.Normal("mu", 0, 10, initval=1.3), 1, observed=Y)
    return gaussian(np.eye(6) + 100)


def hierarchical():
    tau = pm.HalfNormal("tau", 2)
    pm.Normal("y", pm.Normal("theta", pm.Normal("mu", 0, 3), tau, shape=6), 0.7, observed=Y)
    return np.log(
        integrate.quad(lambda t: np.exp(gaussian((0.49 + t * t) * np.eye(6) + 9)) * stats.halfnorm(0, 2).pdf(t), 0, 20)[
            0
        ]
    )


def two_unequal_modes():
    pm.Normal("y", pm.Normal("mu", 1, 3) ** 2, 0.5, observed=[9.0])
    grid = np.linspace(-15, 15, 300_001)
    return logsumexp(stats.norm(1, 3).logpdf(grid) + stats.norm(grid**2, 0.5).logpdf(9)) + np.log(1e-4)


def bounded_without_transform():
    pm.Exponential("y", pm.Gamma("rate", 2, 3, default_transform=None), observed=Y)
    return 2 * np.log(3) + gammaln(8) - 8 * np.log(3 + Y.sum())


def ordered():
    pm.Normal(
        "y", pm.Normal("mu", 0, 2, shape=2, transform=pm.distributions.transforms.ordered), 1, observed=[0.5, 0.1]
    )
    in_order = stats.norm.cdf(0.8 * (0.1 - 0.5) / np.sqrt(1.6))
    return gaussian(5 * np.eye(2), [0.5, 0.1]) + np.log(in_order / 0.5)


def angle():
    pm.VonMises("y", pm.VonMises("mu", 0, 1), 4, observed=[3.0, -3.0])
    return np.log(i0(abs(1 + 4 * np.exp(3j) + 4 * np.exp(-3j))) / i0(1) / (2 * np.pi * i0(4)) ** 2)


def users_mixture():
    y = np.array([-20.0, -21.0, -19.5, 0.3, -0.4, 30.0, 31.0])
    pm.NormalMixture("y", pm.Dirichlet("w", np.ones(3)), pm.Normal("mu", 0, 100, shape=3), 1.0, observed=y)
    terms = [
        gammaln(3)
        - gammaln(10)
        + sum(gammaln(len(g) + 1) + gaussian(np.eye(len(g)) + 1e4, g) for g in groups if len(g))
        for labels in itertools.product(range(3), repeat=7)
        if (groups := [y[np.array(labels) == k] for k in range(3)])
    ]
    return logsumexp(terms)


def twenty_coefficients():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(40, 20)) + 1, rng.normal(size=40) * 3
    pm.Normal("y", x @ pm.Normal("beta", 0, 2, shape=20), 1, observed=y)
    return gaussian(4 * x @ x.T + np.eye(40), y)


@pytest.mark.parametrize(
    "build",
    [
        with_initval,
        hierarchical,
        two_unequal_modes,
        bounded_without_transform,
        ordered,
        angle,
        users_mixture,
        twenty_coefficients,
    ],
)
def test_evidence(build):
    with pm.Model():
        expected = build()
        result = gz.smc(random_seed=0)
    assert result.reliable
    assert abs(result.log_evidence - expected) < 4 * result.se < 0.3
    assert result.idata.posterior.sizes["chain"] == 32


def test_potential_must_be_declared():
    with pm.Model() as model:
        mu = pm.Normal("mu", 0, 1)
        pm.Potential("tighter", -1.5 * mu**2)  # as a prior, this makes the variance 1/4, with mass 1/2
        pm.Normal("y", mu, 1, observed=Y)
    with pytest.raises(gz.InputError, match="tighter.*potentials="):
        gz.smc(model)
    for role, log_mass in [("prior", 0), ("likelihood", np.log(0.5))]:
        result = gz.smc(model, potentials=role, random_seed=0)
        assert abs(result.log_evidence - gaussian(np.eye(6) + 0.25) - log_mass) < 4 * result.se < 0.05


@pytest.mark.parametrize(
    ("prior", "cause"),
    [
        (lambda: pm.Flat("mu"), "improper.*mu"),
        (lambda: pm.Poisson("mu", 3), "discrete.*mu"),
        (lambda: pm.Normal("mu", -50, 1, transform=pm.distributions.transforms.log), "transform of 'mu'"),
        (lambda: pm.CustomDist("mu", logp=lambda value: -(value**2)), "drawable"),
        (lambda: 0.0, "no free variables"),
    ],
)
def test_refusals(prior, cause):
    with pm.Model() as model:
        pm.Normal("y", prior(), 1, observed=Y)
    with pytest.raises(gz.InputError, match=cause):
        gz.smc(model)
