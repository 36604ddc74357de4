"""Long work says how long it will take, and work past a limit never starts. The clock here is a false one."""

import threading

import pytest
from test_cli import run

import gestaltzoo as gz
from gestaltzoo.inference.running import forecast, progress
from gestaltzoo.inference.running.forecast import Forecast


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(forecast, "clock", lambda: now[0])
    return now


def logged(clock, seconds, total, at_once=1):
    """The lines of a run whose steps take these times."""
    work, log, lines = Forecast("Work", total, at_once, None), progress.Log(), []
    for step in seconds:
        for _ in range(step):
            clock[0] += 1
            lines.append(log.line([work]))
        work.tick()
    return [line for line in lines if line]


def test_a_log_hears_early_and_seldom_of_long_work(clock):
    lines = logged(clock, [1] * 3000, 3000)
    assert lines[0] == "After 10 s. Work, 0% done, about 50 min left."
    assert len(lines) < 12


def test_a_log_hears_nothing_of_short_work_even_after_a_slow_start(clock):
    assert logged(clock, [1] * 40, 40) == logged(clock, [20, *[0] * 500, 1, *[0] * 499], 1001) == []


def test_slow_steps_side_by_side_give_a_bound_and_then_an_estimate(clock):
    lines = logged(clock, [100, 0] * 10, 20, at_once=2)
    assert lines[0].startswith("After 46 s. Work, 0% done, over 7 min left")
    assert "After 3 min. Work, 10% done, about 14 min left." in lines


def test_work_with_no_steps_is_judged_by_its_rehearsal(clock, monkeypatch):
    monkeypatch.setattr("time.thread_time", iter([0, 2]).__next__)
    work = Forecast("Work", None, 1, (lambda: None, 100))
    clock[0] = 20
    work.rehearse()
    assert work.left() == 180


def test_lines_reach_standard_error_while_a_step_runs(clock, monkeypatch):
    heard, lines = threading.Event(), []
    monkeypatch.setattr(progress, "BEAT", 0.01)
    monkeypatch.setattr(progress, "print", lambda line, **_: (lines.append(line), heard.set()), raising=False)
    with progress.progress("Outer", True), progress.progress("Inner", True, 100) as tick:
        clock[0] = 5
        tick(1)
        clock[0] = 20
        assert heard.wait(60)
    assert lines == ["After 20 s. Outer. Inner, 1% done, about 8 min left."]


@pytest.mark.parametrize(
    "call",
    [
        lambda: gz.group(gz.blobs(1, 19, 5, random_seed=0)[0], gz.Circular(), method="exact").together,
        lambda: gz.count(gz.blobs(2, 10, 5, random_seed=0)[0], gz.Circular(), 4, method="exact"),
    ],
)
def test_the_exact_sums_count_all_their_steps(call, monkeypatch):
    ended, begin = [], Forecast._begin
    monkeypatch.setattr(Forecast, "_begin", lambda self, total: (ended.append(dict(vars(self))), begin(self, total)))
    made = []
    monkeypatch.setattr(progress, "Forecast", lambda *given: made.append(Forecast(*given)) or made[-1])
    call()
    phases = [each for each in [*ended, *map(vars, made)] if (each.get("total") or 0) > 2**20]
    assert phases
    assert all(each["done"] == each["total"] for each in phases)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["validate", "--k-max", 51], "at most 50"),
        (["compare", "--k-max", 51], "at most 50"),
        (["compare", "--k", 51], "at most 50"),
        (["count", "--k-max", 51], "at most 50"),
    ],
)
def test_what_is_past_a_limit_is_refused_before_anything_is_sampled(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.setattr("gestaltzoo.inference.tempered.route.model_of", None)
    (tmp_path / "dots.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in gz.blobs(2, 30, 5, random_seed=0)[0]))
    done = run(arguments[0], tmp_path / "dots.csv", *arguments[1:])
    assert (done.exit_code, cause in done.stderr) == (2, True)
