"""`fit` and replays, against real SimGrid."""

import itertools
import re
import shlex
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy
import pytest
from pictures import SERIES, colors_of
from programs import TIMEOUT

TRUTH = {"smpi/os": "0:2e-6:1e-9;1024:5e-6:4e-10;16384:2e-5:1e-10",
         "smpi/ois": "0:1e-6:5e-10;4096:3e-6:2e-10",
         "smpi/or": "0:3e-6:8e-10;8192:8e-6:3e-10"}
TRUE_OPTIONS = [f"--cfg={option}:{value}" for option, value in TRUTH.items()]
SIZES = sorted({min(round(2 ** (third / 3)), 65535) for third in range(49)})
PLATFORM = """<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <zone id="site" routing="Full">{}</zone>
</platform>
"""


def platform(hosts):
    """Every pair of hosts has a link of its own."""
    pairs = list(itertools.combinations(range(hosts), 2))
    elements = [f'<host id="node{host}" speed="1Gf"/>' for host in range(hosts)]
    elements += [f'<link id="{a}-{b}" bandwidth="10GBps" latency="1us"/>' for a, b in pairs]
    elements += [f'<route src="node{a}" dst="node{b}"><link_ctn id="{a}-{b}"/></route>' for a, b in pairs]
    return PLATFORM.format("".join(elements))


