"""Runs whose true partners are known, written as PyTorch or Paje would record them."""

import json
from dataclasses import dataclass, field
from itertools import count

MICROSECOND = 1000
MILLISECOND = 1000 * MICROSECOND
SECOND = 1000 * MILLISECOND
OPERATIONS = count()


@dataclass
class Call:
    """The calls of one collective or message have one `operation`. Times are true nanoseconds."""
    operation: int
    name: str
    step: int
    begin: int
    end: int
    size: int
    group: tuple
    sequence: int = 0


@dataclass
class Job:
    random: object
    ranks: int
    start: int = 0
    step: int = 0
    calls: list = field(init=False)

    def __post_init__(self):
        self.now = [self.start] * self.ranks
        self.calls = [[] for _ in range(self.ranks)]
        self.sequences = {}

    def work(self, length, ranks=None, spread=0.3):
        for rank in range(self.ranks) if ranks is None else ranks:
            self.now[rank] += int(length * self.random.uniform(1, 1 + spread))

    def _call(self, rank, operation, name, end, size, group, sequence=0):
        end += self.random.randrange(3 * MICROSECOND)
        self.calls[rank].append(Call(operation, name, self.step, self.now[rank], end, size, group, sequence))
        self.now[rank] = end + self.random.randrange(5 * MICROSECOND, 9 * MICROSECOND)

    def meet(self, group=None, name="allreduce", size=1024, transfer=200 * MICROSECOND):
        group = tuple(range(self.ranks) if group is None else group)
        self.sequences[group] = self.sequences.get(group, 0) + 1
        operation, end = next(OPERATIONS), max(self.now[rank] for rank in group) + transfer
        for rank in group:
            self._call(rank, operation, name, end, size, group, self.sequences[group])

    def send(self, sender, receiver, size=1024, is_buffered=False, transfer=100 * MICROSECOND):
        operation, end = next(OPERATIONS), max(self.now[sender], self.now[receiver]) + transfer
        sent = self.now[sender] + transfer // 4 if is_buffered else end - 3 * MICROSECOND
        self._call(sender, operation, "send", sent, size, (sender, receiver))
        self._call(receiver, operation, "recv", end, size, (sender, receiver))


class Folder:
    """The files of one or more jobs, and what each recorded call truly belongs to."""

    def __init__(self, path):
        path.mkdir()
        self.path = path
        self.recorded = []  # Calls, with the error of their clock.
        self.origin = None

    def note(self, calls, skew, earliest):
        self.recorded += [(call, skew) for call in calls]
        self.origin = earliest if self.origin is None else min(self.origin, earliest)

    def write_pytorch(self, job, rank, name, pid, keep=lambda call: True, skew=0, names_groups=True,
                      has_sequence=False, has_steps=True):
        calls = [call for call in job.calls[rank] if keep(call)]

        def event(category, title, begin, end, place, **args):
            return {"ph": "X", "cat": category, "name": title, "pid": place, "tid": place or 7,
                    "ts": (begin + skew) / 1000, "dur": (end - begin) / 1000, "args": args}

        events = []
        for step in sorted({call.step for call in calls}):
            own = [call for call in calls if call.step == step]
            events.append(event("user_annotation", f"ProfilerStep#{step}" if has_steps else "forward",
                                own[0].begin - MICROSECOND, own[-1].end, pid))
        for call in calls:
            is_message = call.name in ("send", "recv")
            args = {"Collective name": call.name, "dtype": "Byte", "In msg nelems": call.size,
                    "Out msg nelems": call.size}
            if is_message:
                args |= {"Dst Rank": call.group[1]} if call.name == "send" else {"Src Rank": call.group[0]}
            elif names_groups:
                args |= {"Process Group Name": str(call.group), "Process Group Ranks": str(list(call.group))}
                args |= {"Seq": call.sequence} if has_sequence else {}
            kernel = "ncclDevKernel_" + ("SendRecv" if is_message else call.name)
            events.append(event("kernel", kernel, call.begin, call.end, 0, **args))
        header = {"rank": rank, "world_size": job.ranks}
        (self.path / name).write_text(json.dumps({"distributedInfo": header, "traceEvents": events}))
        self.note(calls, skew, calls[0].begin - MICROSECOND + skew)

    def write_paje(self, job, keep=lambda rank, call: True, skews=None):
        """Only the calls of collectives, without their communicators."""
        fields = {"DefineContainerType": "Name Type", "DefineStateType": "Name Type",
                  "CreateContainer": "Time Type Container Name", "PushState": "Time Type Container Value",
                  "PopState": "Time Type Container"}
        lines = [f"%EventDef Paje{name} {name}\n" + "".join(f"% {one} string\n" for one in names.split())
                 + "%EndEventDef" for name, names in fields.items()]
        lines += ["DefineContainerType MPI 0", "DefineStateType STATE MPI"]
        for rank in range(job.ranks):
            skew = skews[rank] if skews else 0
            calls = [call for call in job.calls[rank] if keep(rank, call)]
            lines.append(f"CreateContainer 0 MPI 0 rank-{rank}")
            for call in calls:
                begin, end = (f"{(time + skew) / SECOND:.9f}" for time in (call.begin, call.end))
                lines += [f"PushState {begin} STATE rank-{rank} MPI_{call.name.title()}",
                          f"PopState {end} STATE rank-{rank}"]
            self.note(calls, skew, 0)
        (self.path / "run.trace").write_text("\n".join(lines) + "\n")

    def score(self, members, messages):
        """From the listings: how many pairs are wrong, and the share of the true ones that was found."""
        def at(call, skew, time):
            return time + skew - self.origin

        by_times = {(at(call, skew, call.begin), at(call, skew, call.end)): call.operation
                    for call, skew in self.recorded}
        sends = {at(call, skew, call.begin): call.operation
                 for call, skew in self.recorded if call.name == "send"}
        receives = {at(call, skew, call.end): call.operation
                    for call, skew in self.recorded if call.name == "recv"}
        found = {}
        for row in members:
            collective = (row["communicator"], row["sequence"], row["begin_ns"], row["end_ns"])
            found.setdefault(collective, []).append(by_times[row["member_begin_ns"], row["member_end_ns"]])
        joined = [[sends[row["send_ns"]], receives[row["receive_ns"]]] for row in messages]
        joined += found.values()
        wrong = sum(len(set(operations)) - 1 for operations in joined)
        right = sum(len(operations) - len(set(operations)) for operations in joined)
        possible = len(self.recorded) - len({call.operation for call, _ in self.recorded})
        return wrong, right / possible if possible else 1
