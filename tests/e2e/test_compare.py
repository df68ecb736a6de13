"""`compare`."""

import json

import pytest


def write_run(path, ranks, calls):
    """Each rank makes the (name, microseconds) calls one after another."""
    events = []
    for rank in range(ranks):
        time = 0
        for name, length in calls:
            events.append({"ph": "X", "pid": rank, "tid": 1, "name": name, "ts": time, "dur": length})
            time += length
    path.write_text(json.dumps(events))
    return path


@pytest.fixture
def base(tmp_path):
    return write_run(tmp_path / "base.json", 2, [("solve", 60), ("old", 10), ("save", 30)])


@pytest.fixture
def new(tmp_path):
    return write_run(tmp_path / "new.json", 2, [("solve", 40), ("solve", 35), ("fresh", 4), ("save", 29)])


def changes(answer):
    return [(row["function"], row["change_ns"], row["calls_change"]) for row in answer["functions"]]


def test_functions_are_ranked_by_their_change(rankscope, base, new):
    answer = rankscope.json("compare", base, new)
    assert changes(answer) == [
        ("solve", 30000, 2), ("old", -20000, -2), ("fresh", 8000, 2), ("save", -2000, 0)]
    assert answer["elapsed_change"] == pytest.approx(0.08) and not answer["per_process"]
    assert [row["change"] for row in answer["functions"][:3]] == [0.25, -1, None]


def test_runs_of_different_size_are_compared_per_process(rankscope, base, tmp_path):
    wide = write_run(tmp_path / "wide.json", 4, [("solve", 35), ("old", 10), ("save", 30)])
    assert changes(rankscope.json("compare", base, wide))[0] == ("solve", -25000, 0)
    assert changes(rankscope.json("compare", base, wide, "--scale", "total"))[0] == ("save", 60000, 2)


def test_two_windows_of_one_run(rankscope, new):
    answer = rankscope.json("compare", new, "--base-to", "40us", "--from", "40us", "--to", "79us")
    assert changes(answer) == [("solve", -10000, 0), ("fresh", 8000, 2)]
    assert "nothing to compare" in rankscope.fails(2, "compare", new)


def test_running_servers_give_the_same_answer(rankscope, base, new, start_server):
    expected = rankscope.json("compare", base, new, "--from", "10%")
    first, second = start_server(base).source, start_server(new).source
    both = start_server(new, "--baseline", base).source
    for sources in [(first, second), (base, second), (first, new), (both,)]:
        assert rankscope.json("compare", *sources, "--from", "10%") == expected


def test_fail_above_sets_the_exit_status(rankscope, base, new):
    def status(*words):
        return rankscope.run("compare", *words).returncode

    assert "solve takes" in rankscope.fails(1, "compare", base, new, "--fail-above", "10%", "--limit", 0)
    assert status(base, new, "--fail-above", "16%") == 0
    assert status(new, base, "--fail-above", "0%") == 0
    assert status(base, new, "--fail-above", "20%", "--function", "solve") == 1
    assert status(base, new, "--fail-above", "0%", "--function", "save") == 0
    assert status(base, new, "--fail-above", "5%", "--function", "misspelt") == 1
    assert status(base, new, "--fail-above", "5") == 2
