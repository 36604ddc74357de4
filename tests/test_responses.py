import gzip
import json

import numpy as np
import pandas as pd
import pytest
from suggestions import advice, run

import gestaltzoo as gz
from gestaltzoo.displays.reading.responses import read_responses


def of_sizes(sizes):
    return {name: gz.Display(np.zeros((n, 2))) for name, n in sizes.items()}


PLAIN = of_sizes({"1": 3, "2": 4})


def read(tmp_path, text, displays=PLAIN, **options):
    (tmp_path / "r.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_responses(tmp_path / "r.csv", displays, **options)


def shown(tmp_path, heading="stimulus", names=("1", "2", "3")):
    rows = (f"{name},{i},{i * i}\n" for name in names for i in range(4))
    (tmp_path / "d.csv").write_text(f"{heading},x,y\n" + "".join(rows))
    return gz.read_many(tmp_path / "d.csv", display=heading)


def suggested(tmp_path, text, cause, heading="stimulus", names=("1", "2", "3")):
    displays = shown(tmp_path, heading, names)
    (tmp_path / "r.csv").write_text(text)
    command = ["fit", tmp_path / "d.csv", tmp_path / "r.csv", "--display", heading, *QUICK]
    return advice(lambda **options: read_responses(tmp_path / "r.csv", displays, **options), command, cause)


QUICK = ["--method", "bhc", "--no-hierarchical"]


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
        assert read_responses(source, PLAIN)[:4] == ("count", ["NA", "1"], ["2", "1"], [4, 1])


def test_displays_named_by_several_columns_and_slopes(tmp_path):
    found = read(
        tmp_path, "participant,trial,slope\nann,1,1\nbo,1,0\nbo,2,-1\n", of_sizes({"ann/1": 3, "bo/1": 3, "bo/2": 3})
    )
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
        read_responses(np.ones((3, 3)), PLAIN)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    assert read(tmp_path, "participant\tdisplay\tcount\nZoë\t1\t2\n".encode(encoding)).participants == ["Zoë"]


def test_a_second_header_heads_only_its_own_rows(tmp_path):
    found = read(tmp_path, "participant,display,count\na,1,3\nparticipant,rt,count,display\nb,0.5,1,2\n")
    assert found == ("count", ["a", "b"], ["1", "2"], [3, 1], ())


def test_keys_meet_by_name_in_any_order(tmp_path):
    displays = shown(tmp_path, "block,trial", ["1,1", "1,2", "2,1", "2,2"])
    text = "Trial No,participant,block,count\n1,a,2,3\n2,a,1,4\n"
    assert read(tmp_path, text, displays).displays == ["2/1", "1/2"]
    assert read(tmp_path, text, displays, display="Trial No,block").displays == ["2/1", "1/2"]
    assert read(tmp_path, text.replace("block", "run"), displays, display="Trial No,run").displays == ["2/1", "1/2"]
    assert read(tmp_path, "display,count\n2/1,3\n", displays).displays == ["2/1"]
    with pytest.raises(gz.InputError, match="told apart by 'block', 'trial'"):
        read(tmp_path, "trial,count\n1,3\n", displays)
    with pytest.raises(gz.InputError, match="Cannot tell which.*names the display"):  # nothing states their order
        read(tmp_path, text, of_sizes(dict.fromkeys(displays, 4)))


@pytest.mark.parametrize("named", [True, False])
def test_an_unknown_stimulus_is_no_reason_to_match_by_trial(tmp_path, named):
    displays = shown(tmp_path) if named else of_sizes(dict.fromkeys("123", 4))
    with pytest.raises(gz.InputError, match="Line 3 answers stimulus '99'"):
        read(tmp_path, "trial,stimulus,count\n1,3,1\n2,99,1\n3,1,1\n", displays)


def test_a_name_is_the_same_however_it_is_spelt_in_unicode(tmp_path):
    assert read(tmp_path, "display,count\nZoe\u0308,1\n", shown(tmp_path, names=["Zoë", "b"])).displays == ["Zoë"]


def test_the_displays_own_key_wins(tmp_path):
    assert read(tmp_path, "trial,stimulus,count\n1,3,1\n2,1,1\n", shown(tmp_path)).displays == ["3", "1"]


@pytest.mark.parametrize(
    ("text", "heading", "expected"),
    [
        ("trial,count\n1,4\n2,4\n", "stimulus", [["1", "2"]]),
        ("trial,stimulus,count\n1,3,1\n2,1,1\n", "trial", [["1", "2"], ["3", "1"]]),
        ("trial,stimulus,count\n1,3,1\n2,99,1\n", "trial", [["1", "2"]]),
        ("display,stimulus,count\n1,3,1\n2,1,1\n", "trial", [["1", "2"], ["3", "1"]]),
        ("item,count\n3,4\n2,4\n", "condition", [["3", "2"]]),
    ],
)
def test_doubtful_keys_are_asked_about(tmp_path, text, heading, expected):
    assert [each.displays for each in suggested(tmp_path, text, "names the display", heading)] == expected


@pytest.mark.parametrize("headings", ["k,key_resp.keys", "k,qq", "n_clusters,pressed", "count,rating", "qq,rr"])
def test_a_response_column_is_never_picked_from_several(tmp_path, headings):
    found = suggested(tmp_path, f"participant,stimulus,{headings}\na,1,2,1\na,2,3,2\n", "holds the responses")
    assert [each.values for each in found] == [[2, 3], [1, 2]]


def test_times_and_scores_are_not_responses(tmp_path):
    text = "display,key_resp.keys,key_resp.rt,key_resp.corr,correct_answer\n1,2,0.4,1,2\n2,3,0.6,0,1\n"
    assert read(tmp_path, text).values == [2, 3]


def test_an_unknown_column_may_be_the_participant(tmp_path):
    found = suggested(tmp_path, "worker,stimulus,count\na,1,1\na,2,2\nb,1,1\nb,2,2\n", "several participants")
    assert [each.participants for each in found] == [list("aabb"), ["all"] * 4]


@pytest.mark.parametrize("answers", [{"left": 2, "right": 1, "space": None}, "left=2, right=1, space="])
def test_keys_stand_for_answers(tmp_path, answers):
    found = read(tmp_path, "display,response\n1,left\n2,Right\n1,None\n2,['left']\n1,space\n", answers=answers)
    assert (found.task, found.values) == ("count", [2, 1, 2])
    assert "line 4, 6" in found.notes[0]
    with pytest.raises(gz.InputError, match="line 3, the response is '1'"):
        read(tmp_path, "display,response\n1,left\n2,1\n", answers=answers)


def test_keys_without_a_map_are_asked_about(tmp_path):
    (found,) = suggested(tmp_path, "participant,stimulus,key\na,1,right\na,2,left\n", "'left', 'right'")
    assert found.values == [2, 1]


def test_a_file_for_each_participant(tmp_path):
    displays, folder = shown(tmp_path), tmp_path / "data [1]"
    folder.mkdir()
    (folder / "ann.csv").write_text("stimulus,key\n1,left\n2,right\n")
    (folder / "bo.csv").write_text("key;stimulus\nright;3\n")
    (folder / "ann.psydat").write_bytes(b"\0")
    files, pattern = [folder / "ann.csv", folder / "bo.csv"], tmp_path / "*" / "*.csv"
    for source in (folder, pattern, files):
        found = read_responses(source, displays, answers={"left": 1, "right": 2})
        assert found[:4] == ("count", ["ann", "ann", "bo"], ["1", "2", "3"], [1, 2, 2])
    for source in ([folder], [pattern], files):
        command = ["fit", tmp_path / "d.csv", *source, "--answers", "left=1", "--answers", "right=2", *QUICK]
        assert list(json.loads(run(*command).stdout)["best"]) == ["ann", "bo"]
        assert "overwrite" in run(*command, "--out", files[1]).stderr
    with pytest.raises(gz.InputError, match=r"ann\.csv: On line 3"):
        read_responses(folder, displays, answers={"left": 1})
    with pytest.raises(gz.InputError, match="No file matches"):
        read_responses(tmp_path / "*.tsv", displays)


def test_files_of_one_name_in_several_folders(tmp_path):
    for person in ("s1", "s2"):
        (tmp_path / person).mkdir()
        (tmp_path / person / "r.csv").write_text("display,count\n1,2\n")
    assert read_responses(tmp_path / "*" / "r.csv", PLAIN).participants == ["s1/r", "s2/r"]


def test_one_file_holds_both_the_displays_and_the_responses(tmp_path):
    path = tmp_path / "both.csv"
    path.write_text('trials.thisN,x,y,count\n,,,\n0,"[1, 2]","[3, 4]",2\n1,[1],[2],\n2,"[1, 2, 4]","[3, 4, 4]",3\n')
    assert read_responses(path, gz.read_many(path))[2:4] == (["1", "3"], [2, 3])
