import json

import arviz as az
import brute
import numpy as np
import pytest
from classes import FIXED, KnownSpread
from scipy.special import logsumexp
from test_saving import assert_round_trip

import gestaltzoo as gz
from gestaltzoo.comparisons import loo
from gestaltzoo.inference.running.run import Run

DOTS, _ = gz.blobs(2, 3, 3, random_seed=1)


def averaged(dots, objects, ks):
    return logsumexp([brute.k_component_evidence(dots, objects, k) for k in ks]) - np.log(len(ks))


@pytest.mark.parametrize("ks", [(1,), (2,), (1, 2, 3)])
def test_evidence_and_exact_leave_one_out(ks):
    result = gz.compare_objects(DOTS, FIXED, k=ks[0] if len(ks) == 1 else None, scales=[4])
    totals = {objects.name: averaged(DOTS, objects, ks) for objects in FIXED}
    assert result.bayes_factor("circular").log == pytest.approx(totals["circular"] - totals["elliptical"])
    assert result.best == max(totals, key=totals.get)
    for objects in FIXED:
        without = np.array([averaged(np.delete(DOTS, i, 0), objects, ks) for i in range(len(DOTS))])
        assert result.loo[objects.name].pointwise == pytest.approx(totals[objects.name] - without)
        assert result.table.loc[objects.name, "elpd"] == pytest.approx((totals[objects.name] - without).sum())
        wider = type(objects)(objects.mean, objects.kappa, objects.nu, 4.0)
        found = result.evidence["log_evidence_by_scale"].sel(scale=4, objects=objects.name)
        assert found == pytest.approx(averaged(DOTS, wider, ks))


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_table_is_arvizs_own_and_ignores_units():
    tables = [gz.compare_objects(DOTS * unit, scales=()).table for unit in (1, 1e-90)]
    assert tables[1]["weight"].to_numpy() == pytest.approx(tables[0]["weight"].to_numpy(), abs=1e-3)
    assert (tables[1]["elpd"] - tables[0]["elpd"]).to_numpy() == pytest.approx(2 * len(DOTS) * np.log(1e90))
    idatas = {each.name: gz.group(gz.blobs(1, 12, 0, random_seed=0)[0], each).idata for each in FIXED}
    ours = loo.loo_table(
        {name: loo.LeaveOneOut(az.loo(each, pointwise=True).elpd_i.values) for name, each in idatas.items()}
    )
    theirs = az.compare(idatas, round_to="none")
    for column in ("elpd", "se", "elpd_diff", "dse"):
        assert ours[column].to_numpy() == pytest.approx(theirs[column].to_numpy())


def test_importance_sampling_and_refits_match_the_recursion(monkeypatch):
    dots = np.vstack((gz.blobs(2, 7, 4, random_seed=0)[0], [[9, 9]]))
    exact = gz.compare_objects(dots, k=2, scales=(), method="exact").loo["elliptical"]
    monkeypatch.setattr("gestaltzoo.inference.engines.collapsed_microseconds", lambda problem, k: 0)
    sampled = gz.compare_objects(dots, k=2, scales=(), random_seed=0).loo["elliptical"]
    assert (exact.method, sampled.method[:4], sampled.doubtful) == ("exact", "psis", 0)
    assert sampled.pointwise == pytest.approx(exact.pointwise, abs=0.15)
    full = gz.group(dots, method="exact")
    refitted = loo._refit(full.problem, full.prior, 14, Run(0, False, 1, {}))
    assert refitted == pytest.approx(
        full.log_evidence - gz.group(dots[:14], full.objects, method="exact").log_evidence, abs=0.1
    )


def test_a_class_against_itself():
    dots, _ = gz.blobs(2, 12, 4, random_seed=0)
    result = gz.compare_objects(dots, [gz.Circular(), gz.Circular()], k=2, scales=(), random_seed=0)
    factor = result.bayes_factor()
    assert factor.low < 0 < factor.log < factor.high
    assert "does not tell" in result.verdict


@pytest.mark.parametrize(("aspect", "name"), [(1, "circular"), (3, "elliptical")])
def test_the_generating_shape_wins(aspect, name):
    displays = [gz.blobs(1, 40, 0, aspect=aspect, random_seed=seed)[0] for seed in range(20)]
    assert [gz.compare_objects(dots, k=1, scales=()).best for dots in displays].count(name) >= 18


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"objects": [gz.Circular()]}, "two object classes"),
        ({"k": 2, "k_max": 2}, "not both"),
        ({"scales": [0]}, "scales"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(gz.InputError, match=message):
        gz.compare_objects(DOTS, **arguments)


@pytest.mark.parametrize("objects", [FIXED[1], KnownSpread()], ids=["compiled", "python"])
def test_full_posterior_against_the_tree(objects):
    result = gz.compare_posteriors(DOTS, objects, 1.5)
    full, held = (brute.Posterior(DOTS, objects, 1.5, labels) for labels in (None, brute.consistent(result.tree)))
    assert result.share == pytest.approx(np.exp(held.log_evidence - full.log_evidence))
    slices = brute.Posterior(DOTS, objects, 1.5, result.tree.slices)
    assert result.slice_share == pytest.approx(np.exp(slices.log_evidence - full.log_evidence))
    assert result.p_k_distance == pytest.approx(np.abs(full.p_k - held.p_k).sum() / 2)
    assert result.together_distance[1] == pytest.approx(np.abs(full.together - held.together).max())
    outside = [i for i in np.argsort(-full.joints) if full.labels[i].tolist() not in held.labels.tolist()][:5]
    assert result.missed.tolist() == full.labels[outside].tolist()
    assert np.exp(result.missed_log_probabilities) == pytest.approx(full.weights[outside])
    assert result.holds_best == (full.best.tolist() in held.labels.tolist())

    rebuilt = [gz.group(np.delete(DOTS, i, 0), objects, 1.5, method="bhc").predictive(DOTS[i]) for i in range(6)]
    assert result.table.loc["tree", "elpd"] == pytest.approx(np.log(rebuilt).sum())
    without = [brute.Posterior(np.delete(DOTS, i, 0), objects, 1.5).log_evidence for i in range(6)]
    assert result.loo["full"].pointwise == pytest.approx(full.log_evidence - np.array(without))


@pytest.mark.xdist_group("elliptical")
@pytest.mark.parametrize("n", [1, 2, 6])
def test_everything_on_one_page(n, tmp_path):
    result = gz.compare(DOTS[:n], random_seed=0)
    json.dumps(result.to_dict(), allow_nan=False)
    assert_round_trip(result, tmp_path / "result.nc").report(tmp_path / "page.html", "<b>x</b>")
    page = (tmp_path / "page.html").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>x" not in page
    assert "://" not in page
    assert page.index('class="verdict"') < page.index("data:image/png") < page.index("random_seed")
