"""An open trace and its queries."""

from __future__ import annotations

import os
import sys
import tempfile
import threading
import weakref
from pathlib import Path
from typing import Any, cast

from .answers import Diagnosis, Picture, Record, Records, with_records
from .arguments import to_words
from .batch import Batch, Error


class Trace:
    """One connection to a trace. Threads may share it, and take turns.

    `source` is any SOURCE of the command line. Keywords, here and in queries, are the options that
    `rankscope COMMAND --help` lists: `from_="1.5s"`, `from_ns=1500`, `processes=range(4)`, `tree=True`.
    """

    def __init__(self, *source: str | os.PathLike[str], program: str | os.PathLike[str] = "rankscope",
                 **options: object) -> None:
        self._command = [os.fspath(program), "batch", *to_words(source, options)]
        self._folder = os.getcwd()
        self._turn = threading.Lock()
        self._closed = False
        self._connect()
        try:
            self.info()
        except Error:
            self.close()
            raise

    def _connect(self) -> None:
        self._batch = Batch(self._command, self._folder)
        self._disconnect = weakref.finalize(self, self._batch.end)

    def close(self) -> None:
        """End the connection, and the server if it was started for this trace."""
        with self._turn:
            self._closed = True
            self._disconnect()

    def __enter__(self) -> Trace:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def query(self, command: str, *operands: str, output: str | os.PathLike[str] | None = None,
              **options: object) -> Any:
        """Run any command that a batch takes. Listings come as Records, all else as a dict."""
        if output is not None:
            options["output"] = os.path.abspath(output)
        with self._turn:
            if self._closed:
                raise Error("the trace is closed; open it again")
            if not self._batch.is_running():  # Ctrl-C ends it.
                self._disconnect()
                self._connect()
            return with_records(self._batch.ask([command, *to_words(operands, options)]))

    def draw(self, command: str, **options: Any) -> Picture:
        """Run a command that draws."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "picture.png")
            self.query(command, output=file, **options)
            return Picture(file.read_bytes(), self._command[0])

    def render(self, **options: Any) -> Picture:
        """The timeline, or one track's flame chart."""
        return self.draw("render", **options)

    def info(self) -> Record:
        """The format, size and span, and what was repaired or skipped."""
        return cast(Record, self.query("info"))

    def diagnose(self, **options: Any) -> Diagnosis:
        """What caused each loss of time, and what it costs. Its notes also go to sys.stderr."""
        diagnosis = Diagnosis(self.query("diagnose", **options))
        sys.stderr.writelines(f"rankscope: {note}\n" for note in diagnosis.notes)
        return diagnosis

    def critical_path(self, **options: Any) -> Record:
        """The `functions` and `processes` that decide how long the run takes."""
        return cast(Record, self.query("critical-path", **options))

    def gpu(self, **options: Any) -> Record:
        """Where the time of the `devices` goes, and why they are `idle`."""
        return cast(Record, self.query("gpu", **options))

    def matrix(self, **options: Any) -> Record:
        """The `cells` of who sends how much to whom, and the `sizes` of the messages."""
        return cast(Record, self.query("matrix", **options))

    def iterations(self, *pattern: str, **options: Any) -> Record:
        """The `iterations`, and the `cells` of each process in each."""
        return cast(Record, self.query("iterations", *pattern, **options))

    def histogram(self, pattern: str, **options: Any) -> Record:
        """The `bins` of the lengths of the matching calls."""
        return cast(Record, self.query("histogram", pattern, **options))

    def clocks(self, **options: Any) -> Record:
        """The offset and drift of the clocks of the `processes`."""
        return cast(Record, self.query("clocks", **options))

    def frame(self, **options: Any) -> Record:
        """The cells of a timeline picture."""
        return cast(Record, self.query("frame", **options))

    def search(self, pattern: str, **options: Any) -> Records:
        """The functions that match, their longest calls, or the next one."""
        return cast(Records, self.query("search", pattern, **options))

    def tracks(self, **options: Any) -> Records:
        """The threads, GPU streams and ranks."""
        return cast(Records, self.query("tracks", **options))

    def stack(self, **options: Any) -> Records:
        """Each track's call stack at the instant `at`."""
        return cast(Records, self.query("stack", **options))

    def profile(self, **options: Any) -> Records:
        """Calls, inclusive and exclusive time of each function."""
        return cast(Records, self.query("profile", **options))

    def slots(self, **options: Any) -> Records:
        """Each call, with its depth, begin and end."""
        return cast(Records, self.query("slots", **options))

    def messages(self, **options: Any) -> Records:
        """Each message, with its two ends, times and size."""
        return cast(Records, self.query("messages", **options))

    def collectives(self, **options: Any) -> Records:
        """Each collective operation, or each member's part in it."""
        return cast(Records, self.query("collectives", **options))

    def counters(self, **options: Any) -> Records:
        """A summary of each counter, or its values."""
        return cast(Records, self.query("counters", **options))

    def markers(self, **options: Any) -> Records:
        """The instants that the trace marks."""
        return cast(Records, self.query("markers", **options))
