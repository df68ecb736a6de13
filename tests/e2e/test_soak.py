"""The soak's checks can fail. The soak itself is too long for a test."""

import random
import runpy
import sys

import pytest
from programs import ROOT

sys.path.append(str(ROOT / "scripts"))
SOAK = runpy.run_path(str(ROOT / "scripts" / "soak"))


@pytest.mark.parametrize("growing", [None, "megabytes", "descriptors", "threads"])
def test_slow_growth_fails_but_warming_up_does_not(growing):
    def sample(number):
        usage = SOAK["Usage"](megabytes=min(10 + 2 * number, 50), descriptors=64, threads=16)
        return usage._replace(**{growing: 50 + number / 8}) if growing else usage

    assert SOAK["is_flat"]([sample(number) for number in range(SOAK["SAMPLES"])]) == (growing is None)


def test_a_wrong_answer_fails(server):
    soak = SOAK["Soak"](server.file, {"tracks": "[]"}, pause=0)
    with pytest.raises(RuntimeError, match="`tracks` was answered with"):
        soak.behave(random.Random(1))
