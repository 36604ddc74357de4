import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import gestaltzoo as gz

DOTS = np.array([[1.5, -2.25], [30.0, 4.5], [-0.125, 6.0], [7.75, 0.008]])


def rows(template, comma=False):
    text = "".join(template.format(x=x, y=y, i=i + 1) + "\n" for i, (x, y) in enumerate(DOTS))
    return text.replace(".", ",") if comma else text


@pytest.fixture
def write(tmp_path):
    def write(text, name="dots.csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n" + rows("{x},{y}"),
        "\ufeffX, Y \r\n" + rows("{x}, {y}\r"),
        "x,y\r" + rows("{x},{y}").replace("\n", "\r"),
        rows("{x},{y}"),
        rows("{i},{x},{y}"),
        rows("  {x:e}   {y:e}"),
        rows("{x} {y}", comma=True),
        "# x y\n" + rows("{x} {y}"),
        "# made 2020 01 02\n" + rows("{x} {y}"),
        "x;y\n" + rows("{x};{y}", comma=True),
        "sep=;\nx;y;\n" + rows("{x};{y};", comma=True),
        "y\tnote\tx\n" + rows("{y}\ta, b\t{x}"),
        "Experiment 1, run 2\n\nx,y,\n" + rows("{x},{y},\n,,"),
        "Experiment 1\n" + rows("{x},{y}"),
        '"","x","y"\n' + rows('"{i}",{x},{y}'),
        '"x" "y"\n' + rows('"{i}" {x} {y}'),
        "X,x,y\n" + rows("{i},{x},{y}"),
        ",0,1\n" + rows("{i},{x},{y}"),
        "duration,waiting,kind\n" + rows("{x},{y},long"),
        "pos_y,size,pos_x\n" + rows("{y},{i},{x}"),
        "trial,x,y\n" + rows("7,{x},{y}"),
        "x,y,größe\n".encode("latin-1") + rows("{x},{y},3").encode(),
        'x,y\n"[1.5, 30, -0.125, 7.75]","-2.25,4.5,6,0.008"\n',
    ],
)
def test_ordinary_text_reads_as_the_clean_file(write, text):
    assert np.array_equal(gz.read(write(text)).points, DOTS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no dots"),
        ("x,y\n", "no dots"),
        ("x,y\n1,2\n3,oops\n", "line 3, y is 'oops'"),
        ("x,y\n1,2\n3\n", "line 3, y is empty"),
        ("1,oops\n3,4\n5,6\n", "line 1, y is 'oops'"),
        ("NA,NA\n3,4\n5,6\n", "line 1, x is 'NA'"),
        ("x,y\n1,2\ninf,4\n", "line 3, x is 'inf'"),
        ("x,y\n1,5,2,5\n", "Line 2 has 4 cells"),
        ("x,y\n1,2\nTotal,2\n", "line 3"),
        ("a,b,c\n5,2,3\n4,5,6\n", "'a', 'b', 'c'.*--x"),
        ("x,y,z\n1,2,3\n", "three columns"),
        ("x,x,y\n1,2,3\n", "--x"),
        ("0,1\n" + rows("{x},{y}"), "header or a dot"),
        ('x,y\n"1,5","2,5"\n"3,5","4,5"\n', "--decimal"),
        ("x\ty\n1,234\t987\n", "--decimal"),
        ("x;y\n1,5;2.5\n", "--decimal"),
        ('x,y,note\n1,2,"open\n3,4,b\n', "quotation"),
        ("display,x,y\n1,0,0\n2,1,1\n", "2 displays"),
        ("display,x,y\n1,0,0\n,1,1\n", "Line 3"),
        ('x,y\n"[1, 2]","[1]"\n', "2 values of x but 1"),
        ("x,y\n1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_doubtful_text_is_refused_with_its_cause(write, text, cause):
    with pytest.raises(gz.InputError, match=cause):
        gz.read(write(text))


def test_options_settle_doubts(write):
    assert np.array_equal(gz.read(write("a,b,c\n" + rows("{y},9,{x}")), x="c", y="A").points, DOTS)
    assert gz.read(write('x,y\n"1,5","1.002,5"\n'), decimal=",").points.tolist() == [[1.5, 1002.5]]
    assert gz.read(write("x\ty\n1,234\t987\n"), decimal=".").points.tolist() == [[1234, 987]]
    assert list(gz.read_many(write("x,y,cond\n0,0,a\n1,1,b\n"), display="cond")) == ["a", "b"]


def test_long_table_keeps_names_as_text_and_never_pools(write):
    displays = gz.read_many(write("subject,trial,x,y\nA,01,0,0\nA,1,1,1\nB,01,2,2\nA,01,3,3\n"))
    assert {name: each.points[:, 0].tolist() for name, each in displays.items()} == {
        "A/01": [0, 3],
        "A/1": [1],
        "B/01": [2],
    }


def test_one_row_a_trial(write):
    displays = gz.read_many(write('rt,mouse.x,mouse.y\n0.5,"[0.1, 0.2]","[1, 2]"\n0.7,"94,90,3","1,2,3"\n'))
    assert {name: len(each) for name, each in displays.items()} == {"1": 2, "2": 3}


@pytest.mark.parametrize(
    "value",
    [
        DOTS.tolist(),
        [{"x": x, "y": y} for x, y in DOTS.tolist()],
        {"x": DOTS[:, 0].tolist(), "Y": DOTS[:, 1].tolist()},
        {"points": [{"x": x, "y": y} for x, y in DOTS.tolist()], "triangles": [{"p1": 0, "p2": 1, "p3": 2}]},
    ],
)
def test_json(write, value):
    assert np.array_equal(gz.read(write(json.dumps(value), "dots.json")).points, DOTS)
    many = gz.read_many(write(json.dumps({"a": value, "b": value}), "many.json"))
    assert list(many) == ["a", "b"]
    assert np.array_equal(many["b"].points, DOTS)


def test_binary_files(tmp_path):
    np.save(tmp_path / "a.npy", DOTS)
    savemat(tmp_path / "a.mat", {"dots": DOTS, "rt": np.arange(5)})
    pd.DataFrame(DOTS, columns=["X", "Y"]).to_excel(tmp_path / "a.xlsx", startrow=2, startcol=1)
    for name in ("a.npy", "a.mat", "a.xlsx"):
        assert np.array_equal(gz.read(tmp_path / name).points, DOTS)
        (tmp_path / name).write_bytes(b"broken")
        with pytest.raises(gz.InputError, match=name):
            gz.read(tmp_path / name)


def test_matlab_cells_and_variables(tmp_path):
    cell = np.empty(2, dtype=object)
    cell[:] = [DOTS, DOTS[:3]]
    savemat(tmp_path / "a.mat", {"shown": cell, "other": DOTS})
    with pytest.raises(gz.InputError, match="'shown', 'other'.*--variable"):
        gz.read_many(tmp_path / "a.mat")
    assert [len(each) for each in gz.read_many(tmp_path / "a.mat", variable="shown").values()] == [4, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,2\n#DIV/0!,3\n4,5\n", "line 3, x is '#DIV/0!'"),
        ("#REF!,2\n1,3\n4,5\n", "line 1, x is '#REF!'"),
        ("name,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "line 4 sums up"),
    ],
)
def test_what_a_spreadsheet_adds_is_neither_dropped_nor_taken_for_a_dot(text, cause, tmp_path):
    (tmp_path / "dots.csv").write_text(text)
    with pytest.raises(gz.InputError, match=cause):
        gz.read(tmp_path / "dots.csv")


def test_a_long_table_in_any_order(tmp_path):
    rng = np.random.default_rng(0)
    names, dots = rng.integers(50, size=70_000), rng.normal(size=(70_000, 2))
    (tmp_path / "dots.csv").write_text(
        "trial,x,y\n" + "".join(f"{n},{x},{y}\n" for n, (x, y) in zip(names, dots, strict=True))
    )
    displays = gz.read_many(tmp_path / "dots.csv")
    assert all(np.array_equal(displays[str(name)].points, dots[names == name]) for name in range(50))
