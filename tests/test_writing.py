"""An output is what its name says, never takes the place of an input, and fails in one sentence."""

import os
import subprocess
import sys

import matplotlib as mpl
import matplotlib.pyplot as plt
import openpyxl
import pandas as pd
import pytest
from test_batches import DISPLAYS, write
from test_cli import run

import gestaltzoo as gz
from gestaltzoo.displays.reading import EXAMPLE
from gestaltzoo.reports.panels import Panel, plot

# A limit on the size of files fails a write part of the way through, as a full disk does, and needs no privilege.
FULL_DISK = """
import resource, sys
from gestaltzoo.__main__ import main
limit = int(sys.argv.pop(1))
resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
main()
"""


def on_a_full_disk(limit, *arguments):
    command = [sys.executable, "-B", "-c", FULL_DISK, *map(str, (limit, *arguments))]
    done = subprocess.run(command, capture_output=True, text=True)
    done.stderr = "".join(line for line in done.stderr.splitlines(True) if "is compiling" not in line)
    return done


@pytest.mark.parametrize(
    ("option", "name"), [("--out", "a.nc"), ("--out", "a.csv"), ("--out", "a.xlsx"), ("--report", "a.html")]
)
def test_a_full_disk_is_one_sentence_and_leaves_the_old_file(option, name, tmp_path):
    gz.count(gz.example(), method="bic").report(tmp_path / "a.html")  # fills the caches
    os.replace(tmp_path / "a.html", tmp_path / name)
    before = (tmp_path / name).read_bytes()
    done = on_a_full_disk(100, "count", EXAMPLE, "--method", "bic", option, tmp_path / name)
    assert (done.returncode, done.stderr) == (2, f"Error: Cannot write {tmp_path / name}: File too large.\n")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_full_disk_under_a_journal_loses_only_its_last_line(tmp_path):
    source, out = write(tmp_path / "in.csv", DISPLAYS), tmp_path / "out.nc"
    arguments = ["count", source, "--method", "bic", "--cores", 1, "--out", out]
    for limit in (10, 1500):
        done = on_a_full_disk(limit, *arguments)
        assert (done.returncode, done.stderr) == (2, f"Error: Cannot write {out}.journal: File too large.\n")
    assert "taken from an earlier run" in run(*arguments).stdout
    assert gz.load(out)["p_k"].equals(gz.count(DISPLAYS, method="bic", cores=1)["p_k"])
    assert on_a_full_disk(10, *arguments[:-2]).returncode == 0


def test_python_never_overwrites_what_it_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = write(tmp_path / "in.csv", DISPLAYS)
    before, many = source.read_bytes(), gz.read_many("in.csv")
    for suffix in ("csv", "nc", "html"):
        os.symlink(source, f"soft.{suffix}")
        os.link(source, f"hard.{suffix}")
    for displays in (many, list(many.values()), {"own": DISPLAYS["d0"], "read": many["d1"]}):
        for out in ("in.csv", source, "soft.csv", "hard.nc"):
            with pytest.raises(gz.InputError, match="would overwrite"):
                gz.count(displays, out=out)
    responses = pd.DataFrame({"participant": "p", "display": list(many), "count": 1})
    results = [gz.group(many["d0"]), gz.count(dots=many["d0"]), gz.fit("in.csv", responses, "circular:bic")]
    for result in [*results, gz.diagnose(results[0])]:
        for call, out in ((result.save, "soft.nc"), (result.save, "hard.nc"), (result.report, "soft.html")):
            with pytest.raises(gz.InputError, match="would overwrite"):
                call(out)
    assert source.read_bytes() == before


