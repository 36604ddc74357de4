"""SMC on the zoo's models, against exact answers."""

import arviz as az
import numpy as np
import pymc as pm
import pytest
from classes import FIXED
from scipy.special import gammaln

import gestaltzoo as gz
from gestaltzoo.inference.montecarlo import pool_chains
from gestaltzoo.inference.tempered import graphs

pytestmark = pytest.mark.xdist_group("elliptical")
DOTS, LABELS = gz.blobs(2, 6, 5, random_seed=0)


def assert_agrees(sampled, exact, largest_se=0.1):
    assert sampled.reliable
    assert abs(sampled.log_evidence - exact) < 4 * sampled.se < 4 * largest_se


@pytest.mark.parametrize("objects", [gz.Elliptical(), FIXED[1]], ids=repr)
@pytest.mark.parametrize(("blobs", "separation", "k"), [(1, 0, 3), (3, 3, 3), (3, 12, 2), (4, 15, 2)])
def test_mixtures(objects, blobs, separation, k):
    dots, _ = gz.blobs(blobs, 20 // blobs, separation, random_seed=blobs)
    assert_agrees(
        gz.evidence(dots, objects, k=k, method="smc", random_seed=0), gz.evidence(dots, objects, k=k).log_evidence
    )


def test_sixty_dots_in_separated_clusters():
    dots, labels = gz.blobs(3, 20, 25, random_seed=0)
    prior = gammaln(4) + gammaln(3) - gammaln(63) + 3 * gammaln(21)
    assert_agrees(gz.evidence(dots, k=3, random_seed=0), gz.evidence(dots, labels=labels).log_evidence + prior)


def test_given_grouping():
    assert_agrees(
        gz.evidence(DOTS, labels=LABELS, method="smc", random_seed=0), gz.evidence(DOTS, labels=LABELS).log_evidence
    )


def test_standard_error_is_the_size_of_the_error():
    exact = gz.evidence(DOTS).log_evidence
    runs = [gz.evidence(DOTS, method="smc", random_seed=seed) for seed in range(40)]
    z = np.array([(run.log_evidence - exact) / run.se for run in runs])
    assert abs(z.mean()) < 4 / np.sqrt(40)
    assert abs(z.std() - 1) < 4 / np.sqrt(80)


def test_pooled_error_covers_with_few_chains():
    rng = np.random.default_rng(0)
    estimates = [pool_chains(rng.normal(-0.02, 0.2, 8)) for _ in range(2000)]  # each chain is unbiased for 1
    assert np.mean([abs(each.log_evidence) < 2 * each.se for each in estimates]) == pytest.approx(0.954, abs=0.02)
    assert pool_chains(np.array([0.0] + [-8.0] * 15)).doubts
    assert pool_chains(np.array([0.0] + [-np.inf] * 15)).se == np.inf


def test_seed_repeats_a_run_on_any_number_of_cores():
    first = gz.evidence(DOTS, method="smc", cores=1)
    again = gz.evidence(DOTS, method="smc", cores=2, random_seed=first.settings["random_seed"])
    assert again.log_evidence == first.log_evidence


def test_one_compilation_serves_any_dots_prior_and_k():
    gz.evidence(DOTS, k=2, method="smc", random_seed=0)
    before = graphs._compile.cache_info().misses
    gz.evidence(DOTS[:7] * 2, FIXED[1], k=3, method="smc", random_seed=0)
    assert graphs._compile.cache_info().misses == before


def test_posterior_is_the_conjugate_one():
    idata = gz.evidence(DOTS, FIXED[1], method="smc", random_seed=0).idata
    center = idata.posterior["center"].sel(object=0)
    expected = (0.1 * np.array([3, 1]) + DOTS.sum(axis=0)) / 12.1
    errors = az.mcse(idata, var_names="center")["center"].values[0]
    assert (abs(center.mean(("chain", "draw")).values - expected) < 4 * errors).all()
    assert az.loo(idata).n_data_points == 12


@pytest.mark.parametrize("chains", [1, 2, 3])
def test_few_chains_have_one_layout_and_are_not_trusted(chains):
    result = gz.smc(gz.model(DOTS), chains=chains, draws=50, random_seed=0)
    stats = result.idata.sample_stats
    assert (stats["beta"].dims, stats["beta"].dtype, stats["lp"].shape) == (("chain", "stage"), float, (chains, 50))
    assert not result.reliable


@pytest.mark.parametrize("cores", [1, 2])
def test_kernel_through_sample_smc(cores):
    idata = pm.sample_smc(
        1001, gz.BatchedKernel, model=gz.model(DOTS, k=2), chains=2, cores=cores, random_seed=0, progressbar=False,
        compute_convergence_checks=False,
    )  # fmt: skip
    estimates = idata.sample_stats["log_marginal_likelihood"].values[:, -1].astype(float)
    assert estimates == pytest.approx([gz.evidence(DOTS, k=2).log_evidence] * 2, abs=0.3)  # a chain's sd is 0.07
    assert estimates[0] != estimates[1]
    assert idata.posterior["weights"].shape == (2, 1001, 2)


def test_stock_sample_smc_agrees_for_one_object():
    idata = pm.sample_smc(
        model=gz.model(DOTS), chains=2, cores=1, random_seed=0, progressbar=False, compute_convergence_checks=False
    )
    estimates = [
        np.asarray(chain, dtype=float).ravel() for chain in idata.sample_stats["log_marginal_likelihood"].values
    ]
    assert [chain[-1] for chain in estimates] == pytest.approx([gz.evidence(DOTS).log_evidence] * 2, abs=0.3)  # sd 0.07


def test_finds_components_that_show_only_in_all_the_dots():
    """Three components win by 4 nats, but the search over groupings, which sees 200 dots, favours two."""
    dots, _ = gz.blobs(3, 100, 3, aspect=2, random_seed=3)
    found = gz.evidence(dots, k=3, method="smc", chains=8, particles=256, target_se=1, random_seed=0)
    other = gz.evidence(dots, k=3, method="smc", collapsed=True, random_seed=0)
    assert abs(found.log_evidence - other.log_evidence) < 4 * np.hypot(found.se, other.se) < 2


@pytest.mark.parametrize("collapsed", [False, True])
def test_repeated_dots_in_a_row(collapsed):
    """Two places, each with 20 dots. One grouping then holds the whole posterior."""
    labels = np.arange(40) % 2
    dots, prior = np.outer(labels, (3.0, 1.0)), gammaln(3) - gammaln(42) + 2 * gammaln(21)
    found = gz.evidence(dots, k=2, method="smc", collapsed=collapsed, random_seed=0)
    assert_agrees(found, gz.evidence(dots, labels=labels).log_evidence + prior, 0.15)
