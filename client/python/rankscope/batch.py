"""The `rankscope batch --binary` process, which holds the connection, and commands that need none."""

from __future__ import annotations

import contextlib
import json
import re
import subprocess
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any

from .columns import Columns, Piece

_FAILURE = re.compile(r"rankscope: (?!warning: )(.*)")


class Error(Exception):
    """A trace did not open, or a query failed. The text says why."""


@dataclass(frozen=True)
class Chunk:
    """Some rows of one of an answer's tables."""

    table: str
    is_single: bool
    columns: Columns


@dataclass(frozen=True)
class End:
    """The last part of every answer: a failure, or what was no table."""

    failure: str | None = None
    document: Any = None


def _cannot_run(program: str, error: OSError) -> Error:
    return Error(f"cannot run {program} ({error.strerror}); put it on the PATH, or name it with program=")


def _relay_remark(line: bytes) -> str | None:
    """Return the sentence with which rankscope failed, if this is it.

    Warnings, and what ssh and launchers say, go to sys.stderr, where a notebook shows them.
    """
    text = line.decode(errors="replace")
    if failure := _FAILURE.match(text):
        return failure[1]
    sys.stderr.write(text)
    return None


def run(command: Sequence[str], given: bytes = b"", folder: str | None = None) -> bytes:
    """Run a command by itself, with `given` as its input, and return its output."""
    try:
        done = subprocess.run(command, input=given, capture_output=True, cwd=folder)
    except OSError as error:
        raise _cannot_run(command[0], error) from None
    failures = list(filter(None, map(_relay_remark, done.stderr.splitlines(keepends=True))))
    if done.returncode != 0:
        raise Error(failures[-1] if failures else f"rankscope ended with status {done.returncode}")
    return done.stdout


class Batch:
    """One process. It ends by itself when Python does, since its input then closes."""

    def __init__(self, command: Sequence[str], folder: str) -> None:
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe)
        except OSError as error:
            raise _cannot_run(command[0], error) from None
        assert self._process.stdin and self._process.stdout
        self._questions, self._answers = self._process.stdin, self._process.stdout
        self._failure: str | None = None
        self._relay = threading.Thread(target=self._read_remarks, args=[self._process.stderr], daemon=True)
        self._relay.start()

    def is_running(self) -> bool:
        return self._process.poll() is None

    def ask(self, words: Sequence[str]) -> None:
        """Requires that the answer before has been read to its End."""
        self._write(json.dumps(list(words)).encode() + b"\n")

    def cancel(self) -> None:
        """Have the answer end after one of its next chunks."""
        self._write(b"\n")

    def receive(self) -> Chunk | End:
        try:
            line = b"" if self._answers.closed else self._answers.readline()
            if line.endswith(b"\n"):
                return self._read_chunk(json.loads(line[1:])) if line.startswith(b"+") else _end_of(line)
        except EOFError:
            pass
        except BaseException:
            self.abort()  # An interrupt: the rest of this answer would be taken for that of the next query.
            raise
        self.end()
        return End(self._failure or "rankscope ended without an answer")

    def end(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._questions.close()
        self._answers.close()
        self._process.wait()
        self._relay.join(timeout=1)  # A shared ssh connection may keep the stream open.

    def _read_chunk(self, head: dict[str, Any]) -> Chunk:
        pieces = {}
        for column in head["columns"]:
            size = 0 if column["type"] == "json" else 8 * head["rows"]
            data = self._answers.read(size)
            if len(data) < size:
                raise EOFError
            lists = {key: column.get(key, ()) for key in ("nulls", "texts", "values")}
            pieces[column["name"]] = [Piece(column["type"], data, **lists)]
        return Chunk(head["table"], head["single"], Columns(head["rows"], pieces))

    def _write(self, line: bytes) -> None:
        with contextlib.suppress(BrokenPipeError):
            if not self._questions.closed:
                self._questions.write(line)
                self._questions.flush()

    def abort(self) -> None:
        """End it without waiting for its work."""
        self._process.terminate()
        self.end()

    def _read_remarks(self, remarks: IO[bytes]) -> None:
        with remarks:
            for line in remarks:
                self._failure = _relay_remark(line) or self._failure


def _end_of(line: bytes) -> End:
    document = json.loads(line)
    is_failure = isinstance(document, dict) and document.keys() == {"error"}
    return End(failure=document["error"]) if is_failure else End(document=document)
