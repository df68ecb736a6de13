"""A batch that threads share, and that starts anew after an interrupt."""

from __future__ import annotations

import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Generator, Sequence
from typing import IO

from .batch import Batch, Chunk, End, Error


class _Answer:
    """One that has not been read to its end."""

    def __init__(self) -> None:
        self.is_abandoned = False
        self.rest: IO[bytes] | None = None  # Where it went when another query had to pass it.


class Connection:
    def __init__(self, command: Sequence[str]) -> None:
        self.folder = os.getcwd()
        self._command = command
        self._turn = threading.Lock()
        self._is_closed = False
        self._start()

    def _start(self) -> None:
        self._batch = Batch(self._command, self.folder)
        self._end_batch = weakref.finalize(self, self._batch.end)
        self._unread: _Answer | None = None

    def close(self) -> None:
        with self._turn:
            self._is_closed = True
            if self._unread is not None:
                self._batch.abort()
            self._end_batch()

    def ask_whole(self, words: Sequence[str]) -> list[Chunk | End]:
        """All parts of an answer. A failure is raised."""
        with self._turn:
            answer = self._ask(words)
            try:
                parts = [self._receive(answer)]
                while isinstance(parts[-1], Chunk):
                    parts.append(self._receive(answer))
                return parts
            finally:
                answer.is_abandoned = True

    def ask_in_chunks(self, words: Sequence[str]) -> Generator[Chunk, None, None]:
        """The chunks as they come. Other queries may be made meanwhile, and what is not read is cancelled."""
        with self._turn:
            answer = self._ask(words)
        try:
            while True:
                with self._turn:
                    part = self._receive(answer)
                if isinstance(part, End):
                    return
                yield part
        finally:
            answer.is_abandoned = True  # No lock: the garbage collector may come here at any time.
            if answer.rest:
                answer.rest.close()

    def _ask(self, words: Sequence[str]) -> _Answer:
        self._require_open()
        if self._unread is not None:
            try:
                self._clear_the_way(self._unread)
            except BaseException:
                self._batch.abort()
                raise
        if not self._batch.is_running():  # Ctrl-C ends it.
            self._end_batch()
            self._start()
        self._unread = answer = _Answer()
        try:
            self._batch.ask(words)
        except BaseException:
            self._batch.abort()
            raise
        return answer

    def _clear_the_way(self, answer: _Answer) -> None:
        self._unread = None
        rest = None if answer.is_abandoned else tempfile.TemporaryFile()
        if rest is None:
            self._batch.cancel()
        part: Chunk | End | None = None
        while not isinstance(part, End):
            part = self._batch.receive()
            if rest:
                pickle.dump(part, rest)
        if rest:
            rest.seek(0)
            answer.rest = rest

    def _receive(self, answer: _Answer) -> Chunk | End:
        part: Chunk | End
        if answer.rest:
            part = pickle.load(answer.rest)
        elif answer is self._unread:
            self._require_open()
            part = self._batch.receive()
            if isinstance(part, End):
                self._unread = None
        else:
            raise Error("the rest of the answer was lost when another query was interrupted; ask again")
        if isinstance(part, End) and part.failure is not None:
            raise Error(part.failure)
        return part

    def _require_open(self) -> None:
        if self._is_closed:
            raise Error("the trace is closed; open it again")
