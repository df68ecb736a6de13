"""Programs whose processes come late or take turns."""

from mpi_simulator import KB, MB

from .imbalance import balance, meeting_in
from .meetings import all_reduce, gather_and_reply, halo_and_all_reduce
from .plot import Cause, LATE, faulty, healthy


@faulty(least=3)
def late_sender(plot):
    plot.expect(("late_sender", "serialisation"), plot.culprit, "update")

    def step(rank, number):
        if rank.number != plot.culprit:
            yield from rank.receive(plot.culprit)
        rank.work("update", plot.work)
        for other in range(rank.size) if rank.number == plot.culprit else []:
            if other != rank.number:
                yield from rank.send(other)
        yield from rank.collective("Barrier")
    return plot.loop(step)


@faulty(least=3)
def late_receiver(plot):
    plot.expect(("late_receiver", "serialisation"), plot.culprit, "update")

    def step(rank, number):
        if rank.number != plot.culprit:
            yield from rank.send(plot.culprit, 70 * KB)
        rank.work("update", 2 * plot.work)
        for other in range(rank.size) if rank.number == plot.culprit else []:
            if other != rank.number:
                yield from rank.receive(other)
        yield from rank.collective("Barrier")
    return plot.loop(step)


@faulty()
def root_works_before_broadcast(plot):
    plot.expect(LATE, plot.culprit, "decide")

    def step(rank, number):
        rank.work("solve", plot.work)
        yield from rank.collective("Reduce", root=plot.culprit)
        if rank.number == plot.culprit:
            rank.work("decide", plot.extra)
        yield from rank.collective("Bcast", root=plot.culprit)
    return plot.loop(step)


@faulty(least=4)
def master_and_workers(plot):
    plot.expect(LATE + ("serialisation",), 0, "prepare")

    def step(rank, number):
        for worker in range(1, rank.size) if rank.number == 0 else []:
            rank.work("prepare", plot.work)
            yield from rank.send(worker)
        if rank.number > 0:
            yield from rank.receive(0)
            rank.work("solve", plot.work)
    return plot.loop(step)


def stage(rank, length, backwards=False):
    direction = -1 if backwards else 1
    if 0 <= rank.number - direction < rank.size:
        yield from rank.receive(rank.number - direction)
    rank.work("sweep", length)
    if 0 <= rank.number + direction < rank.size:
        yield from rank.send(rank.number + direction)


@faulty(least=3)
def chain(plot):
    plot.expect("serialisation", 0, "sweep")

    def step(rank, number):
        yield from stage(rank, plot.work)
        yield from all_reduce(rank)
    return plot.loop(step)


@faulty(least=3)
def chain_there_and_back(plot):
    plot.expect("serialisation", (0, plot.size - 1), "sweep")

    def step(rank, number):
        yield from stage(rank, plot.work)
        yield from stage(rank, plot.work, backwards=True)
    return plot.loop(step)


@faulty(least=9)
def wavefront(plot):
    plot.expect("serialisation", 0, "sweep")

    def step(rank, number):
        before = [rank.number - 1] * (rank.number % 3 > 0) + [rank.number - 3] * (rank.number >= 3)
        after = [rank.number + 1] * (rank.number % 3 < 2) + [rank.number + 3]
        for other in before:
            yield from rank.receive(other)
        rank.work("sweep", plot.work)
        for other in after:
            if other < rank.size:
                yield from rank.send(other)
        yield from all_reduce(rank)
    return plot.loop(step)


@faulty(most=2)
def ping_pong(plot):
    plot.expect(("serialisation", "late_sender"), (0, 1), "think")

    def step(rank, number):
        if rank.number == 1:
            yield from rank.receive(0)
        rank.work("think", plot.work)
        yield from rank.send(1 - rank.number)
        if rank.number == 0:
            yield from rank.receive(1)
    return plot.loop(step)


@faulty(least=3, most=5)
def slow_stage_of_pipeline(plot):
    plot.steps = 80
    plot.expect(LATE, plot.culprit, "sweep")
    return plot.loop(lambda rank, number: stage(rank, plot.length(rank.number == plot.culprit)))


