import dataclasses
import json
import pickle
import pkgutil
import shutil
from pathlib import Path

import arviz as az
import numpy as np
import pytest
import xarray as xr
from classes import KnownSpread
from scipy import stats

import gestaltzoo as gz
from gestaltzoo.inference.results.records import RECORDS

DOTS, LABELS = gz.blobs(2, 3, 5, random_seed=0)
RESULTS = {
    "exact evidence": lambda: gz.evidence(DOTS, labels=LABELS),
    "bic count": lambda: gz.count(DOTS, gz.Circular(), method="bic"),
    "collapsed count": lambda: gz.count(DOTS, method="smc", collapsed=True, random_seed=0),
    "exact grouping": lambda: gz.group(DOTS, gz.AspectRatio(), stats.gamma(2)),
    "sampled grouping": lambda: gz.group(DOTS, method="smc", draws=10, random_seed=0),
    "tree": lambda: gz.group(DOTS, method="bhc"),
    "one dot": lambda: gz.group(DOTS[:1], method="bhc"),
    "pitman-yor tree": lambda: gz.group(DOTS, prior=gz.PitmanYor(stats.gamma(2), 0.3), method="bhc"),
    "finite mixtures": lambda: gz.group(DOTS, prior=gz.FiniteMixtures(stats.geom(0.3), 2)),
    "own class": lambda: gz.group(DOTS, KnownSpread()),
}


def assert_round_trip(result, path):
    result.save(path)
    loaded = gz.load(path)
    assert type(loaded) is type(result)
    assert loaded.to_dict() == result.to_dict()
    assert repr(loaded) == repr(result)
    for name, value in result.worked_out().items():
        other = getattr(loaded, name)
        assert value.equals(other) if isinstance(value, xr.DataTree) else np.array_equal(value, other)
    return loaded


@pytest.mark.parametrize("name", RESULTS)
def test_round_trip(name, tmp_path):
    loaded = assert_round_trip(RESULTS[name](), tmp_path / "result.nc")
    assert_round_trip(loaded, tmp_path / "result.nc")


@pytest.mark.xdist_group("elliptical")
@pytest.mark.parametrize("chains", [1, 2, 3])
def test_xarray_and_arviz_open_a_sampled_result(chains, tmp_path):
    result = gz.evidence(DOTS, method="smc", chains=chains, random_seed=0)
    assert_round_trip(result, tmp_path / "result.nc")
    assert xr.load_dataset(tmp_path / "result.nc")["log_evidence"] == result.log_evidence
    with az.from_netcdf(tmp_path / "result.nc") as opened:
        assert az.loo(opened).elpd == az.loo(result.idata).elpd


def test_a_loaded_result_goes_on_working(tmp_path):
    result = gz.group(DOTS)
    assert assert_round_trip(result, tmp_path / "a.nc").predictive([0, 0]) == result.predictive([0, 0])
    with pytest.raises(gz.InputError, match="code of KnownSpread"):
        assert_round_trip(gz.group(DOTS, KnownSpread()), tmp_path / "b.nc").predictive([0, 0])


