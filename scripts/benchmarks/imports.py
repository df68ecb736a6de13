"""Imports, beside programs that only read the same files."""

import shutil
import sys
import time
from pathlib import Path

from launching import ROOT, Words

from .harness import Bench, cpu_of, report, size_of, warm


def beside_reader(bench: Bench, work: str, trace: Path, peer: Words, name: str) -> None:
    """The two take turns, so that a change in the machine's speed affects both."""
    ours, theirs = [], []
    for _ in range(bench.repeats):
        ours.append(bench.fresh_import(trace).cpu)
        if shutil.which(str(peer[0])):
            theirs.append(cpu_of(peer))
    report(f"{work}: import and index, CPU", ours, "s", theirs, name)


def measure_otf2(bench: Bench) -> None:
    trace = bench.synth("otf2-1e8", "--ranks", 64, "--events", "1e8", "--fault", "straggler")
    work = "OTF2, 10^8 events"
    cpu_of([ROOT / "scripts" / "build", "otf2-empty-read"])
    peer = [ROOT / "build" / "bin" / "otf2-empty-read", trace / "traces.otf2"]
    beside_reader(bench, work, trace, peer, "libotf2 with empty callbacks")
    report(f"{work}: store and index, of the archive", [size_of(bench.cache) / size_of(trace)], "%")
    imports = [bench.fresh_import(trace, ranks) for ranks in [1, 2] * bench.repeats]
    on_one, on_two = ([done.seconds for done in imports[first::2]] for first in (0, 1))
    report(f"{work}: import on 2 ranks", on_two, "s", on_one, "1 rank")
    report(f"{work}: peak private memory of 1 rank", [done.peak_private for done in imports[::2]], "MB")
    began = time.perf_counter()
    with bench.server(trace, 2) as server, server.client() as client:
        client.ask("info")
        report(f"{work}: launch to first answer, cached", [time.perf_counter() - began], "s")


def measure_text(bench: Bench) -> None:
    paje = bench.synth("paje-5e6", "--format", "paje", "--ranks", 64, "--events", "5e6") / "smpi.trace"
    beside_reader(bench, "Paje, 5 million events", paje, ["pj_dump", "--quiet", paje], "pj_dump")
    ranks = bench.synth("chrome-1e6", "--format", "chrome", "--ranks", 1, "--events", "1e6") / "ranks"
    chrome = next(ranks.iterdir())
    # It leaves without freeing, which would count as parsing.
    script = "import json, os, sys; kept = json.load(open(sys.argv[1])); os._exit(0)"
    parse = [sys.executable, "-c", script, chrome]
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
