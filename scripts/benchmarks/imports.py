"""Imports, beside programs that only read the same files."""

import shutil
import sys
import time
from pathlib import Path

from .harness import BIN, Bench, Words, cpu_of, report, size_of, warm


def beside_reader(bench: Bench, work: str, trace: Path, peer: Words, name: str) -> None:
    """Turn about, so that a change in the machine's speed meets both."""
    ours, theirs = [], []
    for _ in range(bench.repeats):
        ours.append(bench.fresh_import(trace).cpu)
        if shutil.which(str(peer[0])):
            theirs.append(cpu_of(peer))
    report(f"{work}: import and index, CPU", ours, "s", theirs, name)


def measure_otf2(bench: Bench) -> None:
    trace = bench.synth("otf2-1e8", "--ranks", 64, "--events", "1e8", "--fault", "straggler")
    work = "OTF2, 10^8 events"
    cpu_of([BIN.parents[1] / "scripts" / "build", "otf2-empty-read"])
    beside_reader(
        bench, work, trace, [BIN / "otf2-empty-read", trace / "traces.otf2"], "libotf2 with empty callbacks"
    )
    report(f"{work}: store and index, of the archive", [size_of(bench.cache) / size_of(trace)], "%")
    one, two = bench.fresh_import(trace, 1), bench.fresh_import(trace, 2)
    report(f"{work}: import on 2 ranks", [two.seconds], "s", [one.seconds], "1 rank")
    report(f"{work}: peak private memory of 1 rank", [one.peak_private], "MB")
    began = time.perf_counter()
    with bench.server(trace, 2) as server, server.client() as client:
        client.ask("info")
        report(f"{work}: launch to first answer, cached", [time.perf_counter() - began], "s")
        for command in ("diagnose", "matrix", "critical-path"):
            times = [client.timed(command)[0] for _ in range(bench.repeats)]
            report(f"{work}: `{command}` on 2 ranks", times, "s", [two.seconds], "the import")


def measure_text(bench: Bench) -> None:
    paje = bench.synth("paje-5e6", "--format", "paje", "--ranks", 64, "--events", "5e6") / "smpi.trace"
    beside_reader(bench, "Paje, 5 million events", paje, ["pj_dump", "--quiet", paje], "pj_dump")
    chrome = next(
        (bench.synth("chrome-1e6", "--format", "chrome", "--ranks", 1, "--events", "1e6") / "ranks").iterdir()
    )
    parse = [
        sys.executable,
        "-c",
        "import json, os, sys; kept = json.load(open(sys.argv[1])); os._exit(0)",
        chrome,
    ]
    beside_reader(bench, f"PyTorch-shaped JSON, {size_of(chrome) / 1e6:.0f} MB", chrome, parse, "json.load")


def measure_memory(bench: Bench) -> None:
    otf2 = bench.synth("otf2-5gb", "--ranks", 256, "--events", "4.5e8", "--fault", "straggler")
    limit = "-d 500000"
    done = bench.fresh_import(otf2, limit=limit, threads=2)
    work = f"OTF2, {size_of(otf2) / 1e9:.1f} GB, {done.info['messages']:,} messages, `ulimit {limit}`"
    report(f"{work}: import on 2 threads", [done.seconds], "s")
    report(f"{work}: peak private memory", [done.peak_private], "MB")
    warm(bench.cache)
    with bench.server(otf2, limit=limit, threads=2) as server, server.client() as client:
        report(f"{work}: whole profile", [client.timed("profile")[0]], "ms")
    chrome = bench.synth("chrome-4gb", "--format", "chrome", "--ranks", 1, "--events", "1.5e7") / "ranks"
    report(
        f"One unsorted JSON file of {size_of(chrome) / 1e9:.1f} GB: peak private memory",
        [bench.fresh_import(chrome).peak_private],
        "MB",
    )
