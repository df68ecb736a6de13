"""Sixteen clients that pan, with and without one that streams every slot."""

import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from launching import BIN, private_bytes

from .frames import database, frame_command
from .harness import Bench, Server, report, warm

CLIENTS = 16
SECONDS = 4


def pan(server: Server, seed: int) -> list[float]:
    places = random.Random(seed)
    times = []
    with server.client() as client:
        span = client.ask("info")["end_ns"]
        until = time.monotonic() + SECONDS
        while time.monotonic() < until:
            begin = places.randrange(span * 3 // 4)
            times.append(client.timed(frame_command(begin, begin + span // 4))[0])
    return times


def percentile_95(server: Server) -> float:
    with ThreadPoolExecutor(CLIENTS) as pool:
        times = sorted(
            seconds for own in pool.map(pan, [server] * CLIENTS, range(CLIENTS)) for seconds in own
        )
    return times[len(times) * 95 // 100]


def measure(bench: Bench) -> None:
    trace = database(bench, 8)
    warm(trace)
    with bench.server(trace, 2) as server:
        alone = percentile_95(server)
        command = [str(BIN / "rankscope"), "slots", server.source, "--format", "csv"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as streamer:
            crowded = percentile_95(server)
            if streamer.poll() is not None:
                raise RuntimeError("the listing ended before the measurement did")
            streamer.terminate()
        report(f"{CLIENTS} clients panning while one streams every slot: 95th percentile", [crowded], "ms",
               [alone], f"the {CLIENTS} alone")
        before = private_bytes(server.pid)
        with subprocess.Popen(command, stdout=subprocess.PIPE) as stalled:
            time.sleep(2)
            report("Front rank's private memory while a listing's client stalls",
                   [private_bytes(server.pid)], "MB", [before], "before")
            stalled.terminate()
