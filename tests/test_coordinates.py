"""Whatever names and coordinates PyMC accepts reach `idata`, and come back from a file."""

import datetime as dt
import enum
from decimal import Decimal

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr

import gestaltzoo as gz

pytestmark = pytest.mark.xdist_group("coordinates")
LABELS = {
    "multiindex": pd.MultiIndex.from_product([["a"], [1, 2]], names=["letter", "number"]),
    "multiindex of dates": pd.MultiIndex.from_product([pd.date_range("2020", periods=2), [0.5]]),
    "ragged tuples": [("a",), ("a", (1, None))],
    "intervals": pd.interval_range(0, 2),
    "cut": pd.cut([1.0, 2.0], 2),
    "intervals of dates": pd.interval_range(pd.Timestamp("2020"), periods=2),
    "categorical": pd.Categorical(["b", "a"]),
    "timestamps": pd.date_range("2020", periods=2),
    "zoned": pd.date_range("2020-03-29", periods=2, tz="Europe/Warsaw"),
    "days": np.array(["2020-01-01", "NaT"], dtype="datetime64[D]"),
    "dates": [dt.date(2020, 1, 1), dt.date(2020, 1, 2)],
    "times": [dt.time(9), dt.time(10, 30)],
    "periods": pd.period_range("2020-01", periods=2, freq="M"),
    "durations": pd.to_timedelta([1, 2], unit="ms"),
    "mixed": [1, "1"],
    "none": [None, "a"],
    "nan": ["a", np.nan],
    "flags": [True, False],
    "decimals": [Decimal("0.1"), Decimal("0.2")],
    "complex": [1j, 2j],
    "bytes": [b"a", b"\xff"],
    "huge": [2**70, 1],
    "text": ["Łukasz/", ""],
    "null": ["a\0b", "\udc80"],
    "repeated": ["a", "a"],
}


def fitted(labels, dim="place", name="mu"):
    with pm.Model(coords={dim: labels}):
        pm.Normal("y", pm.Normal(name, dims=dim), observed=[0.0, 1.0], dims=dim)
        return gz.smc(chains=2, draws=16, particles=16, target_se=9, random_seed=0)


def through_a_file(result, path):
    result.save(path)
    assert xr.load_datatree(path)["posterior"].sizes["draw"] == 16
    return gz.load(path).idata


@pytest.mark.parametrize("kind", LABELS)
def test_labels_keep_their_values_and_types(kind, tmp_path):
    result = fitted(LABELS[kind])
    loaded = through_a_file(result, tmp_path / "a.nc")
    assert loaded.equals(result.idata)
    for idata in (result.idata, loaded):
        for found, given in zip(idata["posterior"].indexes["place"], LABELS[kind], strict=True):
            assert found == given or (pd.isna(found) and pd.isna(given))
    assert len(az.summary(loaded, kind="stats")) == 2


def test_rows_of_an_array_are_tuples_and_other_objects_are_saved_as_text(tmp_path):
    assert list(through_a_file(fitted(np.eye(2)), tmp_path / "a.nc")["posterior"].indexes["place"]) == [(1, 0), (0, 1)]
    loaded = through_a_file(fitted(list(enum.Enum("Side", "LEFT RIGHT"))), tmp_path / "a.nc")
    assert list(loaded["posterior"].indexes["place"]) == ["Side.LEFT", "Side.RIGHT"]


@pytest.mark.parametrize(
    ("dim", "name", "their_dim", "their_name"),
    [
        ("km/h", "mu", "km_h", "mu"),
        ("km/h", "km_h", "km_h_", "km_h"),
        (".", "draw", "._", "draw_"),
        ("stage", "posterior", "stage", "posterior"),
        ("µ m", "σ (a.u.)", "µ m", "σ (a.u.)"),  # noqa: RUF001
    ],
)
def test_names_change_only_where_they_must(dim, name, their_dim, their_name, tmp_path):
    result = fitted([30, 50], dim, name)
    loaded = through_a_file(result, tmp_path / "a.nc")
    assert loaded.equals(result.idata)
    assert loaded["posterior"][their_name].sel({their_dim: 50}).dims == ("chain", "draw")


def test_a_dimension_that_comes_twice_or_does_not_fit(tmp_path):
    with pm.Model(coords={"a": ["p", "q"]}):
        mu = pm.Normal("mu", dims="a")
        pm.Deterministic("outer", mu[:, None] * mu, dims=("a", "a"))
        pm.Deterministic("first", mu[:1], dims="a")
        pm.Normal("y", mu, observed=[0.0, 1.0])
        result = gz.smc(chains=2, draws=16, particles=16, target_se=9, random_seed=0)
    posterior = through_a_file(result, tmp_path / "a.nc")["posterior"]
    assert np.allclose(posterior["outer"].sel(a="p", outer_dim_1="q"), posterior["mu"].prod("a"))
    assert posterior["first"].shape == (2, 16, 1)
