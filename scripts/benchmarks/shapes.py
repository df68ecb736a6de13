"""Very many tracks, and traces of awkward shapes."""

import json
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from .harness import Bench, Client, report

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


def seconds_of(client: Client, command: str) -> list[float]:
    client.ask(command)
    return [client.timed(command)[0] for _ in range(5)]


def report_shape(bench: Bench, work: str, trace: Path, limit: str = "") -> None:
    report(f"{work}: import, CPU", [bench.fresh_import(trace, limit=limit).cpu], "s")
    with bench.server(trace, limit=limit) as server, server.client() as client:
        queries = (
            f"{FRAME} --stat",
            f"{FRAME} --stat --from 49% --to 51%",
            "stack --at 50%",
            "slots --from 50% --limit 1000",
        )
        report(f"{work}: frames, stacks, 1,000 slots",
               [statistics.median(seconds_of(client, query)) for query in queries], "ms")
        report(f"{work}: profile of the first 20", seconds_of(client, "profile --limit 20"), "ms")


def long_run(calls: int) -> Calls:
    """One thread in `main`, whose calls take 1 to 7 us. Ten are rare, and ten others take 9 us."""
    yield 0, "main", 0, 10 * calls + 10
    for i in range(calls):
        place = i % (calls // 10)
        yield 0, "rare" if place == 1000 else f"f{i % 5}", 10 * i + 1, 9 if place == 5000 else 1 + i % 7


def measure_listings(bench: Bench, file: Path) -> None:
    """Each has the same few rows for a trace of ten times the calls, and so should take about as long."""
    commands = (
        "slots --function =rare",
        "slots --depth 0",
        "slots --min-length 8us",
        "search f0 --longest",
        "search =rare --after 50%",
        "search =rare --before 50%",
    )
    times = []
    for calls in (CALLS, 10 * CALLS):
        write_calls(file, long_run(calls))
        with bench.server(file) as server, server.client() as client:
            times.append([seconds_of(client, command) for command in commands])
    for command, short, long in zip(commands, *times):
        report(f"`{command}` among 10^7 calls", long, "ms", short, "10^6")


def measure_awkward(bench: Bench) -> None:
    file = bench.work / "shape.json"
    for shape, calls in SHAPES.items():
        write_calls(file, calls())
        report_shape(bench, f"A million calls, {shape}", file)
    write_calls(file, SHAPES["evenly spread"]())
    named = file.with_name("names.json")
    write_calls(named, SHAPES["each with its own name"]())
    cpu = [bench.fresh_import(trace).cpu for trace in [file, named] * bench.repeats]
    report("A million calls of seven names: import, CPU", cpu[::2], "s", cpu[1::2], "a million names")
    named.unlink()
    measure_listings(bench, file)
    file.unlink()
    report_shape(
        bench, "OTF2, 1,024 ranks, under `ulimit -n 256`", bench.synth("otf2-1024", "--ranks", 1024), "-n 256"
    )
