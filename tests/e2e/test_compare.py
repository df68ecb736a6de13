"""`compare`."""

import json
import shutil

import pytest
from cli_support import TRACE_IN_FOLDER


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


@pytest.mark.parametrize("words", [("--track-name", "nosuch"), ("--from", "1000s"), ("--base-from", "1000s")])
def test_a_gate_that_compared_nothing_fails(rankscope, base, words):
    assert "nothing to judge" in rankscope.fails(1, "compare", base, base, "--fail-above", "5%", *words)


def test_a_gate_fails_on_an_empty_trace(rankscope, base, tmp_path):
    empty = write_run(tmp_path / "empty.json", 0, [])
    for sides in [(base, empty), (empty, base), (empty, empty)]:
        done = rankscope.run("compare", *sides, "--fail-above", "5%")
        assert done.returncode == 1 and "judge" in done.stderr


@pytest.mark.parametrize("form, files, ending", [
    ("chrome", "ranks/*", b""), ("otf2", "traces/*.evt", b""), ("hpctoolkit", "experiment.mt", b""),
    ("paje", "smpi.trace", b""), ("paje", "smpi.trace", b"\n")])
def test_a_gate_fails_on_a_cut_run(rankscope, synth, start_server, tmp_path, form, files, ending):
    folder = synth("--format", form, "--ranks", 4, "--steps", 20)
    for file in shutil.copytree(folder, tmp_path / "cut").glob(files):
        fifth = file.read_bytes()[:file.stat().st_size // 5]
        file.write_bytes(fifth[:fifth.rindex(ending) + len(ending)])
    whole, cut = folder / TRACE_IN_FOLDER[form], tmp_path / "cut" / TRACE_IN_FOLDER[form]
    assert rankscope.run("compare", whole, whole, "--fail-above", "5%").returncode == 0
    for sides, side in [((whole, cut), "new run"), ((start_server(cut).source, whole), "base")]:
        done = rankscope.run("compare", *sides, "--fail-above", "5%")
        assert done.returncode == 1 and f"a part of the {side} is missing" in done.stderr


def test_a_gate_fails_if_a_ranks_file_is_empty(rankscope, synth, tmp_path):
    whole = synth("--format", "chrome", "--ranks", 4, "--steps", 2) / "ranks"
    min(shutil.copytree(whole, tmp_path / "cut").iterdir()).write_text("")
    done = rankscope.run("compare", whole, tmp_path / "cut", "--fail-above", "500%")
    assert done.returncode == 1 and "a part of the new run is missing" in done.stderr


def test_a_gate_fails_its_line_of_a_batch(rankscope, base, new):
    lines = ["compare --fail-above 10%", "compare --fail-above 16%"]
    failed, passed = rankscope.batch(new, lines, "--baseline", base)
    assert "solve takes" in failed["error"] and passed["functions"]
