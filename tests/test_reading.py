import gzip
import json
from collections import Counter

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat
from suggestions import readings, run, sizes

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
        "x,y\n(mm),(mm)\n" + rows("{x},{y}"),
        "across,up\npx,px\n" + rows("{x},{y}"),
        "ID,POSITION_X,POSITION_Y,POSITION_Z\nSpot,X,Y,Z\n,(um),(um),(um)\n" + rows("ID{i},{x},{y},0.0"),
        "screen,1920,1080\nx,y\n" + rows("{x},{y}"),
        "participant,session\nanna,1\n\nx,y\n" + rows("{x},{y}"),
        "Plot of x and y values\nx y\n" + rows("{x} {y}"),
        "trial and display\n" + rows("{x}\t{y}"),
        "mm,mm\n" + rows("{x},{y}"),
        "x,y,1,2\n" + rows("{x},{y},{i},7"),
        "#,x,y\n" + rows("{i},{x},{y}"),
        "# x y\n" + rows("{x}, {y}"),
        "x,y\n" + rows("# a remark, or two\n#9,9\n{x},{y}"),
        "colour,x,y,shape\n" + rows("#ff000{i},{x},{y},disc"),
        rows("#ff000{i},{x},{y}"),
        'x,y\n"[1.5\n30\n-0.125\n7.75]","c(-2.25, 4.5, 6, 0.008)"\n',
        'x,y\n"[np.float64(1.5), 30, -0.125, 7.75]","array([-2.25, 4.5, 6., 8e-3])"\n',
        'rt,dots\n3,"[(1.5, -2.25), (30, 4.5), (-0.125, 6), (7.75, 0.008)]"\n',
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
        ("x;y\n1,5;2.5\n", "decimal mark.*line 2, y is '2.5'"),
        ('x,y,note\n1,2,"open\n3,4,b\n', "quotation"),
        ("display,x,y\n1,0,0\n2,1,1\n", "2 displays"),
        ("display,x,y\n1,0,0\n,1,1\n", "Line 3"),
        ('x,y\n"[1, 2]","[1]"\n', "2 values of x but 1"),
        (bytes(range(256)) * 4, "not text"),
        ("t,u,v\nA,None,None\nA,1,2\n", "line 2, x is 'None'"),
        ("u,v\nlost,lost\n1,2\n3,4\n", "line 2, x is 'lost'"),
        ("None,None\n1,2\n3,4\n", "line 1, x is 'None'"),
        ("x,y,vx,vy\n1,2,3,4\n,,1,2\n", "line 3, x is empty"),
        ("1,2,3\n4,5,6\n\nmean_x,mean_y\n2.5,3.5\n", "Line 1 holds data"),
        ("x,y\n?,-\n1,2\n", "line 2, x is '\\?'"),
        ("A,1,2\ntrial,x,y\nB,3,4\n", "Line 1 holds data"),
        ("trial,image,x,y\na/b,c,1,2\na,b/c,3,4\n", "same name"),
        ('trial,x,y\n1,"[1, 2]","[3, 4]"\n2,,\n', "Line 3 lists no dots"),
        ('x,y\n"[1,, 2]","[3, 4, 5]"\n', "x is empty"),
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
        DOTS.astype(str).tolist(),
        pd.DataFrame(DOTS, columns=["x", "y"]).to_dict(),
        [{"x": x, "y": y} for x, y in DOTS.tolist()],
        {"x": DOTS[:, 0].tolist(), "Y": DOTS[:, 1].tolist()},
        {"points": DOTS.tolist(), "triangles": [[0, 1, 2], [1, 2, 3]], "notes": None},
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


def blocks(heading, values="aaabbb"):
    return f"{heading},x,y\n" + "".join(f"{value},{i},{i * i}\n" for i, value in enumerate(values))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["Zoë", "José", "É", "10°", "€5", "Søren"])
