"""Writes a large Paraver trace as Extrae does for MPI ranks in a ring, with callers and two counters.
Or, with `threads`, for the OpenMP threads of one process.

One batch of iterations is formatted, and then repeated with the high digits of its times replaced by the
batch's number.
"""

from collections.abc import Iterator
from pathlib import Path

RANKS = 16
ITERATIONS = 100
HIGH_DIGITS = "######"
MPI_LABELS = """STATES
1 Running
13 Group Communication
16 Send Receive

EVENT_TYPE
9 50000001 MPI Point-to-point
9 50000002 MPI Collective Comm
VALUES
10 MPI_Allreduce
41 MPI_Sendrecv
"""
THREAD_LABELS = """STATES
1 Running
5 Synchronization
7 Scheduling and Fork/Join

EVENT_TYPE
0 60000005 OpenMP barrier
0 60000022 OMP taskwait
"""
COMMON_LABELS = """
EVENT_TYPE
7 42000050 PAPI_TOT_INS [Instr completed]
7 42000059 PAPI_TOT_CYC [Total cycles]
0 70000001 Caller at level 1
0 80000001 Caller line at level 1
"""
# The state, and the type and value of the call, in each phase of an iteration.
MPI_PHASES = [(16, 50000001, "41"), (13, 50000002, "10:50100001:8:50100002:8:50100004:1")]
THREAD_PHASES = [(7, 60000022, "1"), (5, 60000005, "1")]


def lines_of(task: int, iteration: int, threads: bool) -> Iterator[tuple[int, str]]:
    """Each with its time, by which a trace is sorted."""
    def at(time: int) -> str:
        return f"{HIGH_DIGITS}{time:07}"

    who, peer = (f"{one}:1:1:{one}" if threads else f"{one}:1:{one}:1" for one in (task, task % RANKS + 1))
    jitter = (task + RANKS * iteration) * 2654435761 % 997
    counters = f"42000050:{50000 + 31 * jitter}:42000059:{70000 + 17 * jitter}"
    for phase, (state, kind, call) in enumerate(THREAD_PHASES if threads else MPI_PHASES):
        start = (2 * iteration + phase) * 40000
        entry, end = start + 20000 + 10 * jitter, start + 39000
        yield start, f"1:{who}:{at(start)}:{at(entry)}:1\n"
        yield entry, f"1:{who}:{at(entry)}:{at(end)}:{state}\n"
        yield entry, f"2:{who}:{at(entry)}:{kind}:{call}:{counters}:70000001:3:80000001:{5 + phase}\n"
        if phase == 0 and not threads:
            yield entry, f"3:{who}:{at(entry)}:{at(end)}:{peer}:{at(start + 30000)}:{at(end)}:4096:7\n"
        yield end, f"2:{who}:{at(end)}:{kind}:0:{counters}\n"


def write(file: Path, gigabytes: float, threads: bool = False) -> None:
    """The labels go beside `file`."""
    lines = [line for task in range(1, RANKS + 1) for i in range(ITERATIONS)
             for line in lines_of(task, i, threads)]
    batch = "".join(text for _, text in sorted(lines))
    count = max(1, round(gigabytes * 1e9 / len(batch)))
    tasks = f"1({RANKS}:1)" if threads else f"{RANKS}({','.join(['1:1'] * RANKS)})"
    with file.open("x") as stream:
        stream.write(f"#Paraver (01/01/2026 at 10:00):{count * 10**7}_ns:1({RANKS}):1:{tasks},0\n")
        stream.writelines(batch.replace(HIGH_DIGITS, f"{i:06}") for i in range(count))
    file.with_suffix(".pcf").write_text((THREAD_LABELS if threads else MPI_LABELS) + COMMON_LABELS)
