from dataclasses import replace

import numpy as np
import pymc as pm
import pytest
from test_saving import assert_round_trip

import gestaltzoo as gz

DOTS, _ = gz.blobs(2, 12, 6, random_seed=0)


def failed(diagnosis):
    return {finding.check for finding in diagnosis.findings if not finding.passed}


@pytest.mark.xdist_group("circular")
def test_a_mixture_passes_though_its_labels_switch(tmp_path):
    result = gz.evidence(DOTS, gz.Circular(), k=2, method="smc", random_seed=0)
    diagnosis = gz.diagnose(result, random_seed=0)
    assert [finding.check for finding in diagnosis.findings] == [
        "R-hat", "ESS", "Ranks", "Schedule", "Evidence", "Posterior predictive",
    ]  # fmt: skip
    assert not failed(diagnosis)
    assert diagnosis.replicates.shape == (400, 24, 2)
    assert len(assert_round_trip(diagnosis, tmp_path / "a.nc").plot().subfigs) == 3


@pytest.mark.xdist_group("circular")
def test_chains_that_disagree_fail():
    result = gz.group(DOTS, gz.Circular(), 2.0, method="smc", random_seed=0)
    assert not failed(gz.diagnose(result, random_seed=0))
    labels = result.sample.labels.copy()
    labels[:2] = 0
    diagnosis = gz.diagnose(replace(result, sample=result.sample._replace(labels=labels)), random_seed=0)
    assert failed(diagnosis) >= {"R-hat", "Ranks"}
    assert "more `particles`" in diagnosis.verdict


@pytest.mark.xdist_group("circular")
def test_a_model_that_cannot_make_the_display_fails():
    lattice = np.indices((6, 6)).reshape(2, -1).T
    assert failed(gz.diagnose(gz.evidence(lattice, gz.Circular()), random_seed=0)) == {"Posterior predictive"}


def test_a_users_model_with_too_few_chains():
    with pm.Model():
        pm.Normal("y", pm.Normal("mu"), observed=[0.3, 1.2])
        diagnosis = gz.diagnose(gz.smc(chains=3, random_seed=0))
    assert "Evidence" in failed(diagnosis)
    with pytest.raises(gz.InputError, match="not a Count"):
        gz.diagnose(gz.count(DOTS, method="bic"))


@pytest.mark.parametrize("kind", [gz.Circular, gz.Elliptical, gz.AspectRatio])
def test_sampler_over_groupings_is_calibrated(kind):
    assert gz.calibrate(kind(kappa=0.2), 6, 100, alpha=1.0, random_seed=0, cores=1).passed


@pytest.mark.parametrize("seed", range(3))
def test_one_grouping_has_one_log_joint_in_every_chain(seed):
    grouping = gz.group(gz.blobs(3, 20, 6, random_seed=seed)[0], random_seed=0)
    joints = grouping.idata["posterior"]["log_joint"].values
    assert len(np.unique(joints[joints > joints.max() - 1e-9])) == 1


def test_groupings_of_simulated_parts_are_calibrated():
    assert gz.calibrate(gz.Part(), 5, 20, alpha=1.0, random_seed=0, cores=1).passed


def test_a_wrong_prior_on_groups_fails_calibration():
    result = gz.calibrate(
        gz.Circular(kappa=0.2), 6, 100, alpha=1.0, truth=gz.Circular(kappa=0.002), random_seed=0, cores=1
    )
    assert not result.passed
    assert "Do not use" in result.verdict


@pytest.mark.xdist_group("circular")
@pytest.mark.parametrize(("scale", "passes"), [(1.0, True), (50.0, False)])
def test_calibration_of_one_object(scale, passes, tmp_path):
    result = gz.calibrate(gz.Circular(scale=1.0), 2, 25, truth=gz.Circular(scale=scale), random_seed=0, cores=1)
    assert list(result.ranks) == ["sd", "center[0]", "center[1]", "log likelihood"]
    assert assert_round_trip(result, tmp_path / "a.nc").passed == passes
    assert result.plot().axes
