"""Writes a large CLOG2, SLOG-2 or SLOG-1 file of MPI ranks in a ring. The SLOG-2 tree has only its leaves.

One batch of iterations is packed, and then repeated with the high bytes of its times replaced by the batch's
number.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from struct import pack
from typing import BinaryIO, NamedTuple

RANKS = 16
ITERATIONS = 97
ITERATION_MICROS = 80
BLOCK_BYTES = 65536
# From 8,192 s on, the high half of a double counts in steps of 1/128 s, and each batch gets one.
FIRST_HIGH_BYTES = pack(">d", 8192.0)[:4]
HIGH_BYTES = b"HIGH"
# By the number of their start event. Those below 600 are MPI's.
NAMES = {600: "step", 602: "solve", 10: "MPI_Sendrecv", 12: "MPI_Allreduce"}
STEP, SOLVE, SENDRECV, ALLREDUCE = NAMES
MESSAGE, TAG, MESSAGE_BYTES = 0, 7, 4096


class Drawable(NamedTuple):
    """Times are in microseconds. A state has its own rank for `peer`."""

    end: float
    begin: float
    kind: int
    rank: int
    peer: int


def drawables() -> list[Drawable]:
    """Of one batch, by their ends."""
    batch = []
    for iteration in range(ITERATIONS):
        for rank in range(RANKS):
            start = iteration * ITERATION_MICROS
            solved = start + 30 + (rank + RANKS * iteration) * 2654435761 % 997 / 100
            for kind, begin, end in [(STEP, start, start + 79), (SOLVE, start + 1, solved),
                                     (SENDRECV, solved + 1, start + 50), (ALLREDUCE, start + 51, start + 78)]:
                batch.append(Drawable(end, begin, kind, rank, rank))
            batch.append(Drawable(start + 49, solved + 2, MESSAGE, rank, (rank + 1) % RANKS))
    return sorted(batch)


def stamp(micros: float) -> bytes:
    return HIGH_BYTES + pack(">d", 8192 + micros / 1e6)[4:]


def grouped(records: Iterable[bytes], room: int) -> list[list[bytes]]:
    groups: list[list[bytes]] = [[]]
    used = 0
    for record in records:
        used += len(record)
        if used > room:
            groups.append([])
            used = len(record)
        groups[-1].append(record)
    return groups


def repeated(blocks: list[bytes], gigabytes: float) -> Iterator[bytes]:
    first = int.from_bytes(FIRST_HIGH_BYTES)
    for number in range(batches_in(blocks, gigabytes)):
        for block in blocks:
            yield block.replace(HIGH_BYTES, pack(">I", first + number))


def batches_in(blocks: list[bytes], gigabytes: float) -> int:
    return max(1, round(gigabytes * 1e9 / sum(map(len, blocks))))


def table(entries: list[bytes]) -> bytes:
    return pack(">I", len(entries)) + b"".join(entries)


def clog2_records(one: Drawable) -> Iterator[tuple[float, bytes]]:
    def record(time: float, rank: int, kind: int, body: bytes) -> tuple[float, bytes]:
        return time, stamp(time) + pack(">4i", 0, rank, 0, kind) + body

    if one.kind == MESSAGE:
        yield record(one.begin, one.rank, 7, pack(">5i4x", -101, 0, one.peer, TAG, MESSAGE_BYTES))
        yield record(one.end, one.peer, 7, pack(">5i4x", -102, 0, one.rank, TAG, MESSAGE_BYTES))
        return
    if one.kind == STEP:
        yield record(one.begin, one.rank, 6, pack(">i4xi28x", one.kind, int(one.begin)))
    else:
        yield record(one.begin, one.rank, 5, pack(">i4x", one.kind))
    yield record(one.end, one.rank, 5, pack(">i4x", one.kind + 1))


def write_clog2(stream: BinaryIO, gigabytes: float) -> None:
    def block(records: list[bytes], ending: int = 1) -> bytes:
        return (b"".join(records) + pack(">20xi", ending)).ljust(BLOCK_BYTES, b"\0")

    def definition(start: int) -> bytes:
        texts = b"red", NAMES[start].encode(), b"step=%d" if start == STEP else b""
        return pack(">20x4i4x24s32s40s", 2, start // 2, start, start + 1, *texts)

    records = sorted(record for one in drawables() for record in clog2_records(one))
    blocks = [block(group) for group in grouped((record for _, record in records), BLOCK_BYTES - 24)]
    stream.seek(1024)
    stream.write(block([definition(STEP), definition(SOLVE)]))
    stream.writelines(repeated(blocks, gigabytes))
    stream.write(block([definition(SENDRECV), definition(ALLREDUCE)], ending=0))
    gibibytes, rest = divmod(stream.tell(), 1 << 30)
    stream.write(table([]))
    stream.seek(0)
    stream.write(f"CLOG-02.44|is_big_endian=|TRUE |is_finalzed=|TRUE |block_size=|{BLOCK_BYTES}|"
                 f"user_eventID_start=|600|commtable_fptr=|{gibibytes}|{1 << 30}|{rest}|"
                 .replace("|", "\0").encode())


def write_slog2(stream: BinaryIO, gigabytes: float) -> None:
    def text(words: str) -> bytes:
        return pack(">H", len(words)) + words.encode()

    def category(index: int, name: str, keys: list[str]) -> bytes:
        topology = 2 if index == MESSAGE else 1
        return (pack(">i", index) + text(name) + pack(">iIBBH", topology, 0xffff0000, 1, 1, len(keys))
                + b"".join(map(text, keys)) + text("d" * len(keys)) + bytes(18))

    def primitive(one: Drawable) -> bytes:
        info = {MESSAGE: pack(">2i", TAG, MESSAGE_BYTES), STEP: pack(">i", int(one.begin))}.get(one.kind, b"")
        return (pack(">BiH", 0, one.kind, len(info)) + info + pack(">H", 2)
                + stamp(one.begin) + pack(">i", one.rank) + stamp(one.end) + pack(">i", one.peer))

    def node(group: list[bytes]) -> bytes:
        arrow = pack(">Bi", 0, MESSAGE)
        return (table([one for one in group if one.startswith(arrow)])
                + table([one for one in group if not one.startswith(arrow)]) + table([]))

    stream.write((text("SLOG 2.0.6") + pack(">hi", 2, BLOCK_BYTES)).ljust(108, b"\0"))
    directory = []
    nodes = [node(group) for group in grouped(map(primitive, drawables()), BLOCK_BYTES)]
    for body in repeated(nodes, gigabytes):
        directory.append(pack(">22xQI", stream.tell(), 34 + len(body)))
        stream.write(directory[-1] + body)
    categories = [category(start, name, ["step="] if start == STEP else []) for start, name in NAMES.items()]
    categories.append(category(MESSAGE, "message", ["msg_tag=", ", msg_size="]))
    for pointer, entries in [(24, table(categories)), (72, table(directory))]:
        offset = stream.seek(0, 2)
        stream.write(entries)
        stream.seek(pointer)
        stream.write(pack(">QI", offset, len(entries)))


def write_slog1(stream: BinaryIO, gigabytes: float) -> None:
    def record(one: Drawable) -> bytes:
        ranks = [one.rank, one.peer] if one.kind == MESSAGE else [one.rank]
        body = (pack(">HHB", 192 if one.kind == MESSAGE else 64, one.kind, 3) + stamp(one.begin)
                + pack(">d", (one.end - one.begin) / 1e6)
                + b"".join(pack(">H5x", rank) for rank in ranks) + bytes(4))
        return pack(">H", 2 + len(body)) + body

    def frame(group: list[bytes]) -> bytes:
        return (pack(">2I24x", sum(map(len, group)), len(group)) + b"".join(group)).ljust(BLOCK_BYTES, b"\0")

    def profile_entry(kind: int, name: str) -> bytes:
        return b"".join(pack("34s", field.encode()) + b"\t"
                        for field in [str(kind), "3", "state", name, "red", "0"]) + b"\n"

    frames = [frame(group) for group in grouped(map(record, drawables()), BLOCK_BYTES - 32)]
    count = len(frames) * batches_in(frames, gigabytes)
    profile = table([profile_entry(*named) for named in [*NAMES.items(), (MESSAGE, "Forward Arrow")]])
    threads = table([pack(">H12xI", rank, rank) for rank in range(RANKS)])
    directory = 74 + len(profile) + len(threads)
    stream.write(pack(">5I3H16x", 0, 9, BLOCK_BYTES, 0, count, 0, 1, 0))
    stream.write(pack(">4Q", 74, 74 + len(profile), 0, directory))
    stream.write(profile + threads + pack(">16xI", count))
    first = stream.tell() + 24 * count
    stream.writelines(pack(">Q16x", first + number * BLOCK_BYTES) for number in range(count))
    stream.writelines(repeated(frames, gigabytes))


WRITERS: dict[str, Callable[[BinaryIO, float], None]] = {
    "clog2": write_clog2, "slog2": write_slog2, "slog1": write_slog1}


def write(name: str, file: Path, gigabytes: float) -> None:
    with file.open("xb") as stream:
        WRITERS[name](stream, gigabytes)
