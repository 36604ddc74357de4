"""Priors on groupings, against their generative stories and through every engine."""

import json
import math
from collections import Counter
from functools import cache

import brute
import numpy as np
import pytest
from classes import FIXED
from scipy import integrate, special, stats
from typer.testing import CliRunner

import gestaltzoo as gz
from gestaltzoo.cli import app

OBJECTS = FIXED[1]
DOTS = np.array([[0.1, 0.2], [0.9, -0.3], [0.4, 1.1], [3.9, 2.2], [4.6, 1.4], [7.5, -1.0]])
GROUPINGS = brute.Posterior(DOTS, OBJECTS, 1.0).labels


def restaurant(alpha, discount):
    def probability(labels):
        total = 1.0
        for dot in range(1, len(labels)):
            seated = np.count_nonzero(labels[:dot] == labels[dot])
            total *= (seated - discount if seated else alpha + discount * len(set(labels[:dot]))) / (dot + alpha)
        return total

    return probability


def urn(masses, concentration):
    """Each of the ways to give the groups distinct components has a Dirichlet-multinomial probability."""

    def probability(labels):
        sizes = np.bincount(labels)
        return sum(
            mass * math.perm(k, len(sizes)) * special.poch(concentration, sizes).prod()
            / special.poch(concentration * k, len(labels))
            for k, mass in masses.items()
        )  # fmt: skip

    return probability


def averaged(labels):
    return integrate.quad(lambda alpha: stats.gamma(2).pdf(alpha) * restaurant(alpha, 0.2)(labels), 0, 60)[0]


CASES = {
    "dirichlet": (gz.DirichletProcess(1.5), restaurant(1.5, 0)),
    "pitman-yor": (gz.PitmanYor(0.5, 0.25), restaurant(0.5, 0.25)),
    "negative alpha": (gz.PitmanYor(-0.2, 0.6), restaurant(-0.2, 0.6)),
    "prior on alpha": (gz.PitmanYor(stats.gamma(2), 0.2), averaged),
    "finite": (gz.FiniteMixtures(), urn({k: 0.5**k for k in range(1, 60)}, 1.0)),
    "range": (gz.FiniteMixtures(range(2, 5), 3.0), urn(dict.fromkeys((2, 3, 4), 1 / 3), 3.0)),
    "poisson": (
        gz.FiniteMixtures(stats.poisson(1, loc=1), 0.5),
        urn({k: stats.poisson(1).pmf(k - 1) for k in range(1, 30)}, 0.5),
    ),
    "two": (gz.FiniteMixtures(2), urn({2: 1.0}, 1.0)),
}


@cache
def enumerated(name):
    """Every grouping's prior probability, and its joint probability with the dots."""
    known = {}
    priors = np.array(
        [known.get(key := tuple(sorted(np.bincount(z)))) or known.setdefault(key, CASES[name][1](z)) for z in GROUPINGS]
    )
    scores = [sum(OBJECTS.log_marginal(DOTS[z == label]) for label in set(z)) for z in GROUPINGS]
    return priors, priors * np.exp(scores)


def together(groupings, weights):
    return np.average(groupings[:, :, None] == groupings[:, None], axis=0, weights=weights)


@pytest.mark.parametrize("name", CASES)
def test_table_and_draws_follow_the_story(name):
    prior, (priors, _), rng = CASES[name][0], enumerated(name), np.random.default_rng(0)
    assert priors.sum() == pytest.approx(1)
    assert np.exp([prior.table(6).log_probability(z) for z in GROUPINGS]) == pytest.approx(priors, rel=1e-5)
    counts = Counter(prior.random(6, rng).max() for _ in range(2000))
    expected = np.bincount(GROUPINGS.max(axis=1), priors)
    assert all(stats.binomtest(counts[j], 2000, min(p, 1)).pvalue > 1e-4 for j, p in enumerate(expected))


@pytest.mark.parametrize("name", CASES)
def test_exact_sum_and_smc(name):
    prior, (_, joints) = CASES[name][0], enumerated(name)
    exact, sampled = (gz.group(DOTS, OBJECTS, prior=prior, method=m, random_seed=0) for m in ("exact", "smc"))
    assert exact.log_evidence == pytest.approx(math.log(joints.sum()), abs=1e-5)
    assert exact.probabilities == pytest.approx(np.bincount(GROUPINGS.max(axis=1), joints) / joints.sum(), abs=1e-5)
    assert exact.together == pytest.approx(together(GROUPINGS, joints), abs=1e-5)
    assert list(exact.labels) == list(GROUPINGS[joints.argmax()])
    assert abs(sampled.log_evidence - exact.log_evidence) < 4 * sampled.se
    assert (abs(sampled.together - exact.together) <= 4 * sampled.together_se + 0.003).all()


@pytest.mark.parametrize("name", CASES)
def test_tree_sums_its_own_groupings(name):
    found, (_, joints) = gz.group(DOTS, OBJECTS, prior=CASES[name][0], method="bhc"), enumerated(name)
    nodes = {frozenset(found.tree.members(node).tolist()) for node in range(11)}
    held = joints * [all(frozenset(np.flatnonzero(z == g).tolist()) in nodes for g in set(z)) for z in GROUPINGS]
    weights = held / held.sum()
    assert found.log_evidence == pytest.approx(math.log(held.sum()), abs=1e-5)
    assert found.probabilities == pytest.approx(np.bincount(GROUPINGS.max(axis=1), weights), abs=1e-5)
    assert found.together == pytest.approx(together(GROUPINGS, weights), abs=1e-5)
    assert list(found.labels) == list(GROUPINGS[held.argmax()])
    assert np.exp([found.log_probability(z) for z in GROUPINGS]) == pytest.approx(weights, abs=1e-5)
    assert together(found.draws, None) == pytest.approx(found.together, abs=4 * 0.5 / 4000**0.5)
    fields = [found.predictive([2, 1], z) * weight for z, weight in zip(GROUPINGS, weights, strict=True) if weight]
    assert found.predictive([2, 1]) == pytest.approx(sum(fields), rel=1e-4)


