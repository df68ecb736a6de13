"""What a planted program notes of its faults, and the tables of all programs."""

from dataclasses import dataclass

from mpi_simulator import BYTES_PER_NS, MS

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
