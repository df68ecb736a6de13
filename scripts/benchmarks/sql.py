"""SQL: a narrow statement, a full scan, and `--each-process` on two ranks."""

import shlex

from .frames import windows
from .harness import Bench, Client, report, warm

SCAN = "SELECT count(*) AS calls, sum(duration_ns) AS total_ns FROM slots {}"
BY_FUNCTION = "SELECT function, count(*) AS calls, sum(duration_ns) AS total_ns FROM slots {} GROUP BY 1"
OF_PARTS = "SELECT function, sum(calls) AS calls, sum(total_ns) AS total_ns FROM parts GROUP BY 1"


def seconds_of(client: Client, slots: int | None, *words: str) -> float:
    """Fails unless the answer has counted that many slots, or with None some."""
    seconds, rows = client.timed(shlex.join(["sql", *words]))
    calls = sum(row["calls"] for row in rows)
    if calls == 0 or slots not in (None, calls):
        raise RuntimeError(f"{words} counted {calls} slots")
    return seconds


def measure_at(bench: Bench, power: int) -> None:
    """On a trace of 10^power events."""
    trace = bench.synth(f"otf2-1e{power}", "--ranks", 64, "--events", f"1e{power}", "--fault", "straggler")
    work = f"SQL, 10^{power} events"
    info = bench.fresh_import(trace, 2).info
    slots = info["slots"]
    warm(bench.cache)
    with bench.server(trace) as server, server.client() as client:
        conditions = [f"WHERE end_ns > {begin} AND begin_ns < {end}"
                      for begin, end in windows(info["end_ns"], 1000)]
        narrow = [seconds_of(client, None, BY_FUNCTION.format(condition)) for condition in conditions]
        report(f"{work}: GROUP BY function over a thousandth of the time", narrow, "ms")
        for name, statement in {"full scan": SCAN, "GROUP BY function": BY_FUNCTION}.items():
            times = [seconds_of(client, slots, statement.format("")) for _ in range(bench.repeats)]
            report(f"{work}: {name} on one core, a slot", [seconds / slots for seconds in times], "ns")

    each: dict[int, list[float]] = {1: [], 2: []}
    for ranks in [1, 2] * bench.repeats:  # Turn about, so that a change in the machine's speed meets both.
        with bench.server(trace, ranks) as server, server.client() as client:
            client.ask("info")
            each[ranks].append(seconds_of(client, slots, "--each-process", BY_FUNCTION.format(""), OF_PARTS))
    report(f"{work}: GROUP BY function with `--each-process` on 2 ranks", each[2], "s", each[1], "1 rank")


def measure(bench: Bench) -> None:
    measure_at(bench, 8)
