"""The `rankscope batch` process, which holds the connection."""

from __future__ import annotations

import contextlib
import json
import re
import shlex
import subprocess
import sys
import threading
from collections.abc import Sequence
from typing import IO, Any

_FAILURE = re.compile(r"rankscope: (?!warning: )(.*)")


class Error(Exception):
    """A trace did not open, or a query failed. The text says why."""


def _cannot_run(program: str, error: OSError) -> Error:
    return Error(f"cannot run {program} ({error.strerror}); put it on the PATH, or name it with program=")


def run(command: Sequence[str], given: bytes) -> None:
    """Run a command that needs no trace, with `given` as its input."""
    try:
        done = subprocess.run(command, input=given, stderr=subprocess.PIPE)
    except OSError as error:
        raise _cannot_run(command[0], error) from None
    if done.returncode != 0:
        failure = _FAILURE.search(done.stderr.decode(errors="replace"))
        raise Error(failure[1] if failure else f"rankscope ended with status {done.returncode}")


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
        self._failure = "rankscope ended without an answer"
        self._relay = threading.Thread(target=self._relay_remarks, args=[self._process.stderr], daemon=True)
        self._relay.start()

    def is_running(self) -> bool:
        return self._process.poll() is None

    def ask(self, words: Sequence[str]) -> Any:
        question = shlex.join(words)
        if "\n" in question:
            raise Error(r"a query cannot hold a line break; in a /regex/, write it as \n")
        line = self._exchange(f"{question}\n".encode())
        if not line.endswith(b"\n"):
            self.end()
            raise Error(self._failure)
        answer = json.loads(line)
        if isinstance(answer, dict) and answer.keys() == {"error"}:
            raise Error(answer["error"])
        return answer

    def end(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._questions.close()
        self._answers.close()
        self._process.wait()
        self._relay.join(timeout=1)  # A shared ssh connection may keep the stream open.

    def _exchange(self, question: bytes) -> bytes:
        try:
            self._questions.write(question)
            self._questions.flush()
            return self._answers.readline()
        except BrokenPipeError:
            return b""
        except BaseException:
            # An interrupt: cancel the work, or its answer would be taken for that of the next query.
            self._process.terminate()
            self.end()
            raise

    def _relay_remarks(self, remarks: IO[bytes]) -> None:
        """Pass warnings, and what ssh and launchers say, to sys.stderr, where a notebook shows them."""
        with remarks:
            for line in remarks:
                text = line.decode(errors="replace")
                if failure := _FAILURE.match(text):
                    self._failure = failure[1]
                else:
                    sys.stderr.write(text)
