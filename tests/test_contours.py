import brute
import numpy as np
import pytest
from scipy import integrate, optimize, stats
from scipy.interpolate import BSpline
from sklearn.metrics import adjusted_rand_score

import gestaltzoo as gz
from gestaltzoo.displays.stimuli.specimens import CONTOURS, in_clutter, wandering
from gestaltzoo.inference.groupings.scores import Scores
from gestaltzoo.inference.tree.regrowing import regrown_tree
from gestaltzoo.models.scores import python_scorer


def moved(dots, angle, scale):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return (dots @ turn + [40, -7]) * scale


@pytest.mark.parametrize("name", CONTOURS)
def test_plain_contours_are_found_at_any_scale_and_angle(name):
    for seed, scale in enumerate((1e-3, 1, 250)):
        dots, truth = gz.dotted(name, random_seed=seed)
        labels = gz.group(moved(dots, seed + 0.3, scale), gz.Contour()).labels
        assert labels.max() == truth.max()
        assert adjusted_rand_score(truth, labels) > 0.6  # a dot at the corner or the crossing may go either way


def test_moving_a_display_changes_its_evidence_only_by_its_unit():
    dots = wandering(12, random_seed=0)
    for objects in gz.Contour(), gz.Clutter():
        plain, other = (objects.resolve(each).log_marginal(each) for each in (dots, moved(dots[::-1] * [1, -1], 2, 50)))
        assert other == pytest.approx(plain - 24 * np.log(50), abs=1e-6)


@pytest.mark.parametrize(
    "dots",
    [
        [[0, 0]],
        [[0, 0], [1, 1]] * 5,
        [[i, 0] for i in range(5)],
        [[i, j] for i in range(3) for j in range(3)],
        [[2, 2]] * 3,
    ],
    ids=["one", "repeated", "row", "lattice", "same"],
)
@pytest.mark.parametrize("objects", [gz.Contour(), gz.Contour.published(), gz.Clutter()], ids=lambda each: each.name)
def test_degenerate_displays_have_finite_scores(dots, objects):
    assert np.isfinite(gz.group(dots, objects, method="exact").log_evidence)
    assert np.isfinite(gz.group(dots, objects, method="bhc").log_evidence)


def test_smc_and_laplace_against_an_importance_sampler():
    """Chains that start at the joint mode alone come out 0.8 nats low on these dots."""
    dots = wandering(16, random_seed=16)
    contour = gz.Contour().resolve(dots)
    sampled = gz.smc(gz.model(dots, contour), chains=16, random_seed=0)
    draws = [sampled.idata.posterior[name].values for name in ("center", "heading", "curvature", "reach")]
    near = np.column_stack([each.reshape(16 * 250, -1) for each in draws])
    truth, se = brute.contour_evidence(dots, contour, near, np.random.default_rng(0), 20_000)
    assert abs(sampled.log_evidence - truth) < 4 * np.hypot(se, sampled.se) < 0.25
    assert contour.log_marginal(dots) == pytest.approx(truth, abs=0.3)


def test_smc_is_right_where_the_headings_range_ends():
    """The evidence does not depend on the angle, but at this one the posterior is cut in two."""
    line = np.random.default_rng(0).normal(np.arange(10)[:, None] * [1, 0], 0.05)
    a, b = (gz.smc(gz.model(moved(line, angle, 1), gz.Contour()), chains=16, random_seed=0) for angle in (0.5, -1))
    assert abs(a.log_evidence - b.log_evidence) < 4 * np.hypot(a.se, b.se) < 0.4


def test_a_contours_density_is_normalised_even_when_it_closes():
    import pytensor.tensor as pt

    axis = {"center": [0.0, -2.0], "heading": 0.3, "curvature": 0.5, "reach": 7.0, "sd": 0.2}
    axis |= {"polynomial": np.eye(12)[3] * 0.6, "mass": 2 * stats.gennorm.cdf(np.pi / 3.5, 4) - 1}
    grid = np.stack(np.meshgrid(*[np.arange(-7.005, 7, 0.02)] * 2), axis=-1)
    logp = gz.Contour().logp(pt.as_tensor(grid), **{name: pt.as_tensor(value) for name, value in axis.items()})
    assert np.exp(logp.eval(mode="FAST_COMPILE")).sum() * 0.02**2 == pytest.approx(1, abs=0.003)


