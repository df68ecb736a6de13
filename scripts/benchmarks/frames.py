"""Frames and profiles of sampled traces with 1,024 tracks, beside hpcserver."""

import random
import statistics
import time
from pathlib import Path

from . import hpcserver
from .harness import Bench, Client, chill, report, size_of, warm

ROWS, COLUMNS = 1024, 1920
ZOOMS = (1, 10, 1_000, 100_000)
POSITIONS = 5


def database(bench: Bench, power: int) -> Path:
    if bench.databases:
        return bench.databases[power - 8]
    return bench.synth(
        f"samples-1e{power}",
        "--format",
        "hpctoolkit",
        "--ranks",
        ROWS,
        "--events",
        f"1e{power}",
        "--sample-period",
        "1ms",
        "--fault",
        "straggler",
    )


def windows(span: int, zoom: int) -> list[tuple[int, int]]:
    """All different, so that no answer could be reused."""
    places = random.Random(zoom)
    length = span // zoom - POSITIONS
    return [
        (begin, begin + length + i) for i in range(POSITIONS) for begin in [places.randrange(span - length)]
    ]


def frame_command(begin: int, end: int) -> str:
    return f"frame --stat --rows {ROWS} --columns {COLUMNS} --from={begin}ns --to={end}ns"


def slowest_zoom(client: Client, span: int, profile: bool = False) -> list[float]:
    """The times at the worst of all zooms by factors of two."""

    def times(zoom: int) -> list[float]:
        return [
            client.timed(f"profile --from={begin}ns --to={end}ns" if profile else frame_command(begin, end))[
                0
            ]
            for begin, end in windows(span, zoom)
        ]

    return max((times(2**power) for power in range(18)), key=statistics.median)


def first_picture(bench: Bench, trace: Path, option: str) -> float:
    began = time.perf_counter()
    with bench.server(trace, 2) as server, server.client() as client:
        client.ask(f"frame --stat --rows {ROWS} --columns {COLUMNS} {option}")
        return time.perf_counter() - began


def peer_first_picture(bench: Bench, trace: Path) -> list[float]:
    if not bench.hpcserver:
        return []
    began = time.perf_counter()
    with hpcserver.serving(bench.hpcserver, trace) as peer:
        peer.frame(0, peer.span, ROWS, COLUMNS)
        return [time.perf_counter() - began]


def peer_frames(bench: Bench, trace: Path, span: int) -> dict[int, list[tuple[float, int]]]:
    if not bench.hpcserver:
        return {zoom: [] for zoom in ZOOMS}
    with hpcserver.serving(bench.hpcserver, trace) as peer:
        peer.frame(0, span, ROWS, COLUMNS)
        return {
            zoom: [peer.frame(*window, ROWS, COLUMNS) for window in windows(span, zoom)] for zoom in ZOOMS
        }


def race(bench: Bench, trace: Path, size: str) -> None:
    """Both servers have two working ranks and warm files."""
    indexed = bench.fresh_import(trace, 2)
    span, steps = indexed.info["end_ns"], indexed.info["steps"]
    report(f"{size}: index, CPU a step", [indexed.cpu / steps], "ns")
    report(f"{size}: index, size a step", [size_of(bench.cache) / steps], "B")
    warm(trace)
    peer = peer_frames(bench, trace, span)
    warm(bench.cache)
    with bench.server(trace, 2) as server:
        for compression in ("on", "off"):
            with server.client(compression) as client:
                client.ask(frame_command(span // 7, span // 2))
                for zoom in ZOOMS if compression == "off" else ZOOMS[:1]:
                    ours = [client.timed(frame_command(*window)) for window in windows(span, zoom)]
                    name = f"{size}: frame of {f'1/{zoom:,}' if zoom > 1 else 'the whole trace'}"
                    name += ", compressed" if compression == "on" else ""
                    report(
                        name, [seconds for seconds, _ in ours], "ms", [t for t, _ in peer[zoom]], "hpcserver"
                    )
                    if compression == "on":
                        report(
                            f"{name}, size",
                            [stat["wire_bytes"] for _, stat in ours],
                            "MB",
                            [count for _, count in peer[zoom]],
                            "hpcserver",
                        )
                    elif zoom == 1:
                        bench.kept[f"cell {size}"] = [
                            seconds / ROWS / stat["columns"] for seconds, stat in ours
                        ]
        with server.client() as client:
            bench.kept[f"worst {size}"] = slowest_zoom(client, span)
            bench.kept[f"profile {size}"] = slowest_zoom(client, span, profile=True)
    report(
        f"{size}: frame at the worst zoom",
        bench.kept[f"worst {size}"],
        "ms",
        [t for t, _ in peer[1]],
        "hpcserver's whole trace",
    )


def measure_small(bench: Bench) -> None:
    trace = database(bench, 8)
    race(bench, trace, "10^8 samples")
    with bench.server(trace, 1) as server, server.client() as client:
        alone = slowest_zoom(client, client.ask("info")["end_ns"])
    report("10^8 samples: worst zoom on 2 ranks", bench.kept["worst 10^8 samples"], "ms", alone, "1 rank")


def measure_large(bench: Bench) -> None:
    trace = database(bench, 9)
    bench.clear_cache()
    warm(trace)
    report(
        "10^9 samples: launch to first picture, never opened",
        [first_picture(bench, trace, "--no-wait")],
        "s",
        peer_first_picture(bench, trace),
        "hpcserver",
    )
    race(bench, trace, "10^9 samples")
    for key, work, unit in (
        ("cell", "whole-trace frame, a cell", "ns"),
        ("profile", "slowest window's profile", "ms"),
    ):
        report(
            f"10^9 samples: {work}",
            bench.kept[f"{key} 10^9 samples"],
            unit,
            bench.kept.get(f"{key} 10^8 samples", []),
            "10^8",
        )
    chill(trace)
    chill(bench.cache)
    ours = first_picture(bench, trace, "")
    chill(trace)
    report(
        "10^9 samples: launch to first picture, indexed, nothing cached",
        [ours],
        "s",
        peer_first_picture(bench, trace),
        "hpcserver",
    )
