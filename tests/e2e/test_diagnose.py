"""The analyses, as a user runs them, on synthetic runs whose faults are known."""

import json
import re

import pytest
from pictures import BLANK, INK, PAPER, SERIES, bar_lengths, colors_of, heat_cells

RANKS = (2, 4, 7, 16)


def diagnose(rankscope, folder):
    """Return the diagnosis and the planted faults."""
    truth = json.loads((folder / "truth.json").read_text())
    return rankscope.json("diagnose", folder / truth["open"]), truth["faults"]


def assert_finds_only(findings, fault, form):
    """The truth leaves out the waits that follow from the first ones, and the culprit's own idle GPU."""
    blamed = [(found["process"], found["function"]) for found in findings]
    assert blamed == [(fault["process"], fault["function"])]
    expected = fault["lost_ns"]
    if form == "chrome":  # In each step a kernel of 100 us hides as much of each waiter's time.
        expected = (expected + fault["added_ns"]) * (0.98 if fault["kind"] == "straggler" else 1)
    assert findings[0]["lost_ns"] == pytest.approx(expected, rel=0.05)
    assert findings[0]["from_ns"] < fault["to_ns"] and findings[0]["to_ns"] > fault["from_ns"]


@pytest.mark.parametrize("seed", range(len(RANKS)))
@pytest.mark.parametrize("form, fault, kind", [
    ("otf2", "straggler", "straggler"),
    ("otf2", "slow-step", "slow_iteration"),
    ("otf2", "late-sender", "late_sender"),
    ("chrome", "straggler", "straggler"),
    ("chrome", "slow-step", "slow_iteration"),
])
def test_a_planted_fault_is_the_only_finding(rankscope, synth, form, fault, kind, seed):
    folder = synth("--format", form, "--fault", fault, "--seed", seed, "--ranks", RANKS[seed])
    diagnosis, faults = diagnose(rankscope, folder)
    assert_finds_only(diagnosis["findings"], faults[0], form)
    assert diagnosis["findings"][0]["kind"] == kind


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("fault, kind", [
    ("slow-gpu", "straggler"),
    ("slow-loader", "gpu_starved"),
    ("short-kernels", "launch_bound"),
    ("host-sync", "host_sync"),
    ("exposed-copy", "exposed_copy"),
    ("exposed-all-reduce", "exposed_communication"),
])
def test_a_planted_gpu_fault_is_the_first_finding(rankscope, synth, fault, kind, seed):
    folder = synth("--format", "chrome", "--fault", fault, "--seed", seed, "--ranks", RANKS[seed],
                   "--slowdown", 0.5 + seed / 2, "--steps", 10)
    diagnosis, (planted,) = diagnose(rankscope, folder)
    first, *others = diagnosis["findings"]
    assert first["kind"] == kind
    assert (first["process"], first["function"]) == (planted["process"], planted["function"])
    # A finding also holds what the clean run spends on the same thing.
    assert 0.95 * planted["lost_ns"] <= first["lost_ns"] <= 1.25 * planted["lost_ns"]
    # Beside short kernels, the usual copy and all-reduce are long.
    assert others == [] or fault == "short-kernels"


@pytest.mark.parametrize("form", ["hpctoolkit", "paje"])
@pytest.mark.parametrize("fault", ["straggler", "slow-step", "late-sender"])
def test_times_alone_estimate_the_loss(rankscope, synth, form, fault):
    folder = synth("--format", form, "--fault", fault, "--ranks", 8, "--steps", 100)
    diagnosis, faults = diagnose(rankscope, folder)
    assert_finds_only(diagnosis["findings"], faults[0], form)


@pytest.mark.parametrize("seed", range(len(RANKS)))
@pytest.mark.parametrize("form", ["otf2", "chrome", "hpctoolkit", "paje"])
def test_a_clean_run_has_no_finding(rankscope, synth, form, seed):
    diagnosis, _ = diagnose(rankscope, synth("--format", form, "--seed", seed, "--ranks", RANKS[seed]))
    assert diagnosis["findings"] == [] and diagnosis["waits_trusted"] and diagnosis["load_balance"] > 0.97


def test_one_slow_step_among_64_ranks_and_200_steps(rankscope, synth):
    folder = synth("--format", "chrome", "--ranks", 64, "--steps", 200, "--fault", "slow-step")
    diagnosis, (fault,) = diagnose(rankscope, folder)
    assert_finds_only(diagnosis["findings"], fault, "chrome")
    assert diagnosis["findings"][0]["iteration"] == f"ProfilerStep#{fault['step']}"
    steps = rankscope.json("iterations", folder / "ranks", "--no-cells")["iterations"]
    slowest = max(steps, key=lambda step: step["busiest_ns"])
    assert len(steps) == 200
    assert (slowest["iteration"], slowest["busiest_process"]) == (fault["step"], fault["process"])


@pytest.mark.parametrize("form", ["otf2", "chrome", "paje"])
def test_a_skewed_clock_is_corrected_and_not_blamed(rankscope, synth, form):
    diagnosis, _ = diagnose(rankscope, synth("--format", form, "--fault", "clock-skew"))
    assert diagnosis["findings"] == [] and diagnosis["waits_trusted"]
    assert diagnosis["clock_correction_ns"] == pytest.approx(5e6, rel=0.05)
    assert "--align-clocks" in diagnosis["notes"][0]["text"]


@pytest.fixture(scope="module")
def slow_trace(synth):
    return synth("--ranks", 4, "--fault", "straggler:3")


