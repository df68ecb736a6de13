"""`diagnose` on GPU jobs that `rankscope-synth` does not write: pipelines, and several GPUs in a process."""

import json
import random

import pytest

US, MS = 1000, 1_000_000
COMPUTE, NCCL = 7, 20


class Process:
    """A host thread that runs ahead of its GPUs, as the PyTorch profiler records it."""

    def __init__(self, rank, chance, devices=1):
        self.rank, self.chance = rank, chance
        self.now = 0
        self.free = [0] * devices
        self.events = []

    def record(self, category, name, begin, end, pid=100, tid=100, **args):
        self.events.append({"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid,
                            "ts": begin / US, "dur": (end - begin) / US, "args": args})

    def host(self, name, length):
        self.record("user_annotation", name, self.now, self.now + length)
        self.now += length

    def launch(self, device=0):
        """Return when the work can start, and its correlation id."""
        self.record("cpu_op", "aten::mm", self.now, self.now + 20 * US)
        self.record("cuda_runtime", "cudaLaunchKernel", self.now + 5 * US, self.now + 15 * US,
                    correlation=len(self.events))
        self.now += 20 * US
        return max(self.now, self.free[device]) + US, len(self.events) - 1

    def run(self, name, launch, end, device=0, stream=COMPUTE, **args):
        self.record("kernel", name, launch[0], end, device, stream, device=device, stream=stream,
                    correlation=launch[1], **args)
        self.free[device] = end

    def compute(self, length, device=0, after=0):
        begin, correlation = self.launch(device)
        begin, length = max(begin, after), int(length * self.chance.gauss(1, 0.005))
        self.run("gemm", (begin, correlation), begin + length, device)

    def synchronise(self):
        end = max(self.now, *self.free) + 5 * US
        self.record("cuda_runtime", "cudaDeviceSynchronize", self.now, end)
        self.now = end


def communicate(members, arguments):
    launches = [member.launch() for member in members]
    end = max(begin for begin, _ in launches) + 50 * US
    for member, launch, args in zip(members, launches, arguments):
        name = "ncclDevKernel_" + ("AllReduce" if args["Collective name"] == "allreduce" else "SendRecv")
        member.run(name, launch, end + member.chance.randrange(2 * US), stream=NCCL, dtype="Byte",
                   **{"In msg nelems": 1 << 20, "Out msg nelems": 1 << 20}, **args)


def send(sender, receiver):
    communicate([sender, receiver], [{"Collective name": "send", "Dst Rank": receiver.rank},
                                     {"Collective name": "recv", "Src Rank": sender.rank}])


def all_reduce(members):
    ranks = str([member.rank for member in members])
    args = {"Collective name": "allreduce", "Process Group Name": ranks, "Process Group Ranks": ranks}
    communicate(members, [args] * len(members))


@pytest.fixture
def diagnose(rankscope, tmp_path):
    def run(processes, step, steps=4):
        """Return the findings, and the time in which no kernel computes."""
        for number in range(steps):
            begins = [process.now for process in processes]
            step()
            for process, begin in zip(processes, begins):
                process.synchronise()
                process.record("user_annotation", f"ProfilerStep#{number}", begin, process.now)
        for process in processes:
            header = {"rank": process.rank, "world_size": len(processes)}
            (tmp_path / f"{process.rank}.json").write_text(
                json.dumps({"distributedInfo": header, "traceEvents": process.events}))
        answer = rankscope.json("diagnose", tmp_path)
        print(*(finding["text"] for finding in answer["findings"]), sep="\n")
        return answer["findings"], sum(row["ns"] for row in answer["account"] if row["part"] != "useful")
    return run


def blamed(findings):
    return [(finding["kind"], finding["process"], finding["function"]) for finding in findings]


def pipeline(stages, batches, length):
    def step():
        for _ in range(batches):
            for stage in stages:
                stage.compute(length(stage.rank))
                if stage is not stages[-1]:
                    send(stage, stages[stage.rank + 1])
        all_reduce(stages)
    return step


