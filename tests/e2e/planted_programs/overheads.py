"""Programs that write files or are slow to start."""

from mpi_simulator import US

from .imbalance import balance, meeting_in
from .meetings import all_reduce, halo, halo_and_all_reduce
from .plot import LATE, faulty, healthy


@faulty()
def everyone_writes(plot):
    plot.expect("io", None, "MPI_File_write_at", ("io",))

    def step(rank, number):
        rank.work("solve", plot.work)
        rank.write(plot.extra)
        yield from all_reduce(rank)
    return plot.loop(step)


@faulty()
def one_writes(plot):
    plot.expect("io", plot.culprit, "MPI_File_write_at", ("io", "waiting"))

    def step(rank, number):
        rank.work("solve", plot.work)
        if rank.number == plot.culprit:
            rank.write(plot.extra)
        yield from halo(rank)
    return plot.loop(step)


@faulty()
def long_start(plot):
    plot.expect("startup", None, "MPI_Init", ("startup",))

    def program(rank):
        rank.call("MPI_Init", 20 * plot.work, "startup")
        yield from meeting_in(all_reduce, balance)(plot)(rank)
    return program


@faulty()
def one_reads_the_input(plot):
    plot.expect(LATE + ("slow_iteration",), plot.culprit, "parse_input")

    def program(rank):
        if rank.number == plot.culprit:
            rank.work("parse_input", 10 * plot.work)
        yield from rank.collective("Bcast", root=plot.culprit)
        yield from meeting_in(all_reduce, balance)(plot)(rank)
    return program


@faulty(least=3, most=8)
def writers_take_turns(plot):
    plot.expect(("io", "serialisation"), (None, 0), "MPI_File_write_at", ("waiting",), ("waiting", "io"))

    def step(rank, number):
        rank.work("solve", plot.work)
        for writer in range(rank.size):
            if writer == rank.number:
                rank.write(plot.work)
            yield from rank.collective("Barrier")
    return plot.loop(step)


@faulty(most=12)
def one_slow_write(plot):
    plot.steps = 30
    plot.expect(("io", "slow_iteration"), plot.culprit, "MPI_File_write_at", ("waiting",), ("waiting", "io"))

    def step(rank, number):
        rank.work("solve", plot.work)
        rank.write(20 * plot.work if (rank.number, number) == (plot.culprit, 11) else 50 * US)
        yield from halo_and_all_reduce(rank)
    return plot.loop(step)


@faulty(least=3, most=12)
def one_starts_late(plot):
    plot.expect("startup", (plot.culprit, None), "MPI_Init", ("waiting",), ("waiting", "startup"))

    def program(rank):
        if rank.number == plot.culprit:
            rank.call("MPI_Init", 20 * plot.work, "startup")
        yield from meeting_in(halo, balance)(plot)(rank)
    return program


@healthy()
def rare_checkpoints(plot):
    def step(rank, number):
        rank.work("solve", plot.work)
        if number % 4 == 3:
            rank.write(100 * US)
        yield from halo_and_all_reduce(rank)
    return plot.loop(step)
