import re

import numpy as np
import pandas as pd
import pytest

import gestaltzoo as gz
from gestaltzoo.reports import study


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Folders laid out like the public data, in which simulated participants give the true clusters and slopes."""
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    for name in ("lasso", "colours", "trend-lines"):
        (folder / name).mkdir()
        made = [gz.blobs(2, 4, 15, aspect=2, random_seed=rng) for _ in range(6)]
        dots = pd.concat(pd.DataFrame(each[0], columns=["x", "y"]).assign(display=i) for i, each in enumerate(made))
        trials = pd.DataFrame(
            [(f"simulated {i}", j) for i in range(3) for j in range(6)], columns=["participant", "display"]
        )
        dots.to_csv(folder / name / ("points.csv" if name == "trend-lines" else "displays.csv"), index=False)
        trials.assign(labels="0 0 0 0 1 1 1 1").to_csv(folder / name / "responses.csv.gz", index=False)
        trials.assign(slope=rng.normal(0, 0.1, len(trials))).to_csv(folder / name / "trials.csv", index=False)
    return folder


@pytest.mark.parametrize("name", ["people-perceive", "people-groupings", "people-slopes"])
def test_study_runs_on_data_in_the_stated_layout(name, data, tmp_path):
    setup = study.Setup(data=data, quick=True, cores=1)
    found = study.run(name, setup)
    page = found.write(tmp_path, name, setup).read_text()
    assert found.claims
    assert not re.search(r"\bnan\b", page)
    if name == "people-perceive":
        assert "| perceive | 1.000 ± 0.000 | 1.000 ± 0.000 |" in page
