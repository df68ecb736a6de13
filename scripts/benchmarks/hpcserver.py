"""A client of HPCToolkit's trace server that reads each reply to its last byte, without decoding it."""

import re
import socket
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from launching import mpirun

PORT = 21590


class Peer:
    def __init__(self, link: socket.socket, database: Path) -> None:
        self._link = link
        self._stream = link.makefile("rb")
        path = bytes(database.resolve())
        link.sendall(b"OPEN" + struct.pack(">ih", 0x10001, len(path)) + path)
        tag, xml_port, self._tracks, _ = struct.unpack(">4siii", self._take(16))
        if tag != b"DBOK":
            raise RuntimeError(f"hpcserver cannot serve {database}")
        self._take(6 * self._tracks)
        with ExitStack() as opened:
            xml_stream = self._stream
            if xml_port != PORT:
                xml_link = opened.enter_context(socket.create_connection(("127.0.0.1", xml_port)))
                xml_stream = opened.enter_context(xml_link.makefile("rb"))
            xml_stream.read(struct.unpack(">4si", xml_stream.read(8))[1])
        with (database / "experiment.xml").open() as xml:
            element = next(line for line in xml if "<TraceDB " in line)
        facts = {key: int(value) for key, value in re.findall(r'([\w-]+)="(\d+)"', element)}
        link.sendall(
            b"INFO" + struct.pack(">qqi", facts["db-min-time"], facts["db-max-time"], facts["db-header-sz"])
        )
        self.span = facts["db-max-time"] - facts["db-min-time"]

    def close(self) -> None:
        self._stream.close()

    def _take(self, size: int) -> bytes:
        # Delayed acknowledgements would stall the server's writes, which wait by Nagle's algorithm.
        self._link.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        return self._stream.read(size)

    def frame(self, begin: int, end: int, rows: int, columns: int) -> tuple[float, int]:
        """Return the seconds and bytes that it took."""
        began = time.perf_counter()
        self._link.sendall(b"DATA" + struct.pack(">iiqqii", 0, self._tracks, begin, end, rows, columns))
        size = len(self._take(4))
        for _ in range(min(rows, self._tracks)):
            size += 28 + len(self._take(struct.unpack(">24xi", self._take(28))[0]))
        return time.perf_counter() - began, size


@contextmanager
def serving(program: Path, database: Path) -> Iterator[Peer]:
    """Its first rank only forwards, so three make two workers."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen([*mpirun(3), str(program)], stdin=quiet, stdout=quiet, stderr=quiet) as process:
        try:
            while True:
                try:
                    link = socket.create_connection(("127.0.0.1", PORT))
                    break
                except ConnectionRefusedError:
                    if process.poll() is not None:
                        raise
                    time.sleep(0.002)
            with link:
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                # A reset leaves no TIME_WAIT, which would keep the next hpcserver from its port.
                link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                with closing(Peer(link, database)) as peer:
                    yield peer
        finally:
            process.terminate()
