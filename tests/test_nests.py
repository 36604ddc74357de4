"""MATLAB's variables, structs and cells, nested JSON, and NumPy's arrays."""

import json

import numpy as np
import pytest
from scipy.io import savemat
from suggestions import readings, sizes

import gestaltzoo as gz

A, B = np.split(np.random.default_rng(0).normal(size=(9, 2)), [4])
BOTH, TRIAL = np.vstack((A, B)), np.repeat([1, 2], [4, 5])


def cell(*rows):
    made = np.empty((len(rows), len(rows[0])), dtype=object)
    for i, j in np.ndindex(made.shape):
        made[i, j] = rows[i][j]
    return made


def structs(**fields):
    made = np.empty(len(next(iter(fields.values()))), dtype=[(name, object) for name in fields])
    for name, values in fields.items():
        made[name] = cell(values)[0]
    return made


def objects(dots):
    return [{"x": x, "y": y} for x, y in dots.tolist()]


@pytest.fixture
def save(tmp_path):
    def save(value, suffix):
        path = tmp_path / f"a.{suffix}"
        if suffix == "mat":
            savemat(path, value)
        else:
            path.write_text(json.dumps(value, default=np.ndarray.tolist))
        return path

    return save


@pytest.mark.parametrize(
    ("suffix", "value", "names"),
    [
        ("mat", {"x": BOTH[:, 0], "y": BOTH[:, 1], "trial": TRIAL, "width": 800}, "12"),
        ("mat", {"xy": BOTH, "trial": TRIAL, "colours": np.ones((9, 3))}, "12"),
        ("mat", {"data": {"X": BOTH[:, 0], "Y": BOTH[:, 1], "trial": TRIAL}}, "12"),
        ("mat", {"shown": cell([A.T, B.T])}, "12"),
        ("mat", {"x": cell([A[:, 0], B[:, 0]]), "y": cell([A[:, 1], B[:, 1]])}, "12"),
        ("mat", {"trials": structs(dots=[A, B], rt=[0.5, 0.6])}, "12"),
        ("mat", {"run": {"trials": structs(x=[A[:, 0], B[:, 0]], y=[A[:, 1], B[:, 1]], trial=[7, 3])}}, "73"),
        ("json", {"a": A, "b": objects(B), "screen": [800, 600], "about": {"by": "me"}}, "ab"),
        ("json", {"trials": [{"trial": 7, "dots": A}, {"trial": 3, "dots": B}]}, "73"),
        ("json", [{"trial_type": "text"}, *({"trial_type": "sort", "at": objects(each)} for each in (A, B))], "12"),
        ("json", {"x": [A[:, 0], B[:, 0]], "y": [A[:, 1], B[:, 1]]}, "12"),
        ("json", [dot | {"trial": int(i)} for dot, i in zip(objects(BOTH), TRIAL, strict=True)], "12"),
    ],
)
def test_two_displays_in_any_nest(save, suffix, value, names):
    displays = gz.read_many(save(value, suffix))
    assert {name: each.points.tolist() for name, each in displays.items()} == dict(
        zip(names, (A.tolist(), B.tolist()), strict=True)
    )


CLUSTERS = [{"trial": i, "clusters": [{"lasso": B, "points": A}] * 2} for i in (5, 6)]
EACH_CLUSTER = ["5/1", "5/2", "6/1", "6/2"]