def test_the_search_finds_what_the_exact_sum_finds():
    dots = gz.dotted("cross", random_seed=0)[0][[2, 3, 4, 5, 6, 7, 12, 13, 14, 15, 16, 17]]
    exact = gz.group(dots, gz.Contour(), method="exact")
    greedy, regrown = gz.group(dots, gz.Contour(), method="bhc").tree, regrown_tree(exact.problem)
    assert regrown.labels.tolist() == exact.labels.tolist() == [0] * 6 + [1] * 6
    assert greedy.log_evidence + 1 < regrown.log_evidence <= exact.log_evidence
    for node, score in enumerate(regrown.scores):
        assert score == pytest.approx(exact.objects.log_marginal(dots[regrown.members(node)]))


def test_a_contour_is_found_in_clutter():
    scores = []
    for seed in range(8):
        dots, truth = in_clutter(random_seed=seed)
        found = gz.group(dots, gz.AnyOf(gz.Contour(), gz.Clutter()))
        on_contour = found.class_probabilities.values[found.labels, 0] > 0.5
        scores.append(2 * (on_contour & (truth == 0)).sum() / (15 + on_contour.sum()))
    assert np.mean(scores) > 0.8


def test_each_group_gets_its_class():
    rng = np.random.default_rng(0)
    groups = [rng.normal([-8, 6], 1.5, (15, 2)), wandering(15, random_seed=1) + 3, rng.uniform(-14, 14, (30, 2))]
    objects = gz.AnyOf(gz.Elliptical(), gz.Contour(), gz.Clutter(), weights=(1, 2, 5)).resolve(np.vstack(groups))
    for i, dots in enumerate(groups):
        joints = np.log([1 / 8, 2 / 8, 5 / 8]) + [each.log_marginal(dots) for each in objects.classes]
        assert objects.scorer(dots).of(np.arange(len(dots))) == pytest.approx(np.logaddexp.reduce(joints))
        assert list(objects.class_probabilities(dots).values())[i] > 0.9


def published_by_quadrature(dots, objects, q):
    """Eq. 5.9, with every integral done numerically."""
    curve = BSpline([0, 0, 0, 0, 1 / 3, 2 / 3, 1, 1, 1, 1], q.reshape(6, 2) / objects.unit, 3)
    t = np.linspace(0, 1, 4001)
    ribs = np.linalg.norm(dots[:, None] / objects.unit - curve(t), axis=2).min(axis=1)
    f1, f2 = (integrate.trapezoid(np.square(curve(t, order)).sum(axis=1), t) for order in (1, 2))
    shape = objects.sigma * (np.eye(len(ribs)) + 1 / objects.kappa)
    of_ribs = stats.multivariate_t(np.full(len(ribs), objects.mu), shape, df=objects.nu).logpdf(ribs)
    return of_ribs + stats.expon.logpdf([f1, f2], scale=[1 / objects.lambda1, 1 / objects.lambda2]).sum()


def test_published_score_is_the_maximum_of_its_equation():
    dots = 3 * wandering(7, random_seed=0)
    objects = gz.Contour.published().resolve(dots)
    score, q = objects.log_marginal(dots), objects.control_points(dots).ravel()
    assert published_by_quadrature(dots, objects, q) == pytest.approx(score, abs=0.002)
    better = optimize.minimize(lambda x: -published_by_quadrature(dots, objects, x), q, options={"maxiter": 8})
    assert -better.fun < score + 0.01