@pytest.mark.parametrize("slow", range(4))
def test_a_slow_stage_of_a_pipeline_is_blamed(diagnose, slow):
    stages = [Process(rank, random.Random(rank)) for rank in range(4)]
    findings, lost = diagnose(stages, pipeline(stages, 24, lambda rank: (12 if rank == slow else 5) * MS))
    assert blamed(findings)[0] == ("straggler", slow, "gemm")
    assert findings[0]["lost_ns"] > 0.75 * lost
    assert all(finding["kind"] == "serialisation" for finding in findings[1:])


def test_the_bubbles_of_an_even_pipeline_are_a_chain(diagnose):
    stages = [Process(rank, random.Random(rank)) for rank in range(4)]
    findings, lost = diagnose(stages, pipeline(stages, 3, lambda rank: 5 * MS))
    assert blamed(findings) == [("serialisation", 0, "gemm")]
    assert findings[0]["lost_ns"] > 0.9 * lost


def test_a_full_pipeline_has_no_finding(diagnose):
    stages = [Process(rank, random.Random(rank)) for rank in range(3)]
    assert diagnose(stages, pipeline(stages, 100, lambda rank: 10 * MS), steps=2)[0] == []


def data_parallel(process, length, loading=0):
    def step():
        if loading:
            process.host("load_batch", loading)
        for _ in range(5):
            for device in range(len(process.free)):
                process.compute(length(device), device)
    return step


def test_even_gpus_of_one_process_have_no_finding(diagnose):
    process = Process(0, random.Random(0), devices=4)
    assert diagnose([process], data_parallel(process, lambda device: 5 * MS))[0] == []


def test_a_loader_starves_all_gpus_of_a_process(diagnose):
    process = Process(0, random.Random(0), devices=4)
    findings, lost = diagnose([process], data_parallel(process, lambda device: 5 * MS, loading=20 * MS))
    assert blamed(findings) == [("gpu_starved", None, "load_batch")]
    assert findings[0]["lost_ns"] == pytest.approx(lost, rel=0.05)


def test_a_slow_gpu_keeps_the_others_of_its_process_waiting(diagnose):
    process = Process(0, random.Random(0), devices=4)
    step = data_parallel(process, lambda device: (10 if device == 2 else 5) * MS)
    findings, lost = diagnose([process], step)
    assert [finding["kind"] for finding in findings] == ["load_imbalance"]
    assert "GPU 2" in findings[0]["text"]
    assert findings[0]["lost_ns"] == pytest.approx(lost, rel=0.05)


def test_gpus_of_one_process_that_take_turns_are_a_chain(diagnose):
    process = Process(0, random.Random(0), devices=4)

    def step():
        for device in range(4):
            process.compute(10 * MS, device, after=max(process.free))
    findings, lost = diagnose([process], step)
    assert [finding["kind"] for finding in findings] == ["serialisation"]
    assert findings[0]["lost_ns"] == pytest.approx(lost, rel=0.05)


@pytest.mark.parametrize("size, rate", [
    ({"bytes": 4096.0}, 4096e3), ({"size": 4096}, 4096e3), ({"copy_bytes": 4096}, 4096e3),
    ({"memcpy_details": "kind:HtoD size:4096 dest:0"}, 4096e3), ({"bytes": "many"}, None), ({}, None),
])
def test_the_copy_rate_is_known_from_each_profilers_key(rankscope, tmp_path, size, rate):
    process = Process(0, random.Random(0))
    begin, correlation = process.launch()
    process.record("gpu_memcpy", "Memcpy HtoD", begin, begin + MS, 0, COMPUTE, correlation=correlation,
                   **size)
    (tmp_path / "trace.json").write_text(json.dumps({"traceEvents": process.events}))
    [device] = rankscope.json("gpu", tmp_path / "trace.json")["devices"]
    assert device["copy_bytes_per_s"] == (rate and pytest.approx(rate))
