"""The analyses, beside the import of the same trace. Each is asked of a fresh server."""

from pathlib import Path

from .harness import Bench, children_cpu, report, warm


def beside_import(bench: Bench, work: str, trace: Path, commands: list[str]) -> None:
    """CPU time on one thread, so that neither gains from a second core."""
    imports = [bench.fresh_import(trace).cpu for _ in range(bench.repeats)]
    warm(bench.cache)
    for command in commands:
        times, peaks = [], []
        for _ in range(bench.repeats):
            before = children_cpu()
            with bench.server(trace) as server, server.client() as client:
                server.watch()
                client.ask(command)
            times.append(children_cpu() - before)
            peaks.append(server.peak_private)
        report(f"{work}: `{command}`, CPU", times, "s", imports, "the import")
        report(f"{work}: `{command}`, peak private memory", peaks, "MB")


def write_all_to_all(file: Path, ranks: int) -> None:
    """In Paje. In turn k each rank sends to the k-th after it and receives from the k-th before it."""
    layouts = {
        "PajeDefineContainerType": "Alias Type Name", "PajeDefineStateType": "Alias Type Name",
        "PajeDefineLinkType": "Alias Type StartContainerType EndContainerType Name",
        "PajeCreateContainer": "Time Alias Type Container Name", "PajePushState": "Time Type Container Value",
        "PajePopState": "Time Type Container",
        "PajeStartLink": "Time Type Container Value StartContainer Key",
        "PajeEndLink": "Time Type Container Value EndContainer Key",
    }
    with file.open("w") as out:
        for number, (name, fields) in enumerate(layouts.items()):
            lines = [f"% {field} {'date' if field == 'Time' else 'string'}\n" for field in fields.split()]
            out.write(f"%EventDef {name} {number}\n{''.join(lines)}%EndEventDef\n")
        out.write("0 R 0 MPI\n1 S R MPI_STATE\n2 L 0 R R MPI_LINK\n")
        out.writelines(f"3 0 r{rank} R 0 rank-{rank}\n" for rank in range(ranks))
        free = [0] * ranks
        for turn in range(1, ranks):
            sent = [free[rank] + 5 + hash((rank, turn)) % 10 for rank in range(ranks)]
            free = [max(sent[rank], sent[rank - turn]) + 2 for rank in range(ranks)]
            for rank in range(ranks):
                begin, end = f"{sent[rank] / 1e6:.6f}", f"{free[rank] / 1e6:.6f}"
                out.write(f"4 {begin} S r{rank} MPI_Sendrecv\n6 {begin} L 0 PTP r{rank} {rank}_{turn}\n"
                          f"7 {end} L 0 PTP r{rank} {(rank - turn) % ranks}_{turn}\n5 {end} S r{rank}\n")


def measure(bench: Bench) -> None:
    otf2 = bench.synth("otf2-1e8", "--ranks", 64, "--events", "1e8", "--fault", "straggler")
    beside_import(bench, "OTF2, 10^8 events", otf2, ["diagnose", "matrix", "critical-path"])
    all_to_all = bench.work / "all-to-all.trace"
    if not all_to_all.exists():
        write_all_to_all(all_to_all, 1000)
    beside_import(bench, "1,000 ranks that each send to all others", all_to_all, ["diagnose"])
    torch = bench.synth("chrome-1e7", "--format", "chrome", "--ranks", 64, "--events", "1e7") / "ranks"
    commands = ["gpu", "profile --launched", "diagnose"]
    beside_import(bench, "PyTorch, 64 ranks and 10^7 events", torch, commands)