def test_encodings(write, encoding, name):
    assert list(gz.read_many(write(blocks("trial", [name, "b"]).encode(encoding)))) == [name, "b"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_an_accent_at_the_end_of_a_long_archive(write, encoding):
    data = blocks("trial", ["a"] * 50_000 + ["Zoë"]).encode(encoding)
    assert sizes(gz.read_many(write(gzip.compress(data), "dots.csv.gz"))) == {"a": 50_000, "Zoë": 1}


@pytest.mark.parametrize(
    "heading", ["condition", "Slice", "id", "t", "set size", "background_colour", "shape", "größe", "qq", "a$b", ""]
)
def test_any_unknown_column_of_blocks_is_asked_about(write, heading):
    assert readings(write(blocks(heading)), "into blocks") == [{"a": 3, "b": 3}, {"1": 6}]


@pytest.mark.parametrize(
    ("heading", "values", "expected"),
    [
        ("qq", "abababb", {"a": 3, "b": 4}),
        ("qq", "aaabbbaaabbb", {"a/1": 3, "b/1": 3, "a/2": 3, "b/2": 3}),
        ("qq", "abacbabab", {"a": 4, "b": 4, "c": 1}),
        ("qq", [0.5, 1.5, 0.5, 2.5, 1.5, 0.5, 1.5, 0.5, 1.5], {"0.5": 4, "1.5": 4, "2.5": 1}),
        ("qq", "aaaaab", {"a": 5, "b": 1}),
        ("cond", "abba", {"a": 2, "b": 2}),
        ("qq", [0.5, 0.5, 1.5, 1.5], {"0.5": 2, "1.5": 2}),
        ("Label", ["a.tif"] * 2 + ["b.tif"] * 2, {"a.tif": 2, "b.tif": 2}),
    ],
)
def test_blocks_in_any_order_and_of_any_values(write, heading, values, expected):
    assert readings(write(blocks(heading, values)), "into blocks")[0] == expected


def test_a_trial_number_that_starts_again_is_asked_about(write):
    four = {"1/1": 3, "2/1": 3, "1/2": 3, "2/2": 3}
    assert readings(write(blocks("trial", "111222111222")), "comes again on line 8") == [four, {"1": 6, "2": 6}]
    assert readings(write(blocks("trial", "111222111222")), "comes again", display="trial")[0] == four


def test_interleaved_and_shuffled_rows_are_not_a_restart(write):
    rng = np.random.default_rng(0)
    for values in ("121212121212", *(rng.permutation(list("1" * n + "2" * 30)) for n in (10, 30, 200))):
        assert sizes(gz.read_many(write(blocks("trial", values)))) == Counter(values)


def test_a_measurement_that_repeats_by_rounding_needs_no_option(write):
    assert len(gz.read(write(blocks("qq", np.random.default_rng(0).normal(size=2000).round(2))))) == 2000


@pytest.mark.parametrize("heading", ["cluster", "label", "source", "colour"])
def test_a_frame_with_a_column_for_its_dots_is_one_display(heading):
    frame = pd.DataFrame({"x": [0, 1, 0, 9, 8, 9], "y": [0, 0, 1, 9, 9, 8], heading: [0, 0, 0, 1, 1, 1]})
    assert len(gz.group(frame, method="bhc").labels) == 6


def test_names_on_the_first_row_of_each_block_are_not_pooled(write):
    assert readings(write(blocks("qq", ["a", "", "", "b", "", ""])), "into blocks") == [{"1": 6}]


def test_tables_one_under_another(write):
    assert readings(write("x,y\n1,2\n3,5\n\nY,X\n1,2\n3,4\n7,5\n"), "'_section'")[0] == {"1": 2, "2": 3}
    displays = gz.read_many(write("trial,x,y\n1,1,2\n1,3,5\ny,x,trial\n7,8,2\n"))
    assert displays["2"].points.tolist() == [[8, 7]]


@pytest.mark.parametrize("heading", ["cluster", "ClusterID", "true_label", "Color", "dot colour", "group", "size"])
def test_what_describes_a_dot_is_kept_and_does_not_split(write, heading):
    assert gz.read(write(blocks(heading))).columns[heading].tolist() == list("aaabbb")


@pytest.mark.parametrize(
    ("heading", "values"), [("kind", "ababab"), ("qq", "abcdef"), ("qq", ["", "", "", "odd"]), ("qq", "aaaa")]
)
def test_other_columns_need_no_option(write, heading, values):
    assert gz.read(write(blocks(heading, values))).columns[heading].tolist() == list(values)


def test_kept_columns_follow_their_dots(write):
    displays = gz.read_many(write("trial;x;y;size;colour\n1;0;0;1,5;red\n2;1;1;NA;#00f\n1;2,5;2;3;blue\n"))
    assert {name: each.tolist() for name, each in displays["1"].columns.items()} == {
        "size": [1.5, 3],
        "colour": ["red", "blue"],
    }
    assert np.isnan(displays["2"].columns["size"]).all()
    listed = gz.read(write("""x,y,colour,rt\n"[1, 2]","[3, 4]","['dark red', 'blue']",0.5\n"""))
    assert (listed.columns["colour"].tolist(), listed.columns["rt"].tolist()) == (["dark red", "blue"], [0.5, 0.5])


@pytest.mark.parametrize("heading", ["condition", "participant", "qq", "type"])
def test_a_column_that_cuts_the_named_displays(write, heading):
    path = write(blocks(f"{heading},trial", [f"{a},{b}" for a in "ab" for b in "111222"]))
    four = {"a/1": 3, "a/2": 3, "b/1": 3, "b/2": 3}
    assert readings(path, heading, display="trial") == [four, {"1": 6, "2": 6}]
    assert sizes(gz.read_many(path, display=[heading, "trial"])) == four
    assert len(gz.read(path, display="none")) == len(gz.read(path, display=[])) == 12


def test_data_frames_follow_the_same_rules():
    frame = pd.DataFrame({"qq": list("aaabbb"), "x": np.arange(6) / 7, "y": 1.0, "colour": list("rrrggg")})
    with pytest.raises(gz.InputError, match="'qq'.*display='qq'"):
        gz.group(frame)
    displays = gz.read_many(frame.set_index("qq"), display="qq")
    assert np.array_equal(displays["b"].points, frame[["x", "y"]][3:])
    assert displays["b"].columns["colour"].tolist() == list("ggg")
    assert len(gz.group(frame.drop(columns="qq"), method="bhc").labels) == 6


@pytest.mark.parametrize(
    ("text", "cause", "expected"),
    [
        ("at_x,at_y,at_z\n1,2,3\n4,5,7\n", "three columns", [{"1": 2}] * 3),
        ("1,0.5,2\n1,0.7,3\n2,0.1,5\n2,0.2,8\n", "which two", [{"1": 2, "2": 2}, {"1": 4}, {"1": 4}]),
        ("X,Y,X,Y\n1,2,7,8\n3,4,9,9\n5,7,,\n", "which two", [{"1": 3}, {"1": 2}, {"1": 3, "3": 2}, {"1": 5}]),
        ("a,,b,\nX,Y,X,Y\n1,2,7,8\n3,4,9,9\n", "which two", [{"1": 2}, {"1": 2}, {"1": 2, "3": 2}, {"1": 4}]),
        ('x,y\n"1,5","2,5"\n"3,5","4,5"\n', "list of two", [{"1": 2}, {"1": 2, "2": 2}]),
        ('x,y\n"1,030.5",2.5\n3.5,4.5\n', "thousands", [{"1": 2}]),
    ],
)
def test_every_suggestion_works(write, text, cause, expected):
    assert readings(write(text), cause) == expected


def test_a_pair_of_columns_for_each_dot(write):
    displays = gz.read_many(write("trial,x1,y1,x2,y2\n1,1,2,3,4\n2,5,6,7,8\n"), x="x1,x2", y=["y1", "y2"])
    assert displays["2"].points.tolist() == [[5, 6], [7, 8]]
    with pytest.raises(gz.InputError, match="line 3, x is empty"):
        gz.read_many(write("trial,x1,y1,x2,y2\n1,1,2,3,4\n2,,,,\n"), x="x1,x2", y="y1,y2")


def test_rows_that_are_not_trials(write):
    psychopy = 'trials.thisN,dotsX,dotsY,participant\n,,,p\n0,"[1, 2]","[3, 4]",p\n1,[5],[6],p\n,,,p\n'
    assert sizes(gz.read_many(write(psychopy))) == {"1": 2, "2": 1}
    dots = json.dumps([{"src": "a", "x": 1, "y": 2}, {"src": "b", "x": 3, "y": 4}])
    jspsych = pd.DataFrame({"trial_type": ["text", "sort", "sort"], "trial_index": range(3), "at": ["", dots, dots]})
    displays = gz.read_many(write(jspsych.to_csv(index=False)))
    assert list(displays) == ["1", "2"]
    assert (displays["2"].points.tolist(), displays["2"].columns["src"].tolist()) == ([[1, 2], [3, 4]], ["a", "b"])


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    book.save(path)
    return path


def test_workbooks(tmp_path):
    path, dots = tmp_path / "a.xlsx", [["x", "y", "ratio"], [1, 2, "#DIV/0!"], [3, 4, "=A3/B3"]]
    assert gz.read(workbook(path, notes=[["Made by Zoë"]], dots=dots)).points.tolist() == [[1, 2], [3, 4]]
    assert readings(workbook(path, one=dots[:2], two=dots), "which sheet") == [{"1": 1}, {"1": 2}]
    with pytest.raises(gz.InputError, match=r"line 4, x is the uncalculated formula =A2\+5"):
        gz.read(workbook(path, dots=[*dots, ["=A2+5", "=B2+5"]]))
    with pytest.raises(gz.InputError, match="Line 3.*uncalculated"):
        gz.read_many(workbook(path, dots=[["trial", "x", "y"], [1, 2, 3], ["=A2", 4, 5]]))


@pytest.mark.parametrize("name", ["a.xlsx", "a.mat", "a.npy", "a.json", "a.csv.gz"])
def test_a_file_cut_short_anywhere(tmp_path, name):
    path = tmp_path / name
    {
        "a.xlsx": lambda: workbook(path, dots=DOTS.tolist()),
        "a.mat": lambda: savemat(path, {"dots": DOTS}),
        "a.npy": lambda: np.save(path, DOTS),
        "a.json": lambda: path.write_text(json.dumps(DOTS.tolist())),
        "a.csv.gz": lambda: pd.DataFrame(DOTS).to_csv(path),
    }[name]()
    data = path.read_bytes()
    for end in range(1, len(data), len(data) // 25):
        path.write_bytes(data[:end])
        with pytest.raises(gz.InputError, match="damaged|not valid JSON|holds {}"):
            gz.read(path)


@pytest.mark.parametrize("command", ["group", "perceive"])
def test_a_table_of_results_reads_back(tmp_path, command):
    made, grouped = tmp_path / "made.csv", tmp_path / "grouped.csv"
    assert run("simulate", "two-clusters", "--trials", 4, "--seed", 1, "--out", made).exit_code == 0
    assert run(command, made, "--method", "bhc", "--out", grouped).exit_code == 0
    before, after = gz.read_many(made), gz.read_many(grouped)
    assert all(np.array_equal(before[name].points, after[name].points) for name in before)


def test_a_display_knows_its_file(write, monkeypatch):
    path = write(blocks("trial"))
    monkeypatch.chdir(path.parent)
    assert gz.read_many(path.name)["b"].source == gz.read(path.name, display="none").source == path


def test_a_number_in_brackets_is_not_a_list(tmp_path):
    (tmp_path / "d.csv").write_text("x,y\n(1.5),(2.25)\n3,(4.5)\n(0.125),6\n")
    with pytest.raises(gz.InputError, match=r"line 2, x is '\(1.5\)'"):
        gz.read_many(tmp_path / "d.csv")


def test_a_no_break_space_does_not_split_a_display(tmp_path):
    (tmp_path / "d.csv").write_text("display,x,y\na\xa0b,1,2\na b,3,4\nc\xa0d,5,6\n", encoding="utf-8")
    assert {name: len(each) for name, each in gz.read_many(tmp_path / "d.csv").items()} == {"a b": 2, "c\xa0d": 1}
