"""Programs with OpenMP threads."""

from mpi_simulator import US

from .meetings import all_reduce
from .plot import LATE, faulty, healthy


def threaded(plot, region):
    def step(rank, number):
        region(rank, number)
        yield from all_reduce(rank)
    return plot.loop(step)


with_threads = {"most": 4, "forms": ("otf2",)}


@healthy(**with_threads)
def even_threads(plot):
    return threaded(plot, lambda rank, number: rank.parallel("push", [plot.work] * 4, critical=20 * US))


@faulty(**with_threads)
def slow_thread(plot):
    plot.expect("thread_imbalance", None, "push", ("threads",))
    return threaded(plot, lambda rank, number: rank.parallel("push", [plot.length(n == 1) for n in range(4)]))


@faulty(**with_threads)
def moving_slow_thread(plot):
    plot.expect("thread_imbalance", None, "push", ("threads",))
    return threaded(plot, lambda rank, number:
                    rank.parallel("push", [plot.length(n == number % 4) for n in range(4)]))


@faulty(**with_threads)
def triangular_loop(plot):
    plot.expect("thread_imbalance", None, "push", ("threads",))
    return threaded(plot, lambda rank, number: rank.parallel("push", [plot.work * n for n in (1, 3, 5, 7)]))


@faulty(**with_threads)
def slow_thread_on_one_rank(plot):
    plot.expect(("thread_imbalance", "straggler"), plot.culprit, "push", ("threads", "waiting"))
    return threaded(plot, lambda rank, number: rank.parallel(
        "push", [plot.length((rank.number, n) == (plot.culprit, 2)) for n in range(4)]))


@faulty(**with_threads)
def slow_rank_with_threads(plot):
    plot.expect(("straggler", "load_imbalance"), plot.culprit, "push", ("waiting",))
    plot.least, plot.most = ("waiting",), ("waiting", "threads")
    return threaded(plot, lambda rank, number:
                    rank.parallel("push", [plot.length(rank.number == plot.culprit)] * 4))


@faulty(**with_threads)
def serial_section(plot):
    plot.expect("serial_section", None, "rebuild", ("threads",))

    def region(rank, number):
        rank.serial("rebuild", plot.extra, 4)
        rank.parallel("push", [plot.work] * 4)
    return threaded(plot, region)


@faulty(**with_threads)
def serial_section_after_a_longer_one(plot):
    """The longest delay is too small a part for a finding of its own, and is no example of the other."""
    plot.steps = 60
    plot.expect("serial_section", None, "rebuild", ("threads",))

    def region(rank, number):
        rank.serial(*(("rebuild", plot.work) if number != 3 else ("set_up", 2 * plot.work)), 4)
        rank.parallel("push", [plot.work] * 4)
    return threaded(plot, region)


@faulty(**with_threads)
def serial_section_on_one_rank(plot):
    plot.expect(("serial_section",) + LATE, plot.culprit, "rebuild", ("threads", "waiting"))

    def region(rank, number):
        if rank.number == plot.culprit:
            rank.serial("rebuild", plot.extra, 4)
        rank.parallel("push", [plot.work] * 4)
    return threaded(plot, region)


@faulty(**with_threads)
def threads_rest_during_transfers(plot):
    plot.expect("communication", None, "MPI_Alltoall", ("transfer",))

    def step(rank, number):
        rank.parallel("push", [plot.work] * 4)
        yield from rank.collective("Alltoall", plot.extra)
    return plot.loop(step)


@faulty(**with_threads)
def serial_section_and_slow_thread(plot):
    plot.expect("serial_section", None, "rebuild", ("threads",))
    plot.expect("thread_imbalance", None, "push", ("threads",))

    def region(rank, number):
        rank.serial("rebuild", plot.extra, 4)
        rank.parallel("push", [plot.length(n == 3) for n in range(4)])
    return threaded(plot, region)


@faulty(**with_threads)
def omp_single(plot):
    plot.expect("serial_section", None, "rebuild", ("threads",))
    return threaded(plot, lambda rank, number: rank.parallel("push", [plot.work] * 4, single=plot.extra))


@faulty(**with_threads)
def critical_section(plot):
    plot.expect("serial_section", None, "accumulate", ("threads",))
    return threaded(plot, lambda rank, number: rank.parallel("push", [plot.work] * 4, critical=plot.work))
