"""The viewer in a browser, on the database of 10^8 samples. client/viewer/tools/bench.ts drives it."""

import json
import subprocess

from launching import ROOT

from .frames import database
from .harness import Bench, report, warm

# The place of each figure in what the driver prints.
ROWS = {
    "first picture": ("direct", "first_picture_ms"),
    "sharp picture after the wheel, median": ("direct", "sharp_after_wheel_ms", "median"),
    "sharp picture after the wheel, 95th percentile": ("direct", "sharp_after_wheel_ms", "p95"),
    "sharp picture after a held key, median": ("direct", "sharp_after_key_ms", "median"),
    "main thread a frame, 95th percentile": ("direct", "frame_work_ms", "p95"),
    "first picture on a slow link": ("slow_link", "first_picture_ms"),
    "coarse picture after a jump on that link": ("slow_link", "coarse_after_jump_ms", "median"),
    "sharp picture after it": ("slow_link", "sharp_after_jump_ms", "median"),
}


def measure(bench: Bench) -> None:
    trace = database(bench, 8)
    bench.fresh_import(trace, 2)
    warm(bench.cache)
    npm = ["npm", "--prefix", str(ROOT / "client" / "viewer"), "--silent"]
    subprocess.run([*npm, "ci", "--prefer-offline", "--ignore-scripts"], check=True)
    command = [*npm, "run", "bench", "--", str(trace.resolve()), "--cache-dir", str(bench.cache)]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(bench.repeats)]
    for work, keys in ROWS.items():
        figures = runs
        for key in keys:
            figures = [figure[key] for figure in figures]
        report(f"Viewer: {work}", [milliseconds / 1e3 for milliseconds in figures], "ms")
    report("Viewer: peak heap", [run["direct"]["peak_heap_mb"] * 1e6 for run in runs], "MB")