@healthy(most=4)
def full_pipeline(plot):
    plot.steps = 120
    return plot.loop(lambda rank, number: stage(rank, plot.work))


@faulty(least=5)
def gather_by_messages(plot):
    plot.expect(("serialisation", "communication"), (0, None), most=("waiting", "transfer"))

    def step(rank, number):
        rank.work("solve", plot.work // 4)
        for other in range(1, rank.size) if rank.number == 0 else []:
            yield from rank.receive(other)
        if rank.number > 0:
            yield from rank.send(0, 8 * MB)
        yield from rank.collective("Barrier")
    return plot.loop(step)


@faulty(least=4)
def two_causes(plot):
    plot.expect(LATE, plot.culprit, "radiation")
    plot.expect(LATE, plot.other, "chemistry")

    def step(rank, number):
        rank.work("radiation", plot.length(rank.number == plot.culprit))
        yield from all_reduce(rank)
        rank.work("chemistry", plot.length(rank.number == plot.other))
        yield from halo_and_all_reduce(rank)
    return plot.loop(step)


@faulty(least=3)
def one_works_after_the_loop(plot):
    plot.expect(LATE + ("slow_iteration",), plot.culprit, "summarise")

    def program(rank):
        yield from meeting_in(halo_and_all_reduce, balance)(plot)(rank)
        if rank.number == plot.culprit:
            rank.work("summarise", 10 * plot.work)
    return program


@faulty(least=3, most=8)
def turns_between_barriers(plot):
    plot.expect(("serialisation", "load_imbalance"), (None, 0), "print_block")

    def step(rank, number):
        rank.work("solve", plot.work)
        for turn in range(rank.size):
            if turn == rank.number:
                rank.work("print_block", plot.work)
            yield from rank.collective("Barrier")
    return plot.loop(step)


@faulty(least=3, most=12)
def moving_root(plot):
    plot.steps = 3 * plot.size
    plot.expect(("serialisation", "load_imbalance"), (None, 0), "factorise")

    def step(rank, number):
        if rank.number == number % rank.size:
            rank.work("factorise", plot.extra)
        yield from rank.collective("Bcast", root=number % rank.size)
        rank.work("update", plot.work)
    return plot.loop(step)


@faulty(least=4, most=12)
def chain_of_blocking_sends(plot):
    plot.expect("serialisation", (0, plot.size - 1), most=("waiting", "transfer"))
    plot.side_effects.append(Cause(("communication",), (None,)))

    def step(rank, number):
        rank.work("solve", plot.work)
        if rank.number + 1 < rank.size:
            yield from rank.send(rank.number + 1, 8 * MB)
        if rank.number > 0:
            yield from rank.receive(rank.number - 1)
        yield from all_reduce(rank)
    return plot.loop(step)


@faulty(least=4, most=12)
def slow_worker_of_a_master(plot):
    plot.culprit = max(plot.culprit, 1)
    plot.expect(LATE, plot.culprit, "solve")
    plot.side_effects.append(Cause(("load_imbalance",), (None,)))

    def step(rank, number):
        if rank.number > 0:
            rank.work("solve", plot.length(rank.number == plot.culprit))
        yield from gather_and_reply(rank)
    return plot.loop(step)


@faulty(least=4, most=4)
def late_receivers_of_started_sends(plot):
    plot.expect(("late_receiver", "serialisation"), (1, 3, None), "update")

    def step(rank, number):
        if rank.number % 2 == 0:
            yield from rank.wait([rank.start_send(rank.number + 1, 70 * KB)])
        rank.work("update", plot.work)
        if rank.number % 2 == 1:
            yield from rank.receive(rank.number - 1)
        yield from rank.collective("Barrier")
    return plot.loop(step)


@healthy(least=24)
def master_that_only_listens(plot):
    def step(rank, number):
        if rank.number > 0:
            rank.work("solve", plot.work)
        yield from gather_and_reply(rank)
    return plot.loop(step)
