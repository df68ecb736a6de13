"""The first open: one large file on several cores, and the picture before the import ends."""

import math
import shutil
import subprocess
import time
from pathlib import Path

from launching import BIN, Words

from . import formats
from .harness import Bench, chill, cpu_of, report, size_of, warm

LONGEST_FUNCTIONS = "select name, sum(dur) as total from slice group by name order by total desc limit 5"


def seconds_of(command: Words) -> float:
    began = time.perf_counter()
    cpu_of(command)
    return time.perf_counter() - began


def first_profile(bench: Bench, trace: Path, programs: Path = BIN) -> float:
    """From the launch of `profile` on a trace that was never opened, to its end."""
    bench.clear_cache()
    warm(trace)
    return seconds_of([programs / "rankscope", "profile", trace, "--cache-dir", bench.cache, "--limit", 5])


def gzipped(plain: Path, packed: Path, level: int = 6) -> Path:
    if not packed.exists():
        draft = packed.with_suffix(".draft")
        with draft.open("wb") as out:
            subprocess.run(["gzip", f"-{level}", "--stdout", plain], stdout=out, check=True)
        draft.rename(packed)
    return packed


def measure_ranks(bench: Bench, work: str, trace: Path) -> None:
    times = [bench.fresh_import(trace, ranks).seconds for ranks in [1, 2] * bench.repeats]
    report(f"{work}: import on 2 ranks of one thread", times[1::2], "s", times[::2], "1 rank")


def measure_one_file(bench: Bench) -> None:
    plain = next((bench.synth("chrome-4e6", "--format", "chrome", "--ranks", 1, "--events", "4e6") / "ranks")
                 .iterdir())
    packed = gzipped(plain, bench.work / "chrome-4e6.json.gz")
    of_plain, of_packed, earlier, theirs = [], [], [], []
    for _ in range(bench.repeats):
        of_plain.append(first_profile(bench, plain))
        of_packed.append(first_profile(bench, packed))
        if bench.earlier:
            earlier.append(first_profile(bench, plain, bench.earlier))
        if bench.perfetto:
            theirs.append(seconds_of([bench.perfetto, "query", plain, LONGEST_FUNCTIONS]))
    work = f"One PyTorch-shaped file of {size_of(plain) / 1e9:.1f} GB"
    report(f"{work}: launch to profile", of_plain, "s", theirs, "Perfetto")
    if earlier:
        report(f"{work}: launch to profile", of_plain, "s", earlier, "earlier release")
    report(f"{work}: the same, gzipped", of_packed, "s", of_plain, "plain")
    measure_ranks(bench, work, plain)
    paje = bench.synth("paje-2e7", "--format", "paje", "--ranks", 64, "--events", "2e7") / "smpi.trace"
    measure_ranks(bench, "One Paje file of 2 × 10^7 events", paje)


def measure_one_process(bench: Bench) -> None:
    archive = bench.work / "one-process-otf2"
    if not archive.exists():
        threads = formats.file_of(bench, "paraver-threads", bench.gigabytes)
        cpu_of([BIN / "rankscope", "export", threads, "--as", "otf2", "-o", archive,
                "--cache-dir", bench.cache])
    measure_ranks(bench, f"OTF2 of one process with 16 threads, {size_of(archive) / 1e9:.1f} GB", archive)


def measure_first_picture(bench: Bench, work: str, trace: Path, whole: bool = True) -> None:
    """Unless the `whole` import follows, the trace is too large for that, and is read from the disk."""
    bench.clear_cache()
    (warm if whole else chill)(trace)
    began = time.perf_counter()
    with bench.server(trace, threads=2) as server:
        cpu_of([BIN / "rankscope", "frame", server.source, "--no-wait", "--stat", "--columns", 1920])
        picture = time.perf_counter() - began
        if whole:
            cpu_of([BIN / "rankscope", "info", server.source])
        imported = [time.perf_counter() - began] if whole else []
        report(f"{work}: launch to a picture", [picture], "s", imported, "import")


def measure_format_pictures(bench: Bench, events: str, whole: bool) -> None:
    for name, event_bytes in formats.EVENT_BYTES.items():
        bench.clear_cache()
        size = event_bytes * float(events)
        if shutil.disk_usage(bench.work).free < 1.05 * size:
            print(f"| {name}, {events} events | no room for {size / 1e9:.0f} GB | | |", flush=True)
            continue
        file = formats.file_of(bench, name, math.ceil(size / 1e9))
        measure_first_picture(bench, f"{name}, {events} events, {size_of(file) / 1e9:.0f} GB", file, whole)
        file.unlink()


def measure_first_pictures(bench: Bench, events: str, paths: dict[str, str]) -> None:
    """`paths` gives the path of the trace in each one's folder. They are too large to keep."""
    for name, path in paths.items():
        folder = bench.synth(f"{name}-first-{events}", "--format", name, "--ranks", 64, "--events", events)
        measure_first_picture(bench, f"{name}, {events} events", folder / path)
        shutil.rmtree(folder)


def measure_small_pictures(bench: Bench) -> None:
    measure_first_pictures(bench, "1e8", {"otf2": "", "paje": "smpi.trace"})
    measure_first_pictures(bench, "1e7", {"chrome": "ranks"})
    measure_format_pictures(bench, "1e8", whole=True)
    for name in ["nsight", "xplane", "slog2"]:  # Their beginnings cannot be read without the rest.
        plain = formats.file_of(bench, name, bench.gigabytes)
        packed = gzipped(plain, plain.with_name(f"{plain.name}.gz"), level=1)
        measure_first_picture(bench, f"{name}, {bench.gigabytes:g} GB, gzipped", packed)


def measure_large_pictures(bench: Bench) -> None:
    measure_first_pictures(bench, "1e9", {"otf2": "", "paje": "smpi.trace"})
    measure_first_pictures(bench, "1e8", {"chrome": "ranks"})  # Ten times as many take 270 GB.
    measure_format_pictures(bench, "1e9", whole=False)
