"""The pictures of `gpu` and of a matrix's rates, and what `gpu` says when it has nothing to show."""

import json
import re

import pytest
from pictures import bar_lengths, colors_of

COMPUTE, IDLE = 0x45b08f, 0xb4bbc6


@pytest.fixture(scope="module")
def training(synth):
    return synth("--format", "chrome", "--ranks", 2, "--steps", 3, "--fault", "straggler:1") / "ranks"


@pytest.fixture(scope="module")
def solver(synth):
    return synth("--ranks", 4, "--steps", 2, "--fault", "late-sender:1")


def test_the_picture_has_a_bar_for_each_gpu_and_iteration(rankscope, training, tmp_path):
    heights = [rankscope.json("gpu", training, "--by", by, "-o", tmp_path / "gpus.png")["height"]
               for by in ("device", "iteration")]
    assert heights[1] - heights[0] == (2 * 3 - 2) * 32
    colors = colors_of(tmp_path / "gpus.png")
    rows = rankscope.json("gpu", training, "--by", "iteration")["devices"]
    lengths = bar_lengths(colors, COMPUTE)
    scale = max(lengths) / max(row["compute_ns"] for row in rows)
    assert lengths == pytest.approx([scale * row["compute_ns"] for row in rows], abs=2)
    idle = bar_lengths(colors, IDLE)
    assert max(idle) == pytest.approx(scale * max(row["idle_ns"] for row in rows), rel=0.03)


def test_an_empty_answer_says_why(rankscope, training, solver, tmp_path):
    done = rankscope.run("gpu", solver)
    assert (done.returncode, done.stdout) == (0, "") and "this trace has no GPU work" in done.stderr
    done = rankscope.run("gpu", solver, "--by", "iteration", "--format", "json")
    assert json.loads(done.stdout) == {"devices": [], "idle": []} and "has no GPU work" in done.stderr
    assert "in this window" in rankscope.run("gpu", training, "--to", "1ns").stderr
    assert "has no GPU work" in rankscope.fails(1, "gpu", solver, "-o", tmp_path / "gpus.png")
    assert not (tmp_path / "gpus.png").exists()


def test_a_matrix_shows_rates(rankscope, solver, tmp_path):
    assert re.search(r" transfer +rate\n.* [\d.]{3,4} [kMG]B/s\n", rankscope.text("matrix", solver), re.S)
    pictures = set()
    for quantity in ("bytes", "transfer", "rate"):
        rankscope.text("matrix", solver, "--color", quantity, "-o", tmp_path / "links.png")
        pictures.add((tmp_path / "links.png").read_bytes())
    assert len(pictures) == 3
    untimed = ["--to", "1ns", "--color", "rate", "-o", tmp_path / "links.png"]
    assert "no message" in rankscope.fails(1, "matrix", solver, *untimed)