@pytest.mark.parametrize(
    ("suffix", "value", "cause", "expected"),
    [
        ("mat", {"at": A.T, "centre": [9, 5]}, "'at', 'centre'", [{"1": 4}, {"1": 1}]),
        ("mat", {"x": A[:, 0], "y": A[:, 1], "other": B}, "'x', 'other'", [{"1": 4}, {"1": 5}]),
        ("mat", {"s": {"one": A, "two": B}}, "'s.one', 's.two'", [{"1": 4}, {"1": 5}]),
        ("mat", {"at": BOTH, "qq": TRIAL}, "'qq'", [{"1": 4, "2": 5}, {"1": 9}]),
        ("mat", {"store": cell([A.T, 4], [B.T, 5])}, "'store'.*2 x 4", [{"1": 4, "2": 5}]),
        ("mat", {"store": cell([A, B], [4, 5])}, "'store'.*4 x 2", [{"1": 4, "2": 5}]),
        ("mat", {"x": A, "y": A + 1}, "4 x 2 matrices", [{"1": 4, "2": 4}, dict.fromkeys("1234", 2), {"1": 8}]),
        ("json", {"x": A[:, 0], "y": A[:, 1], "z": [1, 2, 3, 4]}, "three columns", [{"1": 4}] * 3),
        (
            "json",
            CLUSTERS,
            "'clusters.lasso', 'clusters.points'",
            [dict.fromkeys(EACH_CLUSTER, 5), {"5": 10, "6": 10}, dict.fromkeys(EACH_CLUSTER, 4), {"5": 8, "6": 8}],
        ),
    ],
)
def test_nothing_is_picked_by_luck(save, suffix, value, cause, expected):
    assert readings(save(value, suffix), cause) == expected


def test_the_screens_centre_is_not_taken_for_a_wide_matrix_of_dots(save):
    path = save({"data": np.hstack((BOTH, BOTH + 1, BOTH + 2)), "centre": [9, 5]}, "mat")
    with pytest.raises(gz.InputError, match="'data': a 9 x 6 array"):
        gz.read(path)
    assert np.array_equal(gz.read(path, variable="data", x="3", y="4").points, BOTH + 1)


def test_a_vector_beside_a_cell_names_its_displays(save):
    displays = gz.read_many(save({"shown": cell([A, B, BOTH]), "stimulus": [7, 3, 5]}, "mat"))
    assert sizes(displays) == {"7": 4, "3": 5, "5": 9}


def test_a_records_own_place_is_not_that_of_its_dots(save):
    trials = [{"x": i, "y": 6, "dots": [{"px": x, "py": y} for x, y in A.tolist()]} for i in (5, 7)]
    assert np.array_equal(gz.read_many(save(trials, "json"), variable="dots")["2"].points, A)


def test_a_variable_picks_one_display_of_an_object(save):
    assert np.array_equal(gz.read(save({"a.png": A, "b.png": B}, "json"), variable="b.png").points, B)


def test_columns_of_matrices(save):
    displays = gz.read_many(save({"x": A, "y": A + 1}, "mat"), display="column")
    assert np.array_equal(displays["2"].points, A[:, 1:] + [0, 1])


@pytest.mark.parametrize(
    "bad", [[[1, 2, 3], [4, 5, 6]], [], None, [[1, 2], [3]], [[1, 2], [3, "a"]], [[1, None]], {"x": [1], "y": [1, 2]}]
)
def test_a_faulty_display_does_not_vanish(save, bad):
    for value, name in (({"a": A, "b": bad}, "b"), ([A, bad, B], "2"), ([{"at": A}, {"at": bad}], "2")):
        with pytest.raises(gz.InputError, match=f"display '{name}'"):
            gz.read_many(save(value, "json"))


def test_displays_of_two_dots_are_not_taken_for_lists_of_x_and_y(save):
    with pytest.raises(gz.InputError, match="Dot 1 is a list of 2"):
        gz.read_many(save([A[:2], B[:2], A[0]], "json"))


def test_an_empty_cell_is_named(save):
    with pytest.raises(gz.InputError, match="display '2'"):
        gz.read_many(save({"shown": cell([A, np.empty((0, 0)), B])}, "mat"))


def test_stacks_of_matrices(save, tmp_path):
    stack = np.stack((A, A + 1, A + 2))
    np.save(tmp_path / "a.npy", stack)
    for path in (tmp_path / "a.npy", save({"dots": np.moveaxis(stack, 0, 2)}, "mat")):
        displays = gz.read_many(path)
        assert sizes(displays) == dict.fromkeys("123", 4)
        assert np.array_equal(displays["3"].points, A + 2)
    np.save(tmp_path / "a.npy", A.T)
    with pytest.raises(gz.InputError, match="transpose"):
        gz.read(tmp_path / "a.npy")