def test_an_interrupted_write_leaves_the_old_file(tmp_path, monkeypatch):
    gz.evidence(DOTS).save(tmp_path / "result.nc")
    before = (tmp_path / "result.nc").read_bytes()

    def interrupted(descriptor):
        raise KeyboardInterrupt

    monkeypatch.setattr("os.fsync", interrupted)
    with pytest.raises(KeyboardInterrupt):
        gz.count(DOTS).save(tmp_path / "result.nc")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_other_files_are_refused(tmp_path):
    def written(**attributes):
        xr.Dataset(attrs=attributes).to_netcdf(tmp_path / "file.nc")
        return tmp_path / "file.nc"

    with pytest.raises(gz.InputError, match="upgrade"):
        gz.load(written(gestaltzoo_format=99))
    for tag, fields in (("hologram", {}), ("circular", {"glow": 1})):
        with pytest.raises(gz.InputError, match="does not know; upgrade"):
            gz.load(written(gestaltzoo_format=2, layout=json.dumps({"tag": tag, "fields": fields, "known": {}})))
    with pytest.raises(gz.InputError, match="not a result"):
        gz.load(written())
    for kind in ("pathlib:Path", "gestaltzoo.inference.results.storage:Path"):
        with pytest.raises(gz.InputError, match="not a result"):
            gz.load(written(gestaltzoo_format=1, layout=json.dumps({"type": kind, "fields": {}, "known": {}})))
    with pytest.raises(gz.InputError, match="not a result"):
        gz.load(__file__)
    with pytest.raises(gz.InputError, match="No such file"):
        gz.load(tmp_path / "missing.nc")


@pytest.mark.parametrize("name", RESULTS)
def test_results_can_be_sent_to_another_process(name):
    result = RESULTS[name]()
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


@pytest.mark.parametrize("archive", sorted(Path(__file__).with_name("saved").glob("*.zip")), ids=lambda path: path.stem)
def test_files_of_every_format_still_open_whole(archive, tmp_path):
    """Each file lies beside what its result's `to_dict` gave when it was saved. An archive is never made again."""
    shutil.unpack_archive(archive, tmp_path)
    for path in sorted(tmp_path.glob("*.nc")):
        loaded, saved = gz.load(path), json.loads(path.with_suffix(".json").read_text())
        is_batch = isinstance(loaded, xr.Dataset)
        numbers = {name: each.values.tolist() for name, each in loaded.items()} if is_batch else loaded.to_dict()
        now = dict(leaves(json.loads(json.dumps(numbers))))
        for place, value in leaves(saved):
            tolerance = 1e-3 if "weight" in place else 1e-9
            assert now[place] == pytest.approx(value, abs=tolerance, nan_ok=True), (path.name, place)
        if not is_batch:
            assert_round_trip(loaded, tmp_path / "again.nc")
            old, new = (set(arrays(xr.load_datatree(each))) for each in (path, tmp_path / "again.nc"))
            assert all(name.endswith(DERIVED) for name, data in old if data not in {data for _, data in new}), path.name


DERIVED = ("sample.log_joint", "alpha.values", "alpha.log_masses")  # of format 1: they follow from what is kept


def arrays(tree):
    for node in tree.subtree:
        yield from ((name, str(each.values.tolist())) for name, each in node.data_vars.items())


def test_the_format_lists_every_field_of_every_result():
    kinds = {tag: pkgutil.resolve_name(f"gestaltzoo.{each.path}") for tag, each in RECORDS.items()}
    for tag, kind in kinds.items():
        own = getattr(kind, "_fields", None) or [f.name for f in dataclasses.fields(kind) if f.init and f.compare]
        assert sorted(own) == sorted(RECORDS[tag].fields), tag
    public = [each for name in gz.__all__ if isinstance(each := getattr(gz, name), type)]
    assert {each for each in public if hasattr(each, "save")} <= set(kinds.values())


def test_a_file_names_no_code_and_is_compressed(tmp_path):
    result = gz.parts(gz.silhouette("animal"))
    result.save(tmp_path / "parts.nc")
    assert "gestaltzoo." not in xr.load_dataset(tmp_path / "parts.nc").attrs["layout"]
    assert (tmp_path / "parts.nc").stat().st_size < result.idata.nbytes / 10


def test_an_old_library_is_not_taken_for_a_damaged_file(tmp_path, monkeypatch):
    gz.evidence(DOTS).save(tmp_path / "result.nc")
    monkeypatch.delattr(xr, "load_datatree")
    with pytest.raises(gz.InputError, match="too old.*upgrade xarray"):
        gz.load(tmp_path / "result.nc")


def leaves(value, place=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*place, key))
    else:
        yield place, value