def smpirun(folder, ranks, *words):
    """Return what SimGrid logged."""
    (folder / "platform.xml").write_text(platform(ranks))
    (folder / "hosts").write_text("".join(f"node{rank}\n" for rank in range(ranks)))
    command = ["smpirun", "-np", ranks, "-platform", "platform.xml", "-hostfile", "hosts", *words]
    done = subprocess.run([*map(str, command)], cwd=folder, capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode == 0 and "Deadlock" not in done.stderr, done.stderr
    return done.stderr


def replay(folder, index):
    """Return the simulated seconds."""
    log = smpirun(folder, len(index.read_text().splitlines()), "-replay", index)
    return float(re.search(r"Simulation time ([0-9.]+)", log)[1])


@pytest.fixture(scope="module")
def calibrate(tmp_path_factory):
    """`calibrate(*options)` simulates calibration.c, and returns its trace."""
    program = tmp_path_factory.mktemp("program") / "calibration"
    subprocess.run(["smpicc", Path(__file__).with_name("calibration.c"), "-o", program], check=True)

    def run(*options, sizes=SIZES, head_start_us=5000):
        folder = tmp_path_factory.mktemp("calibration")
        smpirun(folder, 2, "-trace", "-trace-grouped", "-trace-file", "run.trace",
                "--cfg=tracing/precision:9", "--cfg=tracing/smpi/display-sizes:yes",
                "--cfg=smpi/simulate-computation:no", "--cfg=smpi/async-small-thresh:65536",
                *options, program, head_start_us, *sizes)
        return folder / "run.trace"

    return run


@pytest.fixture(scope="module")
def calibration(calibrate):
    return calibrate(*TRUE_OPTIONS)


def medians(rankscope, trace):
    return [point["median_ns"] for point in rankscope.json("fit", trace, "--points")["points"]]


def test_simgrid_repeats_the_run_with_the_fitted_options(rankscope, calibration, calibrate):
    options = shlex.split(rankscope.text("fit", calibration), comments=True)
    measured = medians(rankscope, calibration)
    assert len(options) == 3 and len(measured) == 3 * len(SIZES)
    assert medians(rankscope, calibrate(*options)) == pytest.approx(measured, rel=0.01)


def test_given_strings_are_evaluated_as_simgrid_does(rankscope, calibrate):
    odd = "1e3:9us:0;4096:-1:0;128KB:2us:1ns:5;"
    trace = calibrate(f"--cfg=smpi/os:{odd}")
    judged = rankscope.json("fit", trace, "--os", odd)["fits"][0]
    assert judged["given"] and judged["sizes"] == len(SIZES) and judged["max_error_ns"] <= 1
    assert rankscope.json("fit", trace, "--os", "0:9us:0")["fits"][0]["max_error_ns"] >= 9000
    assert "no piece" in rankscope.fails(2, "fit", trace, "--os", "0:1e-6")


def test_each_host_gets_its_properties_and_a_picture(rankscope, calibration, tmp_path):
    printed = rankscope.text("fit", calibration, "--by", "host", "-o", tmp_path / "fit.png")
    hosts = ElementTree.fromstring(f"<zone>{printed}</zone>")
    assert {host.get("id"): [prop.get("id") for prop in host] for host in hosts} == {
        "node0": ["smpi/os", "smpi/ois"], "node1": ["smpi/or"]}
    # The panels are those of os, ois and or, and each has the line of the host that was measured in it.
    thirds = numpy.array_split(colors_of(tmp_path / "fit.png")[:-40], 3, axis=1)
    lines = [[(third == color).any(axis=0).sum() > 150 for color in SERIES] for third in thirds]
    assert lines == [[True, False], [True, False], [False, True]]


def test_a_trace_that_cannot_support_a_fit_says_why(rankscope, calibrate):
    done = rankscope.run("fit", calibrate(*TRUE_OPTIONS, sizes=[8, 64], head_start_us=-5000))
    assert done.returncode == 1 and "--cfg" not in done.stdout
    assert "only 2 sizes" in done.stdout and "may have waited" in done.stdout


def test_an_exported_run_replays_in_about_its_own_time(rankscope, synth, tmp_path):
    trace = synth("--ranks", 4, "--steps", 3, "--fault", "late-sender")
    rankscope.text("export", trace, "--as", "replay", "-o", tmp_path / "replay")
    seconds = rankscope.json("info", trace)["end_ns"] / 1e9
    assert replay(tmp_path, tmp_path / "replay" / "index.txt") == pytest.approx(seconds, rel=0.2)


def test_a_window_of_some_ranks_replays_to_its_end(rankscope, small_trace, tmp_path):
    done = rankscope.run("export", small_trace, "--from", "33%", "--to", "61%", "--processes", "1-3",
                         "--host-speed", 0, "--as", "replay", "-o", tmp_path / "replay")
    assert done.returncode == 0 and "was left out" in done.stderr
    assert replay(tmp_path, tmp_path / "replay" / "index.txt") > 0


def test_a_replay_has_the_sizes_that_the_program_passed(rankscope, tmp_path):
    subprocess.run(["mpicc", Path(__file__).with_name("collectives.c"), "-o", tmp_path / "app"], check=True)
    subprocess.run(["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader",
                    "-n", "3", "eztrace", "-t", "openmpi", "./app"],
                   cwd=tmp_path, check=True, capture_output=True, timeout=TIMEOUT)
    rankscope.text("export", tmp_path / "app_trace", "--as", "otf2", "-o", tmp_path / "copy")
    for trace in ("app_trace", "copy"):
        rankscope.text("export", tmp_path / trace, "--as", "replay", "-o", tmp_path / f"{trace}.replay")
        lines = [line.split() for line in (tmp_path / f"{trace}.replay/rank-0.txt").read_text().splitlines()]
        assert {words[1]: words[2] for words in lines if len(words) > 3} == dict.fromkeys(
            ["bcast", "reduce", "allreduce", "gather", "scatter", "allgather", "alltoall", "reducescatter"],
            "8000")


def test_messages_can_be_told_from_the_platforms_wiring(rankscope, tmp_path):
    lines = ["0 send 1 0 8", "1 recv 0 0 8"]
    for rank, line in enumerate(lines):
        (tmp_path / f"{rank}.txt").write_text(f"{rank} init\n{line}\n{rank} finalize\n")
    (tmp_path / "index.txt").write_text("0.txt\n1.txt\n")
    smpirun(tmp_path, 2, "-trace", "-trace-resource", "-trace-file", "run.trace", "-replay", "index.txt")

    def kinds(*options):
        return {row["kind"] for row in rankscope.json("messages", tmp_path / "run.trace", *options)}

    assert kinds() == {"message", "wiring"}
    assert kinds("--kind", "message") == {"message"}
    assert kinds("--kind", "wiring") == {"wiring"}
