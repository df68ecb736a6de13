"""The ways in which processes meet after a step."""

from mpi_simulator import KB, MS, US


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
