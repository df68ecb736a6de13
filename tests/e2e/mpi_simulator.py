"""Simulates MPI programs with OpenMP teams, so that tests know where each nanosecond went.

A program is a generator function that takes a `Rank`. Calls that may block are used with `yield from`:

    def program(rank):
        rank.work("solve", 20 * MS)
        yield from rank.collective("Allreduce")
"""

from collections import Counter, defaultdict
from dataclasses import dataclass

US, MS = 1000, 1_000_000
KB, MB = 1 << 10, 1 << 20
EAGER_LIMIT = 64 * KB
LATENCY = 5 * US
OVERHEAD = 1 * US  # Of every call, and between calls.
BYTES_PER_NS = 1.0


@dataclass
class Message:
    sender: int
    receiver: int
    serial: int
    size: int = 0
    sent: int = None
    posted: int = None


class Run:
    """`events[rank, thread]` holds (true time, what, *details). `lost` sums the parts of the account."""

    def __init__(self, program, size, random, noise=0.01, rate=lambda sender, receiver: BYTES_PER_NS):
        self.size, self.random, self.noise, self.rate = size, random, noise, rate
        self.events = defaultdict(list)
        self.lost = Counter()
        self.messages = {}
        self.arrivals = defaultdict(dict)
        self.calls = 0
        ranks = [Rank(self, number) for number in range(size)]
        running = [rank.live(program) for rank in ranks]
        while running:
            calls = self.calls
            running = [life for life in running if next(life, "ended") != "ended"]
            assert self.calls > calls or not running, "the program deadlocks"
        self.end = max(rank.now for rank in ranks)


