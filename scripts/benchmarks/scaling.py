"""What grows with the number of server ranks. It counts and does not time, so two cores are enough."""

import json
import re
import shutil
from pathlib import Path

from launching import BIN, Words, mpirun, running_server

from .harness import Bench, Server, report

NAMES = 20_000
MARKERS = 20_000


def write_ranks(folder: Path, ranks: int) -> None:
    """One file for each server rank. All have the same many names, and markers for every shard."""
    calls = (f'{{"ph":"X","name":"function {i}","ts":{2 * i},"dur":1}}' for i in range(NAMES))
    markers = (f'{{"ph":"i","name":"mark","ts":{i}}}' for i in range(MARKERS))
    events = ",\n".join([*calls, *markers])
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for rank in range(ranks):
        header = json.dumps({"rank": rank, "world_size": ranks})
        (folder / f"rank-{rank}.json").write_text(f'{{"distributedInfo":{header},"traceEvents":[{events}]}}')


def bytes_to_front(logs: Path) -> int:
    """From the files of Open MPI's monitoring, whose lines are: kind, sender, receiver, "N bytes"."""
    lines = (line.split() for file in logs.glob("traffic.*") for line in file.read_text().splitlines())
    return sum(int(words[3]) for words in lines if words[:1] == ["E"] and words[2] == "0")


def opened_while_importing(log: Path, work: Path) -> int:
    """How many different files of the source and of the unfinished store a rank has opened."""
    paths = set(re.findall(rf'openat\([^"]*"({re.escape(str(work))}/[^"]*)"', log.read_text()))
    return sum(1 for path in paths if ".rankscope/" not in path and "/logs/" not in path)


def measure(bench: Bench) -> None:
    if not shutil.which("strace"):
        print("| Scaling needs strace | | | |")
        return
    trace, logs, file = bench.work / "scaling", bench.work / "logs", bench.work / "server.json"
    for ranks in (8, 32, 128):
        write_ranks(trace, ranks)
        bench.clear_cache()
        shutil.rmtree(logs, ignore_errors=True)
        logs.mkdir()
        file.unlink(missing_ok=True)
        launcher = [word if word != "ob1" else "ob1,monitoring" for word in mpirun(ranks)]
        command: Words = [
            *launcher, "--mca", "pml_monitoring_enable", 2, "--mca", "pml_monitoring_enable_output", 3,
            "--mca", "pml_monitoring_filename", logs / "traffic",
            "sh", "-c", 'exec strace -f --seccomp-bpf -e openat -o "$0.$OMPI_COMM_WORLD_RANK" "$@"',
            logs / "opened", BIN / "rankscope-server", trace, "--quiet", "--exit-with-stdin", "--threads", 1,
            "--cache-dir", bench.cache, "--connection-file", file,
        ]
        with running_server(command, file):
            server = Server(file)
            server.watch()
            with server.client() as client:
                client.ask("profile --limit 1")
        work = f"Import and profile on {ranks} ranks"
        report(f"{work}: peak private memory of rank 0", [server.peak_private], "MB")
        report(f"{work}: messages to rank 0", [bytes_to_front(logs)], "MB")
        opened = [opened_while_importing(logs / f"opened.{rank}", bench.work) for rank in range(1, ranks)]
        report(f"{work}: files that each other rank opens", opened, "files")
