"""An open trace and its queries."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from . import options as keywords
from .answers import Diagnosis, Picture, Record, Records, View, whole_answer
from .arguments import to_words
from .batch import Chunk, Error, run
from .columns import Columns
from .connection import Connection
from .listings import Listings

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _no_table(command: str, table: str, names: set[str]) -> Error:
    return Error(f"{command} answers with no table {table!r}; it has {sorted(names)}")


def _columns(connection: Connection, words: Sequence[str], table: str) -> Columns:
    chunks = [part for part in connection.ask_whole(words) if isinstance(part, Chunk)]
    wanted = [chunk.columns for chunk in chunks if chunk.table == table]
    if not wanted:
        raise _no_table(words[0], table, {chunk.table for chunk in chunks})
    return Columns.joined(wanted)


def _records(connection: Connection, words: Sequence[str], table: str) -> Records:
    return Records.of(_columns(connection, words, table))


def _chunks(connection: Connection, words: Sequence[str], table: str) -> Iterator[Columns]:
    names = set()
    empty, has_rows = None, False
    with contextlib.closing(connection.ask_in_chunks(words)) as chunks:
        for chunk in chunks:
            names.add(chunk.table)
            if chunk.table == table and chunk.columns.rows == 0:
                empty = chunk.columns
            elif chunk.table == table:
                has_rows = True
                yield chunk.columns
    if empty is None:
        raise _no_table(words[0], table, names)
    if not has_rows:
        yield empty


def _anchored(source: keywords.Path) -> str:
    """The same source, also for a process in another folder."""
    word = os.fspath(source)
    if os.path.exists(word):
        return os.path.abspath(word)
    return f"@{os.path.abspath(word[1:])}" if word.startswith("@") else word


class Trace(Listings[Records]):
    """One connection to a trace. Threads may share it, and take turns.

    `source` is any SOURCE of the command line. Keywords, here and in queries, are the options that
    `rankscope COMMAND --help` lists: `from_="1.5s"`, `from_ns=1500`, `processes=range(4)`, `tree=True`.

    For large answers, `trace.columns` has the same listings as Columns, and `trace.chunks` as an iterator of
    Columns that needs little memory.
    """

    def __init__(self, *source: keywords.Path, program: keywords.Path = "rankscope",
                 **options: Unpack[keywords.Opening]) -> None:
        self._program = os.fspath(program)
        self._server = to_words(source, {"remote_command": options.get("remote_command")})
        self._connection = Connection([self._program, "batch", "--binary", *to_words(source, options)])
        super().__init__(functools.partial(_records, self._connection))
        self.columns: Listings[Columns] = Listings(functools.partial(_columns, self._connection))
        self.chunks: Listings[Iterator[Columns]] = Listings(functools.partial(_chunks, self._connection))
        try:
            self.info()
        except Error:
            self.close()
            raise

    def close(self) -> None:
        """End the connection, and the server if it was started for this trace."""
        self._connection.close()

    def __enter__(self) -> Trace:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def query(self, command: str, *operands: str, output: keywords.Path | None = None,
              **options: object) -> Any:
        """Run any command that a batch takes. Listings come as Records, all else as a dict."""
        if output is not None:
            options["output"] = os.path.abspath(output)
        return whole_answer(self._connection.ask_whole([command, *to_words(operands, options)]))

    def _record(self, command: str, options: Any, *operands: str) -> Record:
        return cast(Record, self.query(command, *operands, **options))

    def draw(self, command: str, *operands: str, **options: Any) -> Picture:
        """Run a command that draws."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "picture.png")
            self.query(command, *operands, output=file, **options)
            return Picture(file.read_bytes(), self._program)

    def render(self, **options: Unpack[keywords.Render]) -> Picture:
        """The timeline, or one track's flame chart."""
        return self.draw("render", **options)

    def info(self) -> Record:
        """The format, size and span, and what was repaired or skipped."""
        facts = self._record("info", {})
        return {**facts, "warnings": Records(facts["warnings"], ["kind", "count", "message"])}

    def diagnose(self, **options: Unpack[keywords.Diagnose]) -> Diagnosis:
        """What caused each loss of time, and what it costs. Its notes also go to sys.stderr."""
        diagnosis = Diagnosis(self._record("diagnose", options))
        sys.stderr.writelines(f"rankscope: {note}\n" for note in diagnosis.notes)
        return diagnosis

    def critical_path(self, **options: Unpack[keywords.CriticalPath]) -> Record:
        """The `functions` and `processes` that decide how long the run takes."""
        return self._record("critical-path", options)

    def gpu(self, **options: Unpack[keywords.Gpu]) -> Record:
        """Where the time of the `devices` goes, and why they are `idle`."""
        return self._record("gpu", options)

    def matrix(self, **options: Unpack[keywords.Matrix]) -> Record:
        """The `cells` of who sends how much to whom, and the `sizes` of the messages."""
        return self._record("matrix", options)

    def iterations(self, *pattern: str, **options: Unpack[keywords.Iterations]) -> Record:
        """The `iterations`, and the `cells` of each process in each."""
        return self._record("iterations", options, *pattern)

    def histogram(self, pattern: str, **options: Unpack[keywords.Histogram]) -> Record:
        """The `bins` of the lengths of the matching calls."""
        return self._record("histogram", options, pattern)

    def clocks(self, **options: Unpack[keywords.Selection]) -> Record:
        """The offset and drift of the clocks of the `processes`."""
        return self._record("clocks", options)

    def compare(self, base: Trace | keywords.Path | None = None,
                **options: Unpack[keywords.Compare]) -> Record:
        """The `functions`, by how their time changed since `base`: an open trace or a source.

        Without one, the base is the trace's `baseline`, or the part of it that `base_from` and the like name.
        """
        if not isinstance(base, Trace):
            return self._record("compare", options, *([] if base is None else [_anchored(base)]))
        with tempfile.TemporaryDirectory() as folder:
            return self._record("compare", options, base.serve(Path(folder, "base.json")))

    def fit(self, **options: Unpack[keywords.Fit]) -> Record:
        """The `fits` of SimGrid's overheads to the sends and receives."""
        return self._record("fit", options)

    def frame(self, **options: Unpack[keywords.Frame]) -> Record:
        """The cells of a timeline picture."""
        return self._record("frame", options)

    def report(self, output: keywords.Path, **options: Unpack[keywords.Report]) -> Record:
        """Write one HTML or Markdown file with the findings, and return its name and size."""
        return self._record("report", {**options, "output": output})

    def export(self, output: keywords.Path, **options: Unpack[keywords.Export]) -> Record:
        """Cut a window out, and return its size with the `warnings` on what the format cannot hold."""
        return self._record("export", {**options, "output": output})

    def view(self, *, height: int = 700, port: int | None = None) -> View:
        """The viewer on this very connection, for a notebook to show."""
        view = View(lambda ticket: self._record("share", {"port": port, "ticket": ticket}), height)
        self.query("share", port=port)  # Now, so that a failure is raised here.
        return view

    def serve(self, connection_file: keywords.Path, *, port: int | None = None) -> str:
        """Let other commands use this connection while it lasts. Return the SOURCE that they need."""
        file = os.path.abspath(connection_file)
        self.query("share", connection_file=file, port=port)
        return f"@{file}"

    def stop(self) -> None:
        """End the running server that this trace was opened on, and close the trace."""
        run([self._program, "stop", *self._server], folder=self._connection.folder)
        self.close()
