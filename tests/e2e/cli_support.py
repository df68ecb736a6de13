"""What the tests of the command line share."""

import contextlib
import fcntl
import json
import os
import pty
import select
import struct
import subprocess
import termios
from pathlib import Path

import pytest
from programs import TIMEOUT

NOBODY = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")

# By format, what to open in a folder that `rankscope-synth` wrote.
TRACE_IN_FOLDER = {"otf2": ".", "hpctoolkit": ".", "paje": "smpi.trace", "chrome": "ranks"}


def write_trace(path, calls):
    """Write (process, function, begin in us, length in us) as Chrome JSON."""
    events = [{"ph": "X", "pid": pid, "tid": pid, "name": name, "ts": begin, "dur": length}
              for pid, name, begin, length in calls]
    path.write_text(json.dumps(events))
    return path


def write_rank(file, rank=0, events=({"ts": 1, "dur": 5},)):
    """Write one rank's file as PyTorch does. `events` amend a call of MPI_Send."""
    calls = [{"ph": "X", "name": "MPI_Send", "pid": 1, "tid": 1, **event} for event in events]
    file.write_text(json.dumps({"distributedInfo": {"rank": rank}, "traceEvents": calls}))
    return file


def two_ranks(folder):
    """Both run for 100 us. The first computes for 30 of them and waits for 50; the second computes for 80."""
    return write_trace(folder / "two ranks.json", [
        (1, "main", 0, 100), (1, "solve", 10, 30), (1, "MPI_Wait", 40, 50),
        (2, "main", 0, 100), (2, "solve", 10, 80)])


def make_certificate(folder):
    """Return the paths of a new self-signed certificate and of its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                    "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return certificate, key


def command_lines():
    for entry in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            yield int(entry.parent.name), entry.read_bytes().decode(errors="replace").split("\0")


def processes_naming(text):
    return {pid: words for pid, words in command_lines() if any(str(text) in word for word in words)}


@contextlib.contextmanager
def running(command, **options):
    """A process with pipes, which is ended afterwards if it has not ended."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([str(word) for word in command], text=True, **{**pipes, **options}) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait(TIMEOUT)


def ask(batch, line):
    print(line, file=batch.stdin, flush=True)
    return json.loads(batch.stdout.readline())


@contextlib.contextmanager
def terminal(columns=80):
    """Yield a terminal's descriptor for a program, and a function that reads until a text has appeared."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))

    def read_until(text):
        shown = b""
        while text.encode() not in shown:
            assert select.select([ours], [], [], TIMEOUT)[0], shown
            shown += os.read(ours, 1 << 16)
        return shown.decode()

    try:
        yield theirs, read_until
    finally:
        os.close(ours)
        os.close(theirs)
