"""How long a million rows take from a running server to pandas."""

import subprocess
import sys
from pathlib import Path

from launching import BIN

from .harness import Bench, report

PACKAGE = Path(__file__).resolve().parents[2] / "client" / "python"
TIMING = """
import sys, time, pandas, rankscope
with rankscope.Trace(sys.argv[1], program=sys.argv[2], cache_dir=sys.argv[3]) as trace:
    began = time.perf_counter()
    table = {}.to_pandas()
    assert len(table) == 10**6
    print(time.perf_counter() - began)
"""
CALLS = ["trace.columns.slots(limit=10**6)", "trace.columns.sql('SELECT * FROM slots LIMIT 1000000')",
         "trace.slots(limit=10**6)"]


def measure(bench: Bench) -> None:
    trace = bench.synth("otf2-4e6", "--ranks", 64, "--events", "4e6")
    for call in CALLS:
        command = [sys.executable, "-c", TIMING.format(call), trace, BIN / "rankscope", bench.cache]
        times = [float(subprocess.check_output(list(map(str, command)), cwd=PACKAGE))
                 for _ in range(bench.repeats)]
        report(f"A million rows to pandas: `{call}`", times, "s")
