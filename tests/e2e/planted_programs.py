"""Programs with a known fault, and healthy ones. Each takes a `Plot`, and notes there what it plants."""

from dataclasses import dataclass

from mpi_simulator import BYTES_PER_NS, KB, MB, MS, US

FAULTY, HEALTHY = {}, {}
LATE = ("straggler", "load_imbalance", "late_sender", "wait_at_collective")


@dataclass
class Cause:
    kinds: tuple
    processes: tuple
    function: str = None  # None: any.


class Plot:
    """The seeded choices of one run."""

    def __init__(self, random, size):
        self.random, self.size = random, size
        self.culprit, self.other = random.sample(range(size), 2)
        self.steps = random.randrange(8, 16)
        self.work = random.randrange(10, 30) * MS
        self.extra = int(self.work * random.uniform(1, 2.5))
        self.slow_pairs = set()
        self.windows = 2
        self.causes = []
        self.side_effects = []  # Causes that are true, but need not be found.
        self.least = self.most = ("waiting",)  # The parts of the account between which the loss lies.

    def expect(self, kinds, processes, function=None, parts=None, most=None):
        kinds = (kinds,) if isinstance(kinds, str) else kinds
        processes = tuple(processes) if isinstance(processes, (tuple, list, range)) else (processes,)
        self.causes.append(Cause(kinds, processes, function))
        self.least = self.least if parts is None else parts
        self.most = most or parts or self.most

    def rate(self, sender, receiver):
        return BYTES_PER_NS / (12 if frozenset((sender, receiver)) in self.slow_pairs else 1)

    def length(self, is_slow):
        return self.work + (self.extra if is_slow else 0)

    def loop(self, step):
        def program(rank):
            for number in range(self.steps):
                yield from step(rank, number)
        return program


def registered(table):
    def with_sizes(least=2, most=32, forms=("otf2", "paje")):
        def register(plant):
            table[plant.__name__] = plant, least, most, forms
            return plant
        return register
    return with_sizes


faulty, healthy = registered(FAULTY), registered(HEALTHY)


def neighbours(rank, is_ring=True):
    if is_ring:
        return sorted({(rank.number - 1) % rank.size, (rank.number + 1) % rank.size})
    return [other for other in (rank.number - 1, rank.number + 1) if 0 <= other < rank.size]


def start_halo(rank, size=8 * KB, is_ring=True):
    others = neighbours(rank, is_ring)
    receives = [rank.start_receive(other) for other in others]
    return receives + [rank.start_send(other, size) for other in others]


def halo(rank, size=8 * KB, is_ring=True):
    yield from rank.wait(start_halo(rank, size, is_ring))


def all_reduce(rank):
    yield from rank.collective("Allreduce")


def halo_and_all_reduce(rank):
    yield from halo(rank)
    rank.work("norm", MS)
    yield from all_reduce(rank)


def shift(rank):
    yield from rank.exchange((rank.number + 1) % rank.size, (rank.number - 1) % rank.size)


def reduce_and_broadcast(rank):
    yield from rank.collective("Reduce", root=0)
    yield from rank.collective("Bcast", root=0)


def gather_and_reply(rank):
    if rank.number > 0:
        yield from rank.send(0)
        yield from rank.receive(0)
        return
    for other in range(1, rank.size):
        yield from rank.receive(other)
    for other in range(1, rank.size):
        yield from rank.send(other)


def polled_halo(rank):
    for request in start_halo(rank):
        yield from rank.poll(request, 300 * US)
    yield from all_reduce(rank)


def rows_and_columns(rank):
    yield from rank.collective("Allreduce", group=range(rank.number % 2, rank.size, 2))
    yield from rank.collective("Allreduce", group=[n for n in range(rank.size) if n // 2 == rank.number // 2])


def open_halo(rank):
    yield from halo(rank, is_ring=False)


def large_halo(rank):
    yield from halo(rank, 100 * KB)


def finalize(rank):
    yield from ()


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


@faulty(least=3)
def one_works_after_the_loop(plot):
    plot.expect(LATE + ("slow_iteration",), plot.culprit, "summarise")

    def program(rank):
        yield from meeting_in(halo_and_all_reduce, balance)(plot)(rank)
        if rank.number == plot.culprit:
            rank.work("summarise", 10 * plot.work)
    return program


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
def many_small_messages(plot):
    plot.steps = 200
    plot.expect("communication", None, "MPI_Sendrecv", ("transfer",), ("transfer", "waiting", "calls"))

    def step(rank, number):
        rank.work("solve", 2 * US)
        yield from shift(rank)
    plot.side_effects.append(Cause(("startup",), (None,)))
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


@healthy(least=24)
def master_that_only_listens(plot):
    def step(rank, number):
        if rank.number > 0:
            rank.work("solve", plot.work)
        yield from gather_and_reply(rank)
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
def all_are_slow_in_one_step(plot):
    return balanced_but_for(plot, lambda rank, step: plot.work * (8 if step == 3 else 1))


@healthy()
def hidden_transfers(plot):
    def step(rank, number):
        requests = start_halo(rank, plot.work // 2)
        rank.work("solve", plot.work)
        yield from rank.wait(requests)
    return plot.loop(step)


@healthy()
def two_models(plot):
    def step(rank, number):
        rank.work("ocean" if rank.number % 2 else "atmosphere", plot.work)
        yield from all_reduce(rank)
    return plot.loop(step)


@healthy()
def rare_checkpoints(plot):
    def step(rank, number):
        rank.work("solve", plot.work)
        if number % 4 == 3:
            rank.write(100 * US)
        yield from halo_and_all_reduce(rank)
    return plot.loop(step)


# Threads.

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
