"""`clocks` and `--align-clocks`."""

import pytest


@pytest.fixture(scope="module")
def skewed(synth):
    return synth("--ranks", 6, "--fault", "clock-skew:2")


def backward(messages):
    return sum(message["receive_ns"] < message["send_ns"] for message in messages)


def test_the_planted_skew_is_recovered(rankscope, skewed):
    found = rankscope.json("clocks", skewed)
    assert found["backward_messages"] > 0 and found["backward_messages_after"] == 0
    [odd] = [row for row in found["processes"] if row["offset_ns"] or row["drift_ppm"]]
    assert odd["process"] == 2
    assert odd["offset_ns"] == pytest.approx(5e6, rel=0.002)
    assert odd["drift_ppm"] == pytest.approx(200, rel=0.05)


def test_clocks_are_aligned_only_when_asked(rankscope, skewed):
    aligned = rankscope.json("messages", skewed, "--align-clocks")
    recorded = rankscope.json("messages", skewed)
    assert backward(aligned) == 0 and backward(recorded) > 0 and len(aligned) == len(recorded)
    caches = rankscope.json("cache", "list", skewed)
    assert [cache["stale"] for cache in caches] == [False, False]


def test_a_store_is_aligned_and_an_import_keeps_it(rankscope, skewed, tmp_path):
    expected = rankscope.json("messages", skewed, "--align-clocks")
    rankscope.text("import", skewed, "-o", tmp_path / "plain")
    rankscope.text("import", skewed, "-o", tmp_path / "aligned", "--align-clocks")
    assert rankscope.json("messages", tmp_path / "plain", "--align-clocks") == expected
    assert rankscope.json("messages", tmp_path / "aligned") == expected
    assert rankscope.json("clocks", tmp_path / "aligned")["aligned"]


def test_good_clocks_stay_as_they_are(rankscope, small_trace):
    lines = ["slots", "messages", "collectives"]
    assert rankscope.batch(small_trace, lines, "--align-clocks") == rankscope.batch(small_trace, lines)
