"""Jobs with known partners are recorded in part, or with wrong clocks. No pair may then be wrong."""

import json
from random import Random

import pytest
from simulated_job import MILLISECOND, SECOND, Folder, Job

STEPS = 8
# Which calls the file of a rank keeps.
RECORDINGS = {
    "whole": lambda rank, call: True,
    "begins late": lambda rank, call: rank != 1 or call.step >= 2,
    "ends early": lambda rank, call: rank != 1 or call.step < STEPS - 1,
    "is shifted": lambda rank, call: call.step >= 2 if rank == 1 else call.step < STEPS - 2,
    "lies within": lambda rank, call: rank != 1 or 0 < call.step < STEPS - 1,
    "has a gap": lambda rank, call: rank != 1 or call.step != 4,
    "lies apart": lambda rank, call: (rank == 1) == (call.step >= STEPS // 2),
}


def data_parallel(random, start=SECOND):
    job = Job(random, 4, start)
    for job.step in range(STEPS):
        job.work(8 * MILLISECOND)
        for _ in range(3):
            job.work(MILLISECOND)
            job.meet()
    return job


def pipeline(random, start=SECOND, is_buffered=False):
    job = Job(random, 3, start)
    for job.step in range(STEPS):
        for sender, receiver in [(0, 1), (1, 2)] * 4 + [(2, 1), (1, 0)] * 4:
            job.work(2 * MILLISECOND, [sender])
            job.send(sender, receiver, is_buffered=is_buffered)
    return job


def two_groups(random):
    """The ranks of one parity meet. One of each is late, and the others' long waits overlap all the rest."""
    job = Job(random, 6, SECOND)
    for job.step in range(STEPS):
        job.now = [max(job.now)] * job.ranks
        job.work(MILLISECOND)
        job.work(4 * MILLISECOND, [5])
        job.work(6 * MILLISECOND, [4])
        job.meet((0, 2, 4))
        job.meet((1, 3, 5))
    return job


def write_ranks(folder, job, ranks, run=0, **options):
    for rank in ranks:
        folder.write_pytorch(job, rank, f"{run}-{rank}.json", 100 * (run + 1) + rank, **options)


def score(rankscope, folder):
    return folder.score(*rankscope.batch(folder.path, ["collectives --members", "messages"]))


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "logs")


@pytest.fixture
def random(request):
    return Random(request.node.name)


@pytest.mark.parametrize("skew, has_steps", [(0, True), (0, False), (47 * MILLISECOND, False)])
@pytest.mark.parametrize("recording", RECORDINGS)
@pytest.mark.parametrize("program", [data_parallel, pipeline])
def test_a_rank_that_recorded_other_steps(rankscope, folder, random, program, recording, skew, has_steps):
    job = program(random)
    for rank in range(job.ranks):
        folder.write_pytorch(job, rank, f"{rank}.json", 100 + rank, skew=skew if rank == 1 else 0,
                             keep=lambda call: RECORDINGS[recording](rank, call), has_steps=has_steps)
    wrong, found = score(rankscope, folder)
    assert (wrong, found > 0.9) == (0, True), found


def test_files_of_the_same_steps_that_lack_kernels_at_opposite_ends(rankscope, folder, random):
    job = pipeline(random)
    write_ranks(folder, job, [0], keep=lambda call: call is not job.calls[0][0])
    last = [call for call in job.calls[1] if call.group == (0, 1)][-1]
    write_ranks(folder, job, [1, 2], keep=lambda call: call is not last)
    assert score(rankscope, folder) == (0, 1)


@pytest.mark.parametrize("recording", RECORDINGS)
def test_sends_that_do_not_wait(rankscope, folder, random, recording):
    job = pipeline(random, is_buffered=True)
    for rank in range(job.ranks):
        write_ranks(folder, job, [rank], keep=lambda call: RECORDINGS[recording](rank, call))
    wrong, found = score(rankscope, folder)
    assert (wrong, found > 0.5) == (0, True), found


@pytest.mark.parametrize("program", [data_parallel, pipeline])
def test_runs_that_follow_closely_and_each_lack_a_rank(rankscope, folder, random, program):
    first, second = program(random), program(random, 3 * SECOND)
    write_ranks(folder, first, set(range(first.ranks)) - {1}, has_sequence=True)
    write_ranks(folder, second, range(1, second.ranks), run=1, has_sequence=True)
    assert score(rankscope, folder) == (0, 1)
    assert rankscope.json("info", folder.path)["focus_begin_ns"] > SECOND


@pytest.mark.parametrize("program", [data_parallel, pipeline])
def test_replicas_whose_files_sort_differently_for_each_rank(rankscope, folder, random, program):
    for replica, job in enumerate([program(random), program(random, SECOND + MILLISECOND)]):
        for rank in range(job.ranks):
            folder.write_pytorch(job, rank, f"{(replica + rank) % 2}-{rank}.json", 100 * (replica + 1) + rank)
    assert score(rankscope, folder) == (0, 1)


@pytest.mark.parametrize("is_paje", [True, False])
def test_groups_without_names_whose_waits_overlap(rankscope, folder, random, is_paje):
    job = two_groups(random)
    if is_paje:
        folder.write_paje(job)
    else:
        write_ranks(folder, job, range(job.ranks), names_groups=False)
    assert score(rankscope, folder) == (0, 1)


@pytest.mark.parametrize("recording", ["whole", "begins late", "is shifted"])
def test_mpi_calls_of_a_rank_with_a_wrong_clock(rankscope, folder, random, recording):
    folder.write_paje(data_parallel(random), RECORDINGS[recording], skews=[0, -47 * MILLISECOND, 0, 0])
    assert score(rankscope, folder) == (0, 1)


@pytest.mark.parametrize("rename", [lambda rank, pid: f"[TP{rank}] {pid}", lambda rank, pid: pid])
def test_a_merged_copy_is_left_out_whatever_it_did_to_the_pids(rankscope, folder, random, rename):
    """Each rank calls its GPU 0, so unless they are renamed, their streams become one."""
    write_ranks(folder, data_parallel(random), range(4))
    files = [json.loads(file.read_text()) for file in sorted(folder.path.iterdir())]
    events = [{**event, "pid": rename(rank, event["pid"])}
              for rank, file in enumerate(files) for event in file["traceEvents"]]
    (folder.path / "merged.json").write_text(json.dumps({**files[0], "traceEvents": events}))
    assert [row["kind"] for row in rankscope.json("info", folder.path)["warnings"]] == ["repeated_file"]
    assert score(rankscope, folder) == (0, 1)