class Rank:
    def __init__(self, run, number):
        self.run, self.number, self.size = run, number, run.size
        self.now = 0
        self.counts = Counter()
        self.events = run.events[number, 0]

    def live(self, program):
        self._enter("main")
        self.call("MPI_Init", 100 * US, "startup")
        yield from program(self)
        yield from self._meet("MPI_Finalize", None, None, 0)
        self._leave("main")

    def _enter(self, name):
        self.run.calls += 1
        self.now += OVERHEAD
        self.events.append((self.now, "enter", name))

    def _leave(self, name):
        self._pass(self.now + OVERHEAD, "calls")
        self.events.append((self.now, "leave", name))

    def _pass(self, until, part):
        self.run.lost[part] += max(0, until - self.now)
        self.now = max(self.now, until)

    def _noisy(self, length):
        return int(length * max(0.1, self.run.random.gauss(1, self.run.noise)))

    def call(self, name, length, part):
        self._enter(name)
        self._pass(self.now + length, part)
        self._leave(name)

    def work(self, name, length):
        self.call(name, self._noisy(length), "useful")

    def write(self, length):
        self.call("MPI_File_write_at", self._noisy(length), "io")

    # Messages. A request is a message, and whether this rank sends it.

    def _message(self, sender, receiver, is_send):
        self.counts[sender, receiver, is_send] += 1
        key = sender, receiver, self.counts[sender, receiver, is_send]
        return self.run.messages.setdefault(key, Message(*key))

    def _start_send(self, receiver, size, what):
        message = self._message(self.number, receiver, True)
        message.size, message.sent = size, self.now
        self.events.append((self.now, what, message))
        return message, True

    def _start_receive(self, sender):
        message = self._message(sender, self.number, False)
        message.posted = self.now
        return message, False

    def _outcome(self, requests):
        """When the last partner was ready, and when all is done."""
        ready = done = self.now
        for message, is_send in requests:
            is_eager = message.size <= EAGER_LIMIT
            if is_send and is_eager:
                continue
            while message.sent is None or message.posted is None:
                yield
            start = message.sent if message.size <= EAGER_LIMIT else max(message.sent, message.posted)
            ready = max(ready, start)
            done = max(done, start + LATENCY + int(message.size / self.run.rate(message.sender,
                                                                                message.receiver)))
        return ready, done

    def _complete(self, name, requests, prefix=""):
        ready, done = yield from self._outcome(requests)
        self._pass(ready, "waiting")
        self._pass(done, "transfer")
        for message, is_send in requests:
            if prefix or not is_send:
                self.events.append((self.now, "isent" if is_send else prefix + "receive", message))
        self._leave(name)

    def send(self, receiver, size=KB):
        self._enter("MPI_Send")
        yield from self._complete("MPI_Send", [self._start_send(receiver, size, "send")])

    def receive(self, sender):
        self._enter("MPI_Recv")
        yield from self._complete("MPI_Recv", [self._start_receive(sender)])

    def exchange(self, receiver, sender, size=KB):
        self._enter("MPI_Sendrecv")
        requests = [self._start_send(receiver, size, "send"), self._start_receive(sender)]
        yield from self._complete("MPI_Sendrecv", requests)

    def start_send(self, receiver, size=KB):
        self._enter("MPI_Isend")
        request = self._start_send(receiver, size, "isend")
        self._leave("MPI_Isend")
        return request

    def start_receive(self, sender):
        self._enter("MPI_Irecv")
        request = self._start_receive(sender)
        self.events.append((self.now, "post", request[0]))
        self._leave("MPI_Irecv")
        return request

    def wait(self, requests):
        name = "MPI_Waitall" if len(requests) > 1 else "MPI_Wait"
        self._enter(name)
        yield from self._complete(name, requests, "i")

    def poll(self, request, period=MS):
        ready, done = yield from self._outcome([request])
        while True:
            self._enter("MPI_Test")
            end = self.now + period
            if end >= done:
                break
            self._pass(min(ready, end), "waiting")
            self._pass(end, "transfer")
            self._leave("MPI_Test")
        yield from self._complete("MPI_Test", [request], "i")

    # Collectives.

    def collective(self, kind, size=8, group=None, root=None):
        yield from self._meet("MPI_" + kind, group, root, size)

    def _meet(self, name, group, root, size):
        group = tuple(range(self.size) if group is None else group)
        self.counts[group] += 1
        self._enter(name)
        arrivals = self.run.arrivals[group, self.counts[group]]
        arrivals[self.number] = self.now
        awaited = group
        if name == "MPI_Bcast":
            awaited = [root]
        elif name in ("MPI_Reduce", "MPI_Gather") and self.number != root:
            awaited = [self.number]
        if name != "MPI_Finalize":
            self.events.append((self.now, "arrive"))
        while any(member not in arrivals for member in awaited):
            yield
        self._pass(max(arrivals[member] for member in awaited), "waiting")
        self._pass(self.now + 2 * LATENCY + int(size / BYTES_PER_NS), "transfer")
        if name != "MPI_Finalize":
            self.events.append((self.now, "release", name, group, root, size))
        self._leave(name)

    # Threads, as Score-P records them. Workers record nothing outside parallel regions.

    def parallel(self, name, lengths, single=0, critical=0):
        """Each thread works for its length, then in a critical section, and then one of them alone."""
        begin = self.now + OVERHEAD
        threads = [self.run.events[self.number, thread] for thread in range(len(lengths))]

        def record(thread, call, start, end):
            threads[thread] += [(start, "enter", call), (end, "leave", call)]
            return end

        def barrier(ends):
            release = max(ends) + OVERHEAD
            return [record(thread, "!$omp implicit barrier @a.c:9", end, release)
                    for thread, end in enumerate(ends)]

        for events in threads:
            events.append((begin, "enter", "!$omp parallel @a.c:1"))
        ends = [record(thread, name, begin, begin + self._noisy(length))
                for thread, length in enumerate(lengths)]
        worked = sum(ends) - begin * len(ends)
        free = 0
        for thread in sorted(range(len(ends)), key=ends.__getitem__) if critical else []:
            threads[thread].append((ends[thread], "enter", "!$omp critical @a.c:3"))
            start = max(free, ends[thread])
            threads[thread].append((start, "enter", "!$omp critical sblock @a.c:3"))
            ends[thread] = free = record(thread, "accumulate", start, start + self._noisy(critical))
            threads[thread] += [(free, "leave", "!$omp critical sblock @a.c:3"),
                                (free, "leave", "!$omp critical @a.c:3")]
            worked += free - start
        if single:
            ends = barrier(ends)
            thread = self.run.random.randrange(len(ends))
            ends[thread] = record(thread, "rebuild", ends[thread], ends[thread] + single)
            worked += single
        self.now = barrier(ends)[0]
        for events in threads:
            events.append((self.now, "leave", "!$omp parallel @a.c:1"))
        self.run.lost["threads"] += self.now - begin - worked // len(lengths)

    def serial(self, name, length, threads):
        begin = self.now
        self.work(name, length)
        self.run.lost["threads"] += (self.now - begin) * (threads - 1) // threads
