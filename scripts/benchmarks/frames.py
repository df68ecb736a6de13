"""Frames and profiles of sampled traces with 1,024 tracks, beside hpcserver."""

import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import hpcserver
from .harness import Bench, Client, chill, report, size_of, warm

ROWS, COLUMNS = 1024, 1920
ZOOMS = (1, 10, 1_000, 100_000)
POSITIONS = 5
TILE_COLUMNS = 256

Frames = list[tuple[float, int]]  # The seconds and bytes of each.


def database(bench: Bench, power: int) -> Path:
    """Of 10^power samples, where `power` is 8 or 9."""
    if bench.databases:
        return bench.databases[power - 8]
    return bench.synth(f"samples-1e{power}", "--format", "hpctoolkit", "--ranks", ROWS,
                       "--events", f"1e{power}", "--sample-period", "1ms", "--fault", "straggler")


def windows(span: int, zoom: int) -> list[tuple[int, int]]:
    """All different, so that no answer could be reused."""
    places = random.Random(zoom)
    length = span // zoom - POSITIONS
    begins = [places.randrange(span - length) for _ in range(POSITIONS)]
    return [(begin, begin + length + i) for i, begin in enumerate(begins)]


def frame_command(begin: int, end: int) -> str:
    return f"frame --stat --rows {ROWS} --columns {COLUMNS} --from={begin}ns --to={end}ns"


def profile_command(begin: int, end: int) -> str:
    return f"profile --from={begin}ns --to={end}ns"


def slowest_zoom(client: Client, span: int, command: Callable[[int, int], str]) -> list[float]:
    """The times at the worst of all zooms by factors of two."""

    def times(zoom: int) -> list[float]:
        return [client.timed(command(*window))[0] for window in windows(span, zoom)]

    return max((times(2**power) for power in range(18)), key=statistics.median)


def tiles_bytes(client: Client, span: int, level: int) -> int:
    """Of the whole trace in cells of 2^level ns, asked for in tiles as the viewer does."""
    length = TILE_COLUMNS << level
    command = f"frame --stat --rows {ROWS} --columns {TILE_COLUMNS}"
    return sum(
        client.ask(f"{command} --from={begin}ns --to={begin + length}ns")["wire_bytes"]
        for begin in range(0, span, length)
    )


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


def peer_frames(bench: Bench, trace: Path, span: int) -> dict[int, Frames]:
    if not bench.hpcserver:
        return {zoom: [] for zoom in ZOOMS}
    with hpcserver.serving(bench.hpcserver, trace) as peer:
        peer.frame(0, span, ROWS, COLUMNS)
        return {
            zoom: [peer.frame(*window, ROWS, COLUMNS) for window in windows(span, zoom)] for zoom in ZOOMS
        }


def race_frames(client: Client, span: int, zoom: int, name: str, peer: Frames) -> list[tuple[float, Any]]:
    """Reports their times. Returns the seconds and the answer of each."""
    ours = [client.timed(frame_command(*window)) for window in windows(span, zoom)]
    report(name, [seconds for seconds, _ in ours], "ms", [seconds for seconds, _ in peer], "hpcserver")
    return ours


def race(bench: Bench, trace: Path, size: str) -> None:
    """Both servers have two working ranks and warm files."""
    imports = [bench.fresh_import(trace, 2) for _ in range(bench.repeats)]
    span, steps = imports[0].info["end_ns"], imports[0].info["steps"]
    report(f"{size}: index, CPU a step", [done.cpu / steps for done in imports], "ns")
    report(f"{size}: index, size a step", [size_of(bench.cache) / steps], "B")
    warm(trace)
    peer = peer_frames(bench, trace, span)
    warm(bench.cache)
    warm_up = frame_command(span // 7, span // 2)
    whole = f"{size}: frame of the whole trace"
    with bench.server(trace, 2) as server:
        with server.client(compression="on") as client:
            client.ask(warm_up)
            ours = race_frames(client, span, 1, f"{whole}, compressed", peer[1])
            finer = (span // COLUMNS).bit_length() - 1
            for form, sizes in (
                ("size", [stat["wire_bytes"] for _, stat in ours]),
                ("size of the same cells in the viewer's tiles", [tiles_bytes(client, span, finer)]),
                # Its cells are the shortest that are no narrower than a pixel.
                ("size of the viewer's own picture", [tiles_bytes(client, span, finer + 1)]),
            ):
                report(f"{whole}, compressed, {form}", sizes, "MB",
                       [count for _, count in peer[1]], "hpcserver")
        with server.client() as client:
            client.ask(warm_up)
            ours = race_frames(client, span, 1, whole, peer[1])
            whole_times = [seconds for seconds, _ in ours]
            bench.kept[f"cell {size}"] = [seconds / ROWS / stat["columns"] for seconds, stat in ours]
            for zoom in ZOOMS[1:]:
                race_frames(client, span, zoom, f"{size}: frame of 1/{zoom:,}", peer[zoom])
        with server.client() as client:
            bench.kept[f"worst {size}"] = slowest_zoom(client, span, frame_command)
            bench.kept[f"profile {size}"] = slowest_zoom(client, span, profile_command)
    report(f"{size}: frame at the worst zoom", bench.kept[f"worst {size}"], "ms",
           [seconds for seconds, _ in peer[1]], "hpcserver's whole trace")
    report(f"{whole}, against the worst zoom", whole_times, "ms", bench.kept[f"worst {size}"], "worst zoom")


def measure_small(bench: Bench) -> None:
    trace = database(bench, 8)
    race(bench, trace, "10^8 samples")
    worst: dict[int, list[float]] = {1: [], 2: []}
    for ranks in [1, 2] * bench.repeats:  # Turn about, so that a change in the machine's speed meets both.
        with bench.server(trace, ranks) as server, server.client() as client:
            worst[ranks] += slowest_zoom(client, client.ask("info")["end_ns"], frame_command)
    report("10^8 samples: worst zoom on 2 ranks", worst[2], "ms", worst[1], "1 rank")


def measure_large(bench: Bench) -> None:
    trace = database(bench, 9)
    bench.clear_cache()
    warm(trace)
    ours = first_picture(bench, trace, "--no-wait")
    warm(trace)
    report("10^9 samples: launch to first picture, never opened", [ours], "s",
           peer_first_picture(bench, trace), "hpcserver")
    race(bench, trace, "10^9 samples")
    for key, work, unit in (
        ("cell", "whole-trace frame, a cell", "ns"),
        ("profile", "slowest window's profile", "ms"),
    ):
        report(f"10^9 samples: {work}", bench.kept[f"{key} 10^9 samples"], unit,
               bench.kept.get(f"{key} 10^8 samples", []), "10^8")
    chill(trace)
    chill(bench.cache)
    ours = first_picture(bench, trace, "")
    chill(trace)
    report("10^9 samples: launch to first picture, indexed, nothing cached", [ours], "s",
           peer_first_picture(bench, trace), "hpcserver")
