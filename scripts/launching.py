"""How `bench`, `soak` and `check-hosts` find, start and watch the built programs."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(os.environ.get("RANKSCOPE_BIN", ROOT / "build" / "bin"))

Words = Sequence[object]


def mpirun(ranks: int) -> list[str]:
    """A launcher whose ranks talk through shared memory."""
    return ["mpirun", "-q", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
            "--mca", "pml", "ob1", "--mca", "btl", "self,vader", "-n", str(ranks)]


@contextmanager
def running_server(command: Words, connection_file: Path) -> Iterator[int]:
    """Yields the command's process id once the file exists. The server must have `--exit-with-stdin`."""
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE) as process:
        while not connection_file.exists():
            if process.poll() is not None:
                sys.exit(f"{Path(sys.argv[0]).name}: the server did not start")
            time.sleep(0.002)  # Short, since benchmarks time the start.
        yield process.pid


def private_bytes(pid: int) -> int:
    """Memory without the mapped store, which belongs to the page cache."""
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0])


def isolate(marker: str, *namespaces: str) -> None:
    """Starts this script again under `unshare NAMESPACES`, unless the variable `marker` says that it was."""
    if marker not in os.environ:
        os.execvpe("unshare", ["unshare", *namespaces, sys.executable, *sys.argv],
                   {**os.environ, marker: "1"})
