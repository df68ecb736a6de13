"""Programs whose processes have even or uneven work."""

from .meetings import (all_reduce, finalize, gather_and_reply, halo, halo_and_all_reduce, large_halo,
                       open_halo, polled_halo, reduce_and_broadcast, rows_and_columns, shift)
from .plot import LATE, faulty, healthy


def meeting_in(meet, plant):
    """Makes a program of each way to meet."""
    def planted(plot):
        length = plant(plot)

        def step(rank, number):
            rank.work("assemble", plot.work // 4)
            rank.work("solve", length(rank.number, number))
            yield from meet(rank)
        return plot.loop(step)

    planted.__name__ = f"{plant.__name__}_in_{meet.__name__}"
    return planted


def balanced_but_for(plot, length, meet=all_reduce):
    return meeting_in(meet, lambda plot: length)(plot)


def balance(plot):
    return lambda rank, step: plot.work


def straggler(plot):
    plot.expect(("straggler", "load_imbalance"), plot.culprit, "solve")
    return lambda rank, step: plot.length(rank == plot.culprit)


def two_stragglers(plot):
    plot.expect(("straggler", "load_imbalance"), (plot.culprit, plot.other), "solve")
    return lambda rank, step: plot.length(rank in (plot.culprit, plot.other))


def slow_half(plot):
    plot.expect(("load_imbalance", "straggler"), (None, *range(plot.size // 2)), "solve")
    return lambda rank, step: plot.length(rank < plot.size // 2)


def gradient(plot):
    plot.expect(("load_imbalance", "straggler"), (None, plot.size - 2, plot.size - 1), "solve")
    return lambda rank, step: plot.work + 2 * plot.extra * rank // plot.size


def moving_imbalance(plot):
    plot.steps = max(2 * plot.size, 12) // plot.size * plot.size
    plot.expect("load_imbalance", None, "solve")
    return lambda rank, step: plot.length(rank == step % plot.size)


def stall(plot):
    plot.steps, when = 40, plot.random.randrange(5, 25)
    plot.expect("slow_iteration", plot.culprit, "solve")
    return lambda rank, step: plot.work * (21 if (rank, step) == (plot.culprit, when) else 1)


def two_stalls(plot):
    plot.steps, stalls = 40, [(plot.culprit, 8), (plot.other, 25)]
    plot.expect("slow_iteration", plot.culprit, "solve")
    plot.expect("slow_iteration", plot.other, "solve")
    return lambda rank, step: plot.work * (15 if (rank, step) in stalls else 1)


def recurring_stall(plot):
    plot.steps = 30
    plot.expect(("straggler", "load_imbalance"), plot.culprit, "solve")
    return lambda rank, step: plot.work * (15 if rank == plot.culprit and step % 10 == 4 else 1)


for way in (all_reduce, halo, open_halo, large_halo, halo_and_all_reduce, shift, reduce_and_broadcast,
            gather_and_reply, polled_halo, rows_and_columns, finalize):
    healthy()(meeting_in(way, balance))
    faulty()(meeting_in(way, straggler))
for way in (all_reduce, halo, reduce_and_broadcast, finalize):
    faulty(least=5)(meeting_in(way, two_stragglers))
    faulty(least=4)(meeting_in(way, slow_half))
    faulty(least=4)(meeting_in(way, gradient))
for way in (all_reduce, halo, gather_and_reply):
    faulty(most=12)(meeting_in(way, moving_imbalance))
    faulty(most=12)(meeting_in(way, stall))
    faulty(most=12)(meeting_in(way, two_stalls))
    faulty(most=12)(meeting_in(way, recurring_stall))


@faulty(least=4)
def mild_straggler(plot):
    plot.expect(("straggler", "load_imbalance"), plot.culprit, "solve")
    return balanced_but_for(plot, lambda rank, step: plot.work * (13 if rank == plot.culprit else 10) // 10,
                            halo_and_all_reduce)


@faulty()
def straggler_from_halfway(plot):
    plot.expect(("straggler", "load_imbalance"), plot.culprit, "solve")
    return balanced_but_for(plot, lambda rank, step:
                            plot.length(rank == plot.culprit and 2 * step >= plot.steps))


@faulty(least=4)
def straggler_and_stall(plot):
    plot.steps = 30
    plot.expect(("straggler", "load_imbalance"), plot.culprit, "solve")
    plot.expect("slow_iteration", plot.other, "solve")
    return balanced_but_for(plot, lambda rank, step: 20 * plot.work if (rank, step) == (plot.other, 9)
                            else plot.length(rank == plot.culprit))


@faulty(least=4)
def random_imbalance(plot):
    plot.steps = 40
    plot.expect("load_imbalance", None, "solve")
    return balanced_but_for(plot, lambda rank, step: plot.random.randrange(plot.work, 3 * plot.work))


@faulty(least=4, most=16)
def stall_near_the_end(plot):
    plot.steps = 30
    plot.expect("slow_iteration", plot.culprit, "solve")
    return balanced_but_for(plot, lambda rank, step:
                            plot.work * (12 if (rank, step) == (plot.culprit, 27) else 1), halo)


@faulty(least=8)
def straggler_with_one_barrier(plot):
    plot.steps = 16
    plot.expect(("straggler", "load_imbalance"), plot.culprit, "solve")

    def step(rank, number):
        rank.work("solve", plot.length(rank.number == plot.culprit))
        yield from halo(rank)
        if number == 5:
            yield from rank.collective("Barrier")
    return plot.loop(step)


@faulty(least=4)
def one_has_nothing_to_do(plot):
    plot.size = min(plot.size, 6)
    plot.expect("load_imbalance", None, "solve")
    return balanced_but_for(plot, lambda rank, step: plot.work if rank else plot.work // 20)


@faulty(least=4)
def unequal_models(plot):
    plot.expect(LATE, (None, *range(1, plot.size, 2)), "ocean")

    def step(rank, number):
        rank.work("ocean" if rank.number % 2 else "atmosphere", plot.length(rank.number % 2))
        yield from all_reduce(rank)
    return plot.loop(step)


@faulty(least=8, most=8, forms=("paje",))
def straggler_in_a_long_run(plot):
    """It has so many messages that they are read in slices, and its waits are sampled."""
    plot.steps, plot.windows = 8500, 0
    plot.expect("straggler", plot.culprit)

    def step(rank, number):
        rank.work("solve", plot.length(rank.number == plot.culprit) // 10)
        yield from shift(rank)
        yield from rank.exchange((rank.number - 1) % rank.size, (rank.number + 1) % rank.size)
    return plot.loop(step)


@faulty(least=4, most=12)
def one_is_slow_in_everything(plot):
    plot.expect("straggler", plot.culprit)

    def step(rank, number):
        for phase in ("fluxes", "sources", "limit", "update"):
            rank.work(phase, plot.length(rank.number == plot.culprit) // 4)
            yield from halo(rank)
    return plot.loop(step)


@healthy()
def uneven_functions_that_even_out(plot):
    def step(rank, number):
        rank.work("particles", plot.work * (1 + rank.number) // rank.size)
        rank.work("fields", plot.work * (rank.size - rank.number) // rank.size)
        yield from halo_and_all_reduce(rank)
    return plot.loop(step)


@healthy()
def all_are_slow_in_one_step(plot):
    return balanced_but_for(plot, lambda rank, step: plot.work * (8 if step == 3 else 1))


@healthy()
def two_models(plot):
    def step(rank, number):
        rank.work("ocean" if rank.number % 2 else "atmosphere", plot.work)
        yield from all_reduce(rank)
    return plot.loop(step)
