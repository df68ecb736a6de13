"""Programs that move much data, or move it over slow links."""

from mpi_simulator import US

from .meetings import all_reduce, finalize, halo, shift, start_halo
from .plot import Cause, faulty, healthy


def exchanging(plot, meet):
    plot.side_effects.append(Cause(("communication",), (None,), "MPI_Waitall"))

    def step(rank, number):
        rank.work("solve", plot.work)
        yield from halo(rank, plot.work // 12)
        yield from meet(rank)
    return plot.loop(step)


@faulty(least=6)
def slow_host_in_waitall(plot):
    slow_host(plot)
    return exchanging(plot, all_reduce)


@faulty(least=6)
def slow_pair_in_waitall(plot):
    pair = plot.culprit, (plot.culprit + 1) % plot.size
    plot.slow_pairs = {frozenset(pair)}
    plot.expect("slow_link", pair, most=("waiting", "transfer"))
    return exchanging(plot, all_reduce)


@faulty(least=6, most=12)
def slow_host_without_collectives(plot):
    slow_host(plot)
    return exchanging(plot, finalize)


@faulty()
def heavy_halo(plot):
    plot.expect("communication", None, "MPI_Waitall", ("transfer",))

    def step(rank, number):
        rank.work("solve", plot.work)
        yield from halo(rank, plot.extra)
    return plot.loop(step)


@faulty()
def heavy_all_to_all(plot):
    plot.expect("communication", None, "MPI_Alltoall", ("transfer",))

    def step(rank, number):
        rank.work("solve", plot.work)
        yield from rank.collective("Alltoall", plot.extra)
    return plot.loop(step)


@faulty(least=4)
def straggler_and_heavy_transfers(plot):
    plot.expect(("straggler", "load_imbalance"), plot.culprit, "solve")
    plot.expect("communication", None, "MPI_Alltoall", ("waiting", "transfer"))

    def step(rank, number):
        rank.work("solve", plot.length(rank.number == plot.culprit))
        yield from rank.collective("Alltoall", plot.work)
    return plot.loop(step)


@faulty(least=4, most=12)
def many_small_messages(plot):
    plot.steps = 200
    plot.expect("communication", None, "MPI_Sendrecv", ("transfer",), ("transfer", "waiting", "calls"))

    def step(rank, number):
        rank.work("solve", 2 * US)
        yield from shift(rank)
    plot.side_effects.append(Cause(("startup",), (None,)))
    return plot.loop(step)


def slow_host(plot):
    plot.slow_pairs = {frozenset((plot.culprit, other)) for other in range(plot.size)}
    plot.expect("slow_link", plot.culprit, most=("waiting", "transfer"))
    plot.side_effects.append(Cause(("communication",), (None,)))


@faulty(least=4, most=12)
def slow_host_in_a_shift(plot):
    slow_host(plot)

    def step(rank, number):
        rank.work("solve", plot.work)
        yield from rank.exchange((rank.number + 1) % rank.size, (rank.number - 1) % rank.size, plot.work // 8)
        yield from all_reduce(rank)
    return plot.loop(step)


@faulty(least=5, most=12)
def slow_host_in_a_gather(plot):
    plot.culprit = max(plot.culprit, 1)
    slow_host(plot)

    def step(rank, number):
        rank.work("solve", plot.work)
        if rank.number > 0:
            yield from rank.send(0, plot.work // 8)
        else:
            yield from rank.wait([rank.start_receive(other) for other in range(1, rank.size)])
        yield from all_reduce(rank)
    return plot.loop(step)


@faulty(least=5, most=12)
def slow_host_among_all_pairs(plot):
    slow_host(plot)

    def step(rank, number):
        rank.work("solve", plot.work)
        others = [other for other in range(rank.size) if other != rank.number]
        receives = [rank.start_receive(other) for other in others]
        yield from rank.wait(receives + [rank.start_send(other, plot.work // 8) for other in others])
    plot.causes[0].kinds += ("communication",)
    plot.causes[0].processes += (None,)
    plot.least = ("transfer",)
    return plot.loop(step)


@healthy(least=4)
def hosts_with_quicker_links_inside(plot):
    plot.slow_pairs = {frozenset((last, (last + 1) % plot.size)) for last in range(3, plot.size, 4)}

    def step(rank, number):
        rank.work("solve", plot.work)
        yield from halo(rank, plot.work // 500)
        yield from all_reduce(rank)
    return plot.loop(step)


@healthy()
def hidden_transfers(plot):
    def step(rank, number):
        requests = start_halo(rank, plot.work // 2)
        rank.work("solve", plot.work)
        yield from rank.wait(requests)
    return plot.loop(step)
