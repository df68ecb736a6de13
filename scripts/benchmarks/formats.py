"""What a large file of each further format costs to import, beside Chrome JSON.

To only write such a file: PYTHONPATH=scripts python3 -m benchmarks.formats FORMAT FILE
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import databases, mpe, paraver, protobufs
from .harness import Bench, report, size_of

# Each writes a new file of about so many gigabytes.
WRITERS: dict[str, Callable[[Path, float], None]] = {
    "nsight": partial(databases.write, "nsight"),
    "rocpd": partial(databases.write, "rocpd"),
    "rpd": partial(databases.write, "rpd"),
    "perfetto": partial(protobufs.write, "perfetto"),
    "xplane": partial(protobufs.write, "xplane"),
    "paraver": paraver.write,
    "paraver-threads": partial(paraver.write, threads=True),
    **{name: partial(mpe.write, name) for name in mpe.WRITERS},
}

# Rounded up. An event is a row, a packet, an XPlane event, a line or a record.
EVENT_BYTES = {"nsight": 71, "rocpd": 77, "rpd": 63, "perfetto": 71, "xplane": 62, "paraver": 66,
               "clog2": 43, "slog2": 36, "slog1": 43}


def file_of(bench: Bench, name: str, gigabytes: float) -> Path:
    file = bench.work / f"{name}-{gigabytes:g}gb"
    if not file.exists():
        draft = file.with_suffix(".draft")  # Files that are written beside it keep their names.
        draft.unlink(missing_ok=True)
        WRITERS[name](draft, gigabytes)
        draft.rename(file)
    return file


def measure(bench: Bench) -> None:
    chrome = bench.synth("chrome-3e6", "--format", "chrome", "--ranks", 1, "--events", "3e6") / "ranks"
    for name in WRITERS:
        file = file_of(bench, name, bench.gigabytes)
        imports = [bench.fresh_import(trace) for trace in [file, chrome] * bench.repeats]
        ours, theirs = ([done.cpu / done.info["slots"] for done in imports[first::2]] for first in (0, 1))
        work = f"{name}, {size_of(file) / 1e9:.1f} GB, {imports[0].info['slots']:,} slots"
        report(f"{work}: CPU a slot", ours, "ns", theirs, "Chrome JSON")
        report(f"{work}: peak private memory", [done.peak_private for done in imports[::2]], "MB")
        shared = [bench.fresh_import(file, 2).seconds for _ in range(bench.repeats)]
        report(f"{work}: import on 2 ranks", shared, "s", [done.seconds for done in imports[::2]], "1 rank")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Writes a large trace.")
    parser.add_argument("format", choices=WRITERS)
    parser.add_argument("file", type=Path, help="it must not exist")
    parser.add_argument("--gigabytes", type=float, default=2, help="(default: 2)")
    options = parser.parse_args()
    WRITERS[options.format](options.file, options.gigabytes)
