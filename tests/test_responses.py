import gzip

import numpy as np
import pandas as pd
import pytest

import gestaltzoo as gz
from gestaltzoo.displays.responses import read_responses

SIZES = {"1": 3, "2": 4}


def read(tmp_path, text, sizes=SIZES, **options):
    (tmp_path / "r.csv").write_bytes(text.encode())
    return read_responses(tmp_path / "r.csv", sizes, **options)


@pytest.mark.parametrize(
    "text",
    [
        "participant,display,orientation\nann,1,10.5\nbo,2,-80\n",
        "\ufeffSubject; Stimulus; Angle;\r\nann;1;10,5;\r\n\r\nbo;2;-80;\r\n",
        "Orientation study, day 1\n\n,participant,trial,display,rt,orientation\n0,ann,2,1,.3,10.5\n1,bo,1,2,.4,-80\n",
        '"participant" "display" "orientation"\n"1" "ann" 1 10.5\n"2" "bo" 2 -80\n',
        "# participant\ttrial\torientation\nann\t1.0\t10.5\nbo\t2.0\t-80",
    ],
)
def test_ordinary_files_read_alike(tmp_path, text):
    assert read(tmp_path, text) == ("orientation", ["ann", "bo"], ["1", "2"], [10.5, -80], ())


@pytest.mark.parametrize("cell", ["7 7 2", '"[7, 7, 2]"', '"[7 7\n 2]"', "\"['red', 'red', 'blue']\"", '"7.0,7,2"'])
def test_labels_in_any_notation(tmp_path, cell):
    assert read(tmp_path, f"participant,display,response\nann,1,{cell}\n").values[0].tolist() == [0, 0, 1]


def test_spreadsheets_archives_and_frames(tmp_path):
    frame = pd.DataFrame({"participant": ["NA", "1"], "display": [2.0, 1.0], "count": [4, 1]})
    frame.to_excel(tmp_path / "r.xlsx", startrow=2, startcol=1)
    (tmp_path / "r.csv.gz").write_bytes(gzip.compress(frame.astype({"display": int}).to_csv().encode()))
    for source in (frame, frame.set_index("participant"), tmp_path / "r.xlsx", tmp_path / "r.csv.gz"):
        assert read_responses(source, SIZES)[:4] == ("count", ["NA", "1"], ["2", "1"], [4, 1])


def test_displays_named_by_several_columns_and_slopes(tmp_path):
    found = read(tmp_path, "participant,trial,slope\nann,1,1\nbo,1,0\nbo,2,-1\n", {"ann/1": 3, "bo/1": 3, "bo/2": 3})
    assert (found.task, found.displays, found.values) == ("orientation", ["ann/1", "bo/1", "bo/2"], [45, 0, -45])


def test_what_is_assumed_is_noted(tmp_path):
    notes = " ".join(read(tmp_path, "display,angle\n1,\n2,NA\n" + "1,1.2\n" * 5).notes)
    assert all(words in notes for words in ("2, on line 2, 3", "one person's", "radians"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("display,count\n3,1\n", "Line 2 answers display '3'"),
        ("display,count\n1,0\n", "from 1 to 3"),
        ("display,count\n1,two\n", "'two'"),
        ("display,labels\n2,0 0 1\n", "3 labels for a display of 4"),
        ("display,labels\n1,0 nan 1\n", "2 labels"),
        ("display,labels\n1,0,0,1\n", "quotation marks"),
        ("display,response\n1,35\n", "--task"),
        ("display,count,angle\n1,1,2\n", "--response"),
        ("trial,stimulus,count\n1,2,1\n2,1,1\n", "--response-display"),
        ("participant,display,count\n,1,1\n", "whose"),
        ("display,x,y,count\n1,0,0,2\n1,1,0,2\n1,0,1,2\n", "a row for each dot"),
        ("display,count\n", "no responses"),
        ("1,1,2\n", "No row heads"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, text, cause):
    with pytest.raises(gz.InputError, match=cause):
        read(tmp_path, text)


def test_an_array_is_refused():
    with pytest.raises(gz.InputError, match="DataFrame"):
        read_responses(np.ones((3, 3)), SIZES)