@pytest.mark.parametrize("name", ["pitman-yor", "range", "two"])
def test_leaving_a_dot_out_is_a_ratio_of_evidences(name):
    prior = CASES[name][0]
    found = gz.compare_posteriors(DOTS, OBJECTS, prior=prior, random_seed=0)
    rests = [gz.group(np.delete(DOTS, row, 0), OBJECTS, prior=prior).log_evidence for row in range(6)]
    assert found.loo["full"].pointwise == pytest.approx(found.full.log_evidence - np.array(rests))


@pytest.mark.xdist_group("priors")
@pytest.mark.parametrize("name", ["pitman-yor", "range"])
def test_pymc_model_has_the_same_evidence(name):
    prior = gz.PitmanYor(0.5, 0.1) if name == "pitman-yor" else CASES[name][0]
    model = gz.model(DOTS, FIXED[0], prior=prior)
    found = gz.smc(model, random_seed=0)
    assert model.truncation_error < 0.005
    assert abs(found.log_evidence - gz.group(DOTS, FIXED[0], prior=prior).log_evidence) < 4 * found.se < 0.3


@pytest.mark.parametrize("name", ["pitman-yor", "finite"])
def test_calibration(name):
    assert gz.calibrate(OBJECTS, 8, 100, prior=CASES[name][0], random_seed=0, cores=1).passed


def test_fixed_k_is_the_count_model_and_the_components_have_a_posterior():
    counted = gz.count(DOTS, OBJECTS, 4)
    assert gz.group(DOTS, OBJECTS, prior=gz.FiniteMixtures(3)).log_evidence == pytest.approx(counted.log_evidences[2])
    drawn = gz.group(DOTS, OBJECTS, prior=gz.FiniteMixtures(range(1, 5))).idata.posterior["n_components"].to_numpy()
    assert np.bincount(drawn.ravel())[1:] / 4000 == pytest.approx(counted.probabilities, abs=4 * 0.5 / 4000**0.5)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gz.PitmanYor(1, 1), "discount"),
        (lambda: gz.PitmanYor(-0.3, 0.3), "alpha"),
        (lambda: gz.DirichletProcess(0), "alpha"),
        (lambda: gz.FiniteMixtures(0), "k must"),
        (lambda: gz.FiniteMixtures(stats.poisson(2)), "all its mass"),
        (lambda: gz.FiniteMixtures(concentration=0), "concentration"),
        (lambda: gz.group(DOTS, alpha=1, prior=gz.PitmanYor()), "not both"),
        (lambda: gz.group(DOTS, prior=0.5), "prior on groupings"),
    ],
)
def test_bad_priors_are_refused(make, cause):
    with pytest.raises(gz.InputError, match=cause):
        make()


def variation_of_information(a, b):
    def entropy(*labels):
        return stats.entropy(list(Counter(zip(*labels, strict=True)).values()), base=2)

    return 2 * entropy(a, b) - entropy(a) - entropy(b)


def binder(a, b):
    return np.mean((a[:, None] == a) != (b[:, None] == b))


@pytest.mark.parametrize(("name", "distance"), [("vi", variation_of_information), ("binder", binder)])
def test_credible_ball_holds_its_level_of_the_exact_posterior(name, distance):
    found, (_, joints) = gz.group(DOTS, OBJECTS, 1.5), enumerated("dirichlet")
    ball, weights, error = found.credible_ball(0.8, name), joints / joints.sum(), 4 * (0.8 * 0.2 / 4000) ** 0.5
    gaps = np.array([distance(found.consensus, z) for z in GROUPINGS])
    assert [z in ball for z in GROUPINGS] == list(gaps <= ball.radius + 1e-9)
    assert weights[gaps < ball.radius - 1e-9].sum() - error < 0.8 < weights[gaps <= ball.radius + 1e-9].sum() + error
    assert [distance(found.consensus, z) for z in ball.horizontal] == pytest.approx(
        [ball.radius] * len(ball.horizontal)
    )
    inside = [z.max() for z in found.draws[::10] if z in ball]
    assert ball.upper.max() <= min(inside) <= max(inside) <= ball.lower.max()


def test_the_command_line_takes_a_prior(tmp_path):
    np.savetxt(tmp_path / "dots.csv", DOTS, delimiter=",")

    def run(*options):
        return CliRunner().invoke(app, ["group", str(tmp_path / "dots.csv"), "--json", *options])

    for options, prior in (
        ("--prior pitman-yor --alpha 1 --discount 0.4", gz.PitmanYor(1, 0.4)),
        ("--prior finite --components 3 --concentration 2", gz.FiniteMixtures(range(1, 4), 2)),
    ):
        found = json.loads(run(*options.split()).stdout)
        assert found["log_evidence"] == pytest.approx(gz.group(DOTS, prior=prior).log_evidence)
    assert "--prior pitman-yor" in run("--discount", "0.4").stderr
