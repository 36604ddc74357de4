import json

import numpy as np
import pytest

import gestaltzoo as gz
from gestaltzoo.comparisons.verdicts import count_checks, overall


@pytest.fixture(scope="module")
def dots():
    return gz.blobs(2, 6, 12, random_seed=0)[0]


@pytest.mark.xdist_group("elliptical")
def test_every_route_is_set_against_the_exact_answer(dots):
    result = gz.validate(dots, gz.Elliptical(), 2, random_seed=0)
    table = result.table.sel(objects="elliptical")
    exact = gz.count(dots, k_max=2, method="exact").log_evidences
    for method in ("bic", "bhc"):
        expected = gz.count(dots, k_max=2, method=method)
        assert table["error"].sel(route=method).values == pytest.approx(expected.log_evidences - exact)
        assert table["p_k"].sel(route=method).values == pytest.approx(expected.probabilities)
    assert (abs(table["error"]) < 4 * table["se"]).sel(route="smc").all()
    share = np.exp(gz.group(dots, method="bhc").log_evidence - gz.group(dots, method="exact").log_evidence)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["tree_share"]["elliptical"] == pytest.approx(share)
    assert not result.changes_conclusion
    assert "not change the conclusion" in str(result).split("Verdict:")[1].replace("\n", " ")


@pytest.mark.xdist_group("elliptical")
def test_smc_is_the_reference_past_the_exact_limit():
    result = gz.validate(gz.blobs(2, 15, 10, random_seed=0)[0], gz.Elliptical(), 2, random_seed=0)
    routes = result.routes["elliptical"]
    assert [routes.reference(k).method for k in (1, 2)] == ["exact", "smc"]
    assert "exact" not in routes.complete


def counts(**by_method):
    def count(method, values, se):
        evidences = [gz.Evidence(log_evidence=value, se=se, method=method, reliable=True) for value in values]
        return gz.Count(evidences=tuple(evidences), method=method)

    return {method: count(method, values, 0.1 if method == "smc" else np.nan) for method, values in by_method.items()}


def test_verdict_names_the_route_that_changes_the_conclusion():
    checks = count_checks("round", counts(smc=[0, 2], bic=[3, 0], bhc=[0, 2.1]))
    assert [check.changes for check in checks] == [True, False]
    assert "BIC picks K = 1 (p = 0.95), but SMC picks K = 2 (p = 0.88)" in checks[0].sentence
    assert overall(checks, True).startswith("BIC changes the conclusion. The greedy tree does not")
    assert overall(checks, False).startswith("No verdict")


def test_a_tie_within_the_error_is_no_change():
    (check,) = count_checks("round", counts(smc=[0, 0.2], bic=[0.2, 0]))
    assert not check.changes
