"""Starts rankscope-server in ways that the `rankscope` command never would, and watches its processes."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

from programs import BIN, MPIRUN, wait_until
from raw_protocol import PATIENCE, Client

SLOT_COUNT = 20_000


def mpirun(ranks):
    """No launcher for one rank."""
    return [*MPIRUN, "-n", str(ranks)] if ranks > 1 else []


def write_plain_trace(path, slots=SLOT_COUNT):
    """Calls of 5 us, every 10 us, dealt to four processes."""
    events = [{"ph": "X", "name": f"secret_{i % 3}", "pid": i % 4, "tid": 0, "ts": 10 * i, "dur": 5}
              for i in range(slots)]
    path.write_text(json.dumps(events))
    return path


def stat_of(pid):
    """The fields of /proc/PID/stat from the state on; none if the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def is_alive(pid):
    return stat_of(pid)[:1] not in ([], ["Z"])


def cpu_seconds(pid):
    clock = ~pid << 3 | 2  # As clock_getcpuclockid makes it; /proc counts in ticks, which are too coarse.
    return time.clock_gettime(clock)


def cpu_share(pids, seconds=1.0):
    """The most that one of the processes uses of a core."""
    before = [cpu_seconds(pid) for pid in pids]
    time.sleep(seconds)
    return max(cpu_seconds(pid) - used for pid, used in zip(pids, before)) / seconds


def private_megabytes(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) / 1024


class ServerProcess:
    """A server in a session of its own, whose home, cache and connection file lie in `folder`."""

    def __init__(self, folder, *arguments, launcher=(), name_file=True, env=(), **streams):
        self.file = folder / "connection.json"
        naming = ["--connection-file", self.file] if name_file else []
        words = [*launcher, BIN / "rankscope-server", *arguments, *naming]
        inherited = {name: value for name, value in os.environ.items()
                     if not name.startswith(("RANKSCOPE_", "XDG_"))}
        own = {"HOME": str(folder), "RANKSCOPE_CACHE_DIR": str(folder / "cache"), **dict(env)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
        self.process = subprocess.Popen(
            words, env=inherited | own, cwd=folder, start_new_session=True, **pipes)

    @property
    def contact(self):
        wait_until(lambda: self.file.exists() or self.process.poll() is not None)
        assert self.file.exists(), self.process.stderr.read()
        return json.loads(self.file.read_text())

    def client(self):
        contact = self.contact
        return Client.connect(contact["port"]).greet(contact["token"])

    def pids(self):
        """The living processes of its session, the launcher among them."""
        everybody = (int(name) for name in os.listdir("/proc") if name.isdigit())
        return [pid for pid in everybody if stat_of(pid)[3:4] == [str(self.process.pid)] and is_alive(pid)]

    def ranks(self):
        return [pid for pid in self.pids() if pid != self.process.pid] or [self.process.pid]

    def outcome(self):
        """Closes its input and waits until no process is left. Returns the status, stdout and stderr."""
        if self.process.stdin and self.process.stdin.closed:
            self.process.stdin = None
        out, err = self.process.communicate(timeout=PATIENCE)
        wait_until(lambda: not self.pids())
        return self.process.returncode, (out or b"").decode(), err.decode()

    def end(self):
        """In order if it can, so that a launcher leaves no files behind."""
        for number in (signal.SIGTERM, signal.SIGKILL):
            for pid in self.ranks() if number == signal.SIGTERM else self.pids():
                if self.process.poll() is None or pid != self.process.pid:
                    with contextlib.suppress(ProcessLookupError):  # It may have ended since it was listed.
                        os.kill(pid, number)
            try:
                self.process.wait(5)
            except subprocess.TimeoutExpired:
                pass
