"""The command line of `profile --launched`, `collectives --summary` and iterations between calls."""

import pytest


@pytest.fixture(scope="module")
def training(synth):
    return synth("--format", "chrome", "--ranks", 2, "--steps", 3) / "ranks"


def test_exclusive_times_sum_to_the_work_of_the_streams(rankscope, training):
    work = sum(track["active_ns"] for track in rankscope.json("tracks", training) if track["kind"] == "gpu")
    for options in ([], ["--tree"], ["--split-by", "Input Dims"]):
        rows = rankscope.json("profile", training, "--launched", *options)
        assert sum(row["gpu_exclusive_ns"] for row in rows) == work
    assert rankscope.json("compare", training, training, "--launched")["base_active_ns"] == work
    assert "TFLOP/s" in rankscope.text("profile", training, "--launched", "--function", "aten::mm")


def test_a_summary_of_collectives_has_their_bandwidth(rankscope, training):
    [row] = rankscope.json("collectives", training, "--summary")
    assert (row["operation"], row["members"], row["count"]) == ("allreduce", 2, 3)
    assert "GB/s" in rankscope.text("collectives", training, "--summary")


def test_steps_are_found_where_only_mpi_is_recorded(rankscope, synth):
    trace = synth("--format", "paje", "--ranks", 4, "--steps", 25) / "smpi.trace"
    assert rankscope.json("iterations", trace, "--no-cells")["count"] == 25
    assert rankscope.json("iterations", trace, "--between", "Allreduce", "--every", 4)["count"] == 24


@pytest.mark.parametrize("words", [
    ["profile", "--split-by", "Input Dims"], ["profile", "--launched", "--by", "track"],
    ["collectives", "--summary", "--members"], ["iterations", "--every", "2"],
    ["iterations", "--between", "a", "--function", "b"]])
def test_options_that_do_not_go_together_are_refused(rankscope, training, words):
    rankscope.fails(2, words[0], training, *words[1:])
