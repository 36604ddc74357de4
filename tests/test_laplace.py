import numpy as np
import pytest
from classes import GAUSSIANS
from scipy import integrate, stats
from scipy.special import gammaln

import gestaltzoo as gz


@pytest.mark.parametrize("objects", GAUSSIANS, ids=lambda each: each.name)
def test_error_for_one_object_falls_as_one_over_n(objects):
    errors = []
    for n in (20, 2000):
        dots, _ = gz.blobs(1, n, 0, aspect=3, random_seed=n)
        errors.append(
            gz.evidence(dots, objects, method="laplace").log_evidence - gz.evidence(dots, objects).log_evidence
        )
    assert errors[1] < 0  # what is left is Stirling's remainder, which is a constant over nu + 1 + n
    assert errors[0] * 23 == pytest.approx(errors[1] * 2003, rel=0.05)


@pytest.mark.parametrize("objects", GAUSSIANS, ids=lambda each: each.name)
def test_separated_mixture_and_given_grouping(objects):
    dots, labels = gz.blobs(3, 200, 30, random_seed=0)
    groups = sum(gz.evidence(dots[labels == i], objects.resolve(dots), method="laplace").log_evidence for i in range(3))
    assert gz.evidence(dots, objects, labels=labels, method="laplace").log_evidence == pytest.approx(groups)
    mixture = groups + gammaln(4) + gammaln(3) - gammaln(603) + 3 * gammaln(201)
    assert gz.evidence(dots, objects, k=3, method="laplace").log_evidence == pytest.approx(mixture, abs=0.003)


@pytest.mark.parametrize("objects", GAUSSIANS, ids=lambda each: each.name)
def test_overlapping_mixture_and_a_turned_copy(objects):
    """Overlap takes information away, by over a nat here, so this checks Louis's formula."""
    dots, _ = gz.blobs(2, 150, 3.5, random_seed=1)
    laplace = gz.evidence(dots, objects, k=2, method="laplace")
    sampled = gz.evidence(dots, objects, k=2, method="smc", collapsed=True, random_seed=0)
    assert abs(laplace.log_evidence - sampled.log_evidence) < 0.1 + 3 * sampled.se
    assert not laplace.reliable
    turned = 5 * dots[::-1] @ stats.ortho_group.rvs(2, random_state=0) + 100
    moved = gz.evidence(turned, objects, k=2, method="laplace").log_evidence
    assert moved + 600 * np.log(5) == pytest.approx(laplace.log_evidence, abs=1e-4)


def test_aspect_ratio_becomes_circular():
    dots, _ = gz.blobs(1, 15, 0, aspect=2, random_seed=0)
    round_ = gz.evidence(dots, gz.AspectRatio(roundness=1e9)).log_evidence
    assert round_ == pytest.approx(gz.evidence(dots, gz.Circular()).log_evidence, abs=1e-6)


@pytest.mark.parametrize(("n", "aspect", "roundness"), [(1, 1, 2), (3, 5, 0.1), (40, 3, 2), (40, 30, 20)])
def test_aspect_ratio_score_is_the_circular_one_averaged_over_shapes(n, aspect, roundness):
    dots, _ = gz.blobs(1, n, 0, aspect=aspect, random_seed=0)
    prior = {"mean": (0, 0), "kappa": 0.5, "nu": 2.5, "scale": 0.7}
    score = gz.AspectRatio(**prior, roundness=roundness).log_marginal(dots)
    turned = (dots @ [1, 1j]) * np.exp(1j * np.linspace(0, np.pi, 300, endpoint=False))[:, None]

    def density(log_aspect):
        squeezed = np.stack((turned.real / np.exp(log_aspect / 2), turned.imag * np.exp(log_aspect / 2)), axis=-1)
        spread = np.square(squeezed).sum(axis=(1, 2)) - np.square(squeezed.sum(axis=1)).sum(axis=1) / (n + 0.5)
        circular = stats.multivariate_t(np.zeros(2 * n), 0.7 / 2.5, df=5).logpdf(
            np.outer(np.sqrt(spread), np.eye(2 * n)[0])
        )
        weight = stats.expon.pdf(np.cosh(log_aspect) - 1, scale=1 / roundness) * np.sinh(log_aspect)
        return weight * np.exp(circular - score).mean() * 0.5 / (n + 0.5)

    assert integrate.quad(density, 0, 8, points=[0.5, 1, 2, 3])[0] == pytest.approx(1, abs=1e-6)
