"""Starts and times servers, makes traces, and prints rows."""

from __future__ import annotations

import json
import os
import resource
import shutil
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from launching import BIN, Words, mpirun, private_bytes, running_server

SCALES = {"ms": 1e3, "s": 1.0, "ns": 1e9, "MB": 1e-6, "B": 1.0, "%": 100.0, "files": 1.0}


def spelled(values: Sequence[float], unit: str) -> str:
    """The median and spread of seconds, bytes or shares."""

    def number(value: float) -> str:
        scaled = value * SCALES[unit]
        return f"{scaled:,.0f}" if scaled >= 100 else f"{scaled:.3g}"

    spread = f" ({number(min(values))}-{number(max(values))})" if min(values) < max(values) else ""
    return f"{number(statistics.median(values))} {unit}{spread}"


def report(work: str, ours: Sequence[float], unit: str, other: Sequence[float] = (), name: str = "") -> None:
    """Print a row. The ratio is the other's median over ours."""
    beside = f"{name}: {spelled(other, unit)}" if other else ""
    ratio = f"{statistics.median(other) / statistics.median(ours):.3g}" if other else ""
    print(f"| {work} | {spelled(ours, unit)} | {beside} | {ratio} |", flush=True)


def children_cpu() -> float:
    """CPU seconds of all the child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_of(command: Words) -> float:
    before = children_cpu()
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    return children_cpu() - before


def files_in(path: Path) -> list[Path]:
    return [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in files_in(path))


def warm(path: Path) -> None:
    """Bring files into the page cache. Writing is finished first, or the kernel would do it while we time."""
    os.sync()
    buffer = bytearray(1 << 22)
    for file in files_in(path):
        with file.open("rb", buffering=0) as stream:
            while stream.readinto(buffer):
                pass


def chill(path: Path) -> None:
    """Drop files from the page cache."""
    for file in files_in(path):
        with file.open("rb") as stream:
            os.fsync(stream.fileno())
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


class Client:
    """One `rankscope batch`."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def timed(self, command: str) -> tuple[float, Any]:
        assert self._process.stdin and self._process.stdout
        began = time.perf_counter()
        print(command, file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        seconds = time.perf_counter() - began
        answer = json.loads(line)
        if isinstance(answer, dict) and "error" in answer:
            raise RuntimeError(f"{command}: {answer['error']}")
        return seconds, answer

    def ask(self, command: str) -> Any:
        return self.timed(command)[1]


class Server:
    """A running server, whose front rank's private memory is watched if `watch` is called."""

    def __init__(self, connection_file: Path) -> None:
        self.source = f"@{connection_file}"
        self.pid = json.loads(connection_file.read_text())["pid"]
        self.peak_private = 0

    @contextmanager
    def client(self, compression: str = "off") -> Iterator[Client]:
        command = [str(BIN / "rankscope"), "batch", self.source, "--compression", compression]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            yield Client(process)

    def watch(self) -> None:
        def sample() -> None:
            try:
                while True:
                    self.peak_private = max(self.peak_private, private_bytes(self.pid))
                    time.sleep(0.02)
            except (OSError, IndexError):  # It has ended.
                return

        threading.Thread(target=sample, daemon=True).start()


@dataclass
class Import:
    seconds: float
    cpu: float
    peak_private: int
    info: dict[str, Any]


@dataclass
class Bench:
    work: Path
    hpcserver: Path | None
    perfetto: Path | None
    earlier: Path | None
    databases: list[Path] | None
    repeats: int
    gigabytes: float
    kept: dict[str, list[float]] = field(default_factory=dict)  # For a later group to compare with.

    @property
    def cache(self) -> Path:
        return self.work / "cache"

    def clear_cache(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)

    def synth(self, name: str, *options: object) -> Path:
        folder = self.work / name
        if not (folder / "truth.json").exists():
            shutil.rmtree(folder, ignore_errors=True)
            cpu_of([BIN / "rankscope-synth", folder, *options])
        return folder

    @contextmanager
    def server(self, trace: Path, ranks: int = 0, limit: str = "", threads: int = 1) -> Iterator[Server]:
        """With no `ranks` it is one process. `limit` is an argument of ulimit."""
        file = self.work / "server.json"
        file.unlink(missing_ok=True)
        command: Words = [
            *(["sh", "-c", f'ulimit {limit} && exec "$@"', "sh"] if limit else []),
            *(mpirun(ranks) if ranks else []),
            BIN / "rankscope-server", trace, "--quiet", "--exit-with-stdin", "--threads", threads,
            "--cache-dir", self.cache, "--connection-file", file,
        ]
        with running_server(command, file):
            yield Server(file)

    def fresh_import(self, trace: Path, ranks: int = 0, limit: str = "", threads: int = 1) -> Import:
        """From the launch until `info` is answered, with the source in the page cache."""
        self.clear_cache()
        warm(trace)
        cpu, began = children_cpu(), time.perf_counter()
        with self.server(trace, ranks, limit, threads) as server, server.client() as client:
            server.watch()
            info = client.ask("info")
            seconds = time.perf_counter() - began
        return Import(seconds, children_cpu() - cpu, server.peak_private, info)