def test_the_report_gives_windows_that_can_be_pasted(rankscope, slow_trace):
    report = rankscope.text("diagnose", slow_trace)
    assert re.match(r"The time of 4 processes in \d+ ms:\n  useful +[\d.]+ s +[\d.]+ %  #+\n  wait", report)
    assert re.search(r"^1\. Rank 3 spends \d+ % longer in `smooth` than the median rank;", report, re.M)
    assert re.search(r"^parallel efficiency +\d+\.\d %\n", report, re.M)
    window = re.search(r"worst within (.*)", report)[1].split()
    assert rankscope.json("diagnose", slow_trace, *window)["findings"][0]["function"] == "smooth"
    assert "\nNo finding" in rankscope.text("diagnose", slow_trace, "--under", "compute_fluxes")


@pytest.mark.parametrize("by, rows", [("process", 4), ("thread", 4), ("iteration", 20)])
def test_the_accounts_of_processes_threads_and_iterations_add_up(rankscope, slow_trace, by, rows):
    breakdown = rankscope.json("diagnose", slow_trace, "--by", by)[f"by_{by}"]
    window = []
    if by == "iteration":
        window = ["--from", f"{breakdown[0]['from_ns']}ns", "--to", f"{breakdown[-1]['to_ns']}ns"]
    assert len(breakdown) == rows
    for entry in rankscope.json("diagnose", slow_trace, *window)["account"]:
        assert sum(row[entry["part"] + "_ns"] for row in breakdown) == entry["ns"]


def test_the_critical_path_runs_through_the_straggler(rankscope, slow_trace):
    path = rankscope.json("critical-path", slow_trace)
    assert path["processes"][0]["process"] == 3
    assert max(path["functions"], key=lambda row: row["imbalance_ns"])["function"] == "smooth"
    assert sum(row["path_ns"] for row in path["functions"]) == path["length_ns"]
    assert [piece["to_ns"] for piece in path["line"][:-1]] == [piece["from_ns"] for piece in path["line"][1:]]


def test_the_matrix_holds_every_message(rankscope, slow_trace):
    commands = ["info", "matrix", "matrix --to 50%", "matrix --from 50%"]
    info, matrix, before, after = rankscope.batch(slow_trace, commands)
    for table in (matrix["cells"], matrix["sizes"], before["cells"] + after["cells"]):
        assert sum(row["messages"] for row in table) == info["messages"]
        assert sum(row["bytes"] for row in table) == info["message_bytes"]
    assert "messages by size" in rankscope.text("matrix", slow_trace)


def test_iterations_and_histograms_take_a_pattern(rankscope, slow_trace):
    assert len(rankscope.json("iterations", slow_trace, "--limit", 3)["cells"]) == 3 * 4
    assert rankscope.json("iterations", slow_trace, "=multigrid_level")["count"] == 60
    assert sum(row["calls"] for row in rankscope.json("histogram", slow_trace, "=smooth")["bins"]) == 240
    assert "no function matches" in rankscope.fails(2, "histogram", slow_trace, "absent")


@pytest.fixture
def draw(rankscope, slow_trace, tmp_path):
    def colors(command, *options):
        rankscope.text(command, slow_trace, *options, "-o", tmp_path / "picture.png")
        return colors_of(tmp_path / "picture.png")
    return colors


@pytest.mark.parametrize("quantity", ["bytes", "waiting"])
def test_a_matrix_has_a_colour_for_each_pair_that_communicates(rankscope, slow_trace, draw, quantity):
    cells = heat_cells(draw("matrix", "--color", quantity), 4, 4)
    listed = rankscope.json("matrix", slow_trace)["cells"]
    pairs = {(cell["from_process"], cell["to_process"]) for cell in listed}
    assert 0 < len(pairs) < 16 and set(zip(*(cells != BLANK).nonzero())) == pairs


def test_the_straggler_is_the_row_that_differs_in_a_picture_of_iterations(rankscope, slow_trace, draw):
    cells = heat_cells(draw("iterations"), 4, rankscope.json("iterations", slow_trace)["count"])
    assert (cells[:, 0] >> 16).argmax() == 3 and (cells >> 16).sum(axis=1).argmax() == 3


def test_the_bars_of_a_histogram_are_as_long_as_their_counts(rankscope, slow_trace, draw):
    bins = rankscope.json("histogram", slow_trace, "smooth")["bins"]
    counts = [row["calls"] for row in bins if row["calls"]]
    lengths = bar_lengths(draw("histogram", "smooth"), SERIES[0])
    assert lengths == pytest.approx([count * max(lengths) / max(counts) for count in counts], abs=2)


def test_the_critical_path_is_drawn_mostly_over_the_straggler(draw):
    plain = draw("render")
    top, bottom = ((plain != PAPER).mean(axis=1) > 0.8).nonzero()[0][[0, -1]]
    added = ((draw("render", "--critical-path") == INK) & (plain != INK)).mean(axis=1)
    assert added.max() > 0.5 and (added.argmax() - top) / (bottom - top) == pytest.approx(3.5 / 4, abs=0.02)


@pytest.mark.parametrize("names, kinds", [(("worker 1", "worker 2", "worker 3"), ["straggler"]),
                                          (("Browser", "Renderer", "GPU"), [])])
def test_processes_that_never_wait_are_compared_only_if_named_alike(rankscope, tmp_path, names, kinds):
    events = [{"ph": "X", "pid": name, "name": "RunTask", "ts": 0, "dur": length}
              for name, length in zip(names, (100, 100, 300))]
    (tmp_path / "run.json").write_text(json.dumps(events))
    assert [finding["kind"] for finding in rankscope.json("diagnose", tmp_path)["findings"]] == kinds
