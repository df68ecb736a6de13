"""Writes large traces as rocprofv3 does for Perfetto, and JAX for XPlane.

Each is one process that launches kernels, with the real tools' annotations. One batch of launches is encoded,
and then repeated with the high bytes of its times and ids replaced by the batch's number.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

BATCH = 1 << 14
HIGH_BYTES = b"\xfe\xfd\x7c"  # They stand for the batch's number, and occur in no other value.
KERNELS = [f"void elementwise_kernel<128, {i}, {'T' * 100}>(int, float*)" for i in range(200)]


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def rising(low: int, low_bytes: int) -> bytes:
    """A varint that rises from batch to batch."""
    return bytes(low >> 7 * i & 127 | 128 for i in range(low_bytes)) + HIGH_BYTES


def number(field: int, value: int | bytes) -> bytes:
    return varint(field << 3) + (value if isinstance(value, bytes) else varint(value))


def head(field: int, length: int) -> bytes:
    return varint(field << 3 | 2) + varint(length)


def message(field: int, *parts: bytes | str) -> bytes:
    content = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return head(field, len(content)) + content


def repeated(batch: bytes, count: int) -> Iterator[bytes]:
    return (batch.replace(HIGH_BYTES, varint(BATCH + i)) for i in range(count))


def launches() -> Iterator[tuple[int, int]]:
    """Each one's number, and an irregular number below 1,000."""
    return ((i, i * 2654435761 % 997) for i in range(BATCH))


def perfetto(size: float) -> Iterator[bytes]:
    keys = ["begin_ns", "end_ns", "delta_ns", "tid", "kind", "corr_id", "operation", "agent", "queue",
            "kernel_id", "group_segment_size", "workgroup_size", "grid_size"]

    def packet(*fields: bytes) -> bytes:
        return message(1, number(3, 1000), number(10, 2), *fields)

    def table(field: int, texts: Sequence[str]) -> bytes:
        return b"".join(message(field, number(1, i), message(2, text)) for i, text in enumerate(texts, 1))

    def slot(track: int, name: int, i: int, begin: int, length: int, more: Sequence[int]) -> bytes:
        first, last = rising(i * 16000 + begin, 4), rising(i * 16000 + begin + length, 4)
        values: list[int | bytes] = [first, last, length, 78784, 5, rising(i, 2), *more]
        annotations = [message(4, number(1, key), number(3, value)) for key, value in enumerate(values, 1)]
        flow = varint(47 << 3 | 1) + i.to_bytes(2, "little") + HIGH_BYTES + bytes(3)
        start = message(11, number(9, 1), number(11, track), number(3, track), number(10, name), flow,
                        *annotations)
        end = message(11, number(9, 2), number(11, track))
        return packet(number(8, first), number(13, 2), start) + packet(number(8, last), number(13, 2), end)

    yield packet(number(13, 1), message(12, table(1, ["hip_api", "kernel_dispatch"]),
                                        table(2, ["hipLaunchKernel", *KERNELS]), table(3, keys)))
    yield packet(message(60, number(1, 1), message(4, number(1, 78784), number(2, 78784))))
    yield packet(message(60, number(1, 2), number(5, 1), message(2, "COMPUTE AGENT [4] QUEUE [0] (GPU)")))
    calls = b"".join(slot(1, 1, i, jitter, 4000 + jitter, [214]) for i, jitter in launches())
    kernels = b"".join(slot(2, 2 + jitter % 200, i, 7000 + jitter, 5000 + jitter,
                            [2, 4, 1, jitter % 200, 0, 256, 256 * jitter]) for i, jitter in launches())
    count = max(1, round(size / len(calls + kernels)))
    yield from repeated(calls, count)
    yield from repeated(kernels, count)


def xplane(size: float) -> Iterator[bytes]:
    def event(kind: int, i: int, begin_us: int, jitter: int, stats: Sequence[bytes]) -> bytes:
        return message(4, number(1, kind), number(2, rising((i * 250 + begin_us) * 10**6 + jitter * 1000, 6)),
                       number(3, (9000 + jitter) * 1000),
                       *(message(4, number(1, key), stat) for key, stat in enumerate(stats, 1)))

    def stats(i: int, kernel: int) -> list[bytes]:
        return [number(3, rising(i, 2)), number(7, 7), number(7, 8), number(7, 9 + kernel), number(3, 15),
                number(4, 47645)]

    def table(field: int, names: Sequence[str]) -> bytes:
        return b"".join(message(field, number(1, i), message(2, number(1, i), message(2, name)))
                        for i, name in enumerate(names, 1))

    def plane(name: str, line: str, kinds: Sequence[str], batch: bytes, count: int) -> Iterator[bytes]:
        tables = table(4, kinds) + table(5, [
            "correlation_id", "kernel_details", "hlo_module", "hlo_op", "program_id", "device_id",
            "grid:1280,1,1 block:256,1,1 private_mem:0 group_mem:0", "jit_train_step",
            *(f"loop_fusion.{i}" for i in range(200))])
        line_start = number(1, 1) + message(2, line)
        start = message(2, name) + head(3, len(line_start) + count * len(batch)) + line_start
        yield head(1, len(start) + count * len(batch) + len(tables)) + start
        yield from repeated(batch, count)
        yield tables

    calls = b"".join(event(1, i, 0, jitter, stats(i, jitter % 200)) for i, jitter in launches())
    kernels = b"".join(event(1 + jitter % 200, i, 20, jitter, stats(i, jitter % 200))
                       for i, jitter in launches())
    count = max(1, round(size / len(calls + kernels)))
    yield from plane("/device:GPU:0", "Stream #1(Kernel)", KERNELS, kernels, count)
    yield from plane("/host:CPU", "python", ["hipModuleLaunchKernel"], calls, count)


FORMATS = {"perfetto": perfetto, "xplane": xplane}


def write(name: str, file: Path, gigabytes: float) -> None:
    with file.open("xb") as stream:
        stream.writelines(FORMATS[name](gigabytes * 1e9))