@pytest.mark.parametrize(
    "name", ["loop.nc", "loop.nc/a.nc", "a" * 300 + ".nc", "a/" * 3000 + "a.nc", "missing/a.nc", "a.mat", "a.nc.gz"],
    ids=lambda name: name[:12],
)  # fmt: skip
def test_a_name_that_will_not_do_is_refused_before_any_work(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.symlink("loop.nc", "loop.nc")
    result = gz.evidence(gz.example())
    monkeypatch.setattr("gestaltzoo.inference.problem.Problem.of", None)
    for call in (result.save, result.report, lambda out: gz.count(DISPLAYS, out=out)):
        with pytest.raises(gz.InputError, match="Cannot write"):
            call(name)
    for option in ("--out", "--report"):
        done = run("count", EXAMPLE, option, name)
        assert (done.exit_code, done.stderr.count("\n"), done.stderr[:19]) == (2, 1, "Error: Cannot write")
    assert os.listdir() == ["loop.nc"]


@pytest.mark.parametrize("name", ["a" * 252 + ".nc", "plain", "alpha-0.5", "A.NC"], ids=lambda name: name[:12])
def test_names_that_give_netcdf(name, tmp_path):
    assert gz.count(DISPLAYS, cores=1, out=tmp_path / name).equals(gz.load(tmp_path / name))
    assert os.listdir(tmp_path) == [name]


def test_tables_are_what_their_names_say_and_text_stays_text(tmp_path, monkeypatch):
    names = ["=1+1", "#N/A", "007", "Łukasz", "bell\a"]
    displays = dict.fromkeys(names, DISPLAYS["d1"])
    for suffix in ("xlsx", "tsv"):
        found = gz.count(displays, k_max=2, method="bic", cores=1, out=tmp_path / f"a.{suffix}")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"][1::2]
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in [*names[:4], "bell\\x07"]]
    for table in (pd.read_excel(tmp_path / "a.xlsx"), pd.read_csv(tmp_path / "a.tsv", sep="\t")):
        assert table["p_k"].to_numpy() == pytest.approx(found["p_k"].to_numpy().ravel(), rel=1e-12)
    monkeypatch.setattr("gestaltzoo.batches.spreadsheets.SHEET_ROWS", 3)
    assert run("count", EXAMPLE, "--k-max", 3, "--out", tmp_path / "b.xlsx").exit_code == 0
    assert [list(sheet["k"]) for sheet in pd.read_excel(tmp_path / "b.xlsx", None).values()] == [[1, 2], [3]]
    with pytest.raises(gz.InputError, match="end its name in .nc"):
        gz.count(gz.example()).save(tmp_path / "c.xlsx")


def test_simulated_responses_are_written_as_their_name_says(tmp_path):
    arguments = ["simulate", "two-clusters", "--trials", 2, "--observer", "code1", "--responses"]
    assert "end its name in .csv" in run(*arguments, tmp_path / "a.nc").stderr
    assert run(*arguments, tmp_path / "a.xlsx").exit_code == 0
    assert pd.read_excel(tmp_path / "a.xlsx")["participant"].tolist() == ["simulated code1"] * 2


def test_a_name_that_the_terminal_cannot_show(tmp_path):
    source, page = tmp_path / "Łódź.csv", tmp_path / "page.html"
    source.write_text(
        "display,x,y\n" + "".join(f"{who},{i},{i % 2}\n" for who in ("Łukasz", "Zoë") for i in range(4)), "utf-8"
    )
    done = subprocess.run(
        [sys.executable, "-m", "gestaltzoo", "count", source, "--cores", "1", "--report", page],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, encoding="cp1252",
    )  # fmt: skip
    assert (done.returncode, "\\u0141ukasz" in done.stdout, "Zoë" in done.stdout) == (0, True, True)
    assert "Łukasz" in page.read_text("utf-8")


def test_ticks_are_typeset_under_a_style_with_mathtext():
    def draw(figure):
        left, right = figure.subplots(1, 2)
        left.bar(["$a^$", "b"], [1e9, 2e9])
        right.loglog([1, 3], [1, 1e4])

    with mpl.rc_context({"axes.formatter.use_mathtext": True}):
        assert Panel("", draw).png()
        for figure in (plot([Panel("", draw)]), gz.group(gz.example()).plot()):
            figure.draw_without_rendering()
            texts = [each for each in figure.findobj(mpl.text.Text) if "$" in each.get_text()]
            assert texts
            assert all(each.get_parse_math() == ("mathdefault" in each.get_text()) for each in texts)
            plt.close(figure)