def test_published_score_breaks_long_contours_and_is_no_evidence():
    published = gz.Contour.published()
    counts = {
        name: gz.group(gz.dotted(name, 0.05, 0)[0], published, 0.1, method="bhc").labels.max() + 1 for name in CONTOURS
    }
    assert counts["corner"] == counts["gap"] == 2 < counts["line"]
    dots = wandering(5, random_seed=0)
    assert not gz.evidence(dots, published).reliable
    for call in gz.model, gz.validate, lambda dots, each: gz.AnyOf(each, gz.Clutter()):
        with pytest.raises(gz.InputError, match="not a density|not an evidence"):
            call(dots, published)


def test_named_hypotheses_against_brute_force():
    dots = wandering(6, 0.5, random_seed=0)
    truth = brute.Posterior(dots, gz.Contour(), 0.5)
    counts, in_order = truth.labels.max(axis=1) + 1, (np.diff(truth.labels) >= 0).all(axis=1)
    masses = np.array([truth.weights[each].sum() for each in (counts == 1, (counts == 2) & in_order, counts == 3)])
    found = gz.compare_hypotheses(dots, {"one": ["a"] * 6, "two": gz.splits(6), "three": 3}, gz.Contour())
    assert found.p.values == pytest.approx(masses / masses.sum())
    assert (found.labels.max(axis=1) + 1).tolist() == [1, 2, 3]
    assert np.isnan(found.se).all()
    assert found.plot().axes


def test_a_lattice_groups_along_its_shorter_spacing():
    columns, rows = np.divmod(np.arange(25), 5)
    hypotheses = {"rows": rows, "columns": columns}
    p = [gz.compare_hypotheses(np.c_[columns, rows * a], hypotheses, gz.Contour())["rows"] for a in (0.9, 1, 1.1)]
    assert p[0] < 0.1 < 0.9 < p[2]
    assert p[1] == pytest.approx(0.5, abs=1e-3)


def test_named_hypotheses_by_smc_cover_the_exact_answer():
    dots, labels = gz.blobs(2, 3, 4, random_seed=0)
    exact, sampled = (
        gz.compare_hypotheses(dots, {"one": 1, "two": labels}, gz.Circular(), method=method, random_seed=0)
        for method in ("fast", "smc")
    )
    assert (abs(sampled.log_joints - exact.log_joints) < 4 * sampled.se).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gz.Contour(noise=0), "noise must be"),
        (lambda: gz.Contour(mean=3), "mean must be"),
        (lambda: gz.Contour.published(lambda1=-1), "lambda1 must be"),
        (lambda: gz.Clutter(axes=(1, 0)), "axes must be"),
        (lambda: gz.AnyOf(gz.Contour()), "two or more"),
        (lambda: gz.AnyOf(gz.Contour(), gz.Clutter(), weights=[1]), "one weight for each"),
        (lambda: gz.AnyOf(gz.Contour(), gz.Part()), "cannot be compared"),
        (lambda: gz.compare_hypotheses(np.eye(3, 2), {"a": 2, "b": [0, 0, 1]}), "share a grouping"),
        (lambda: gz.compare_hypotheses(np.eye(3, 2), {"a": 1, "b": [0, 1]}), "one label for each"),
        (lambda: gz.compare_hypotheses(np.eye(60, 2), {"a": 1, "b": 51}), "at most 50"),
    ],
)
def test_bad_settings_are_named(call, message):
    with pytest.raises(gz.InputError, match=message):
        call()


def test_memo_never_gives_another_groups_score():
    asked, rng = [], np.random.default_rng(0)

    def score(members):
        asked.append(members)
        return float((2.0**members).sum())

    scores = Scores.by(python_scorer(score, np.zeros((30, 2))))
    scores = scores._replace(data=scores.data._replace(memo=scores.data.memo[:8]))  # groups keep displacing others
    groups = [np.flatnonzero(rng.random(30) < 0.5) for _ in range(100)]
    assert all(scores.of(group) == scores.of(group[::-1]) == (2.0**group).sum() for group in groups)
    assert len(asked) == 100
    assert all(scores.of(group) == (2.0**group).sum() for group in groups)
