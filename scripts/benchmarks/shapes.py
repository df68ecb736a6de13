"""Very many tracks, and traces of awkward shapes."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from .harness import Bench, report

FRAME = "frame --rows 1024 --columns 1920"
CALLS = 1_000_000

Calls = Iterator[tuple[int, str, int, int]]  # Thread, name, begin and length in microseconds.

SHAPES: dict[str, Callable[[], Calls]] = {
    "evenly spread": lambda: ((i % 256, f"f{i % 7}", 10 * i, 7) for i in range(CALLS)),
    "nearly all on one track": lambda: ((max(0, 255 - i), f"f{i % 7}", 10 * i, 7) for i in range(CALLS)),
    "in bursts within a day": lambda: (
        (i % 256, f"f{i % 7}", i // 100_000 * 10**10 + 10 * i, 7) for i in range(CALLS)
    ),
    "each with its own name": lambda: ((i % 256, f"f{i}", 10 * i, 7) for i in range(CALLS)),
    "10,000 deep": lambda: (
        (i // 10_000 % 4, "f", i // 10_000 * 30_000 + i % 10_000, 2 * (10_000 - i % 10_000))
        for i in range(CALLS)
    ),
}


def measure_tracks(bench: Bench) -> None:
    for tracks in (100_000, 1_000_000):
        straggler = tracks * 5 // 7
        trace = bench.synth(f"tracks-{tracks}", "--format", "hpctoolkit", "--ranks", tracks, "--steps", 1,
                            "--sample-period", "500us", "--fault", f"straggler:{straggler}")
        with bench.server(trace, 2) as server, server.client() as client:
            seen = straggler in (row["track"] for row in client.ask(FRAME)["rows"])
            report(
                f"{tracks:,} tracks: whole-trace frame (the straggler is {'' if seen else 'NOT '}in it)",
                [client.timed(f"{FRAME} --stat")[0] for _ in range(5)],
                "ms",
            )


def write_calls(file: Path, calls: Calls) -> None:
    with file.open("w") as out:
        out.write("[\n")
        out.writelines(
            f'{{"ph":"X","pid":1,"tid":{thread},"name":{json.dumps(name)},"ts":{begin},"dur":{length}}},\n'
            for thread, name, begin, length in calls
        )
        out.write("{}]")


def report_shape(bench: Bench, work: str, trace: Path, limit: str = "") -> None:
    report(f"{work}: import, CPU", [bench.fresh_import(trace, limit=limit).cpu], "s")
    with bench.server(trace, limit=limit) as server, server.client() as client:
        queries = (
            f"{FRAME} --stat",
            f"{FRAME} --stat --from 49% --to 51%",
            "profile --limit 20",
            "stack --at 50%",
            "slots --from 50% --limit 1000",
        )
        for query in queries:
            client.ask(query)
        report(
            f"{work}: frames, profile, stacks, 1,000 slots",
            [client.timed(query)[0] for query in queries],
            "ms",
        )


def measure_awkward(bench: Bench) -> None:
    file = bench.work / "shape.json"
    for shape, calls in SHAPES.items():
        write_calls(file, calls())
        report_shape(bench, f"A million calls, {shape}", file)
    file.unlink()
    report_shape(
        bench, "OTF2, 1,024 ranks, under `ulimit -n 256`", bench.synth("otf2-1024", "--ranks", 1024), "-n 256"
    )
