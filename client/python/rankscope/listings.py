"""The queries whose answer is one table, in whatever form it is wanted."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from . import options as keywords
from .arguments import to_words

if TYPE_CHECKING:
    from typing_extensions import Unpack

Form = TypeVar("Form")


class Listings(Generic[Form]):
    def __init__(self, fetch: Callable[[Sequence[str], str], Form]) -> None:
        """`fetch` takes the words of a command, and the name of one of its tables."""
        self._fetch = fetch

    def _list(self, command: str, options: Mapping[str, object], *operands: str) -> Form:
        return self._fetch([command, *to_words(operands, options)], "")

    def table(self, command: str, table: str, /, *operands: str, **options: Any) -> Form:
        """One table of a command that answers with several, as in `table("matrix", "cells")`."""
        return self._fetch([command, *to_words(operands, options)], table)

    def tracks(self, **options: Unpack[keywords.Tracks]) -> Form:
        """The threads, GPU streams and ranks."""
        return self._list("tracks", options)

    def stack(self, **options: Unpack[keywords.Stack]) -> Form:
        """Each track's call stack at the instant `at`."""
        return self._list("stack", options)

    def profile(self, **options: Unpack[keywords.Profile]) -> Form:
        """Calls, inclusive and exclusive time of each function."""
        return self._list("profile", options)

    def search(self, pattern: str, **options: Unpack[keywords.Search]) -> Form:
        """The functions that match, their longest calls, or the next one."""
        return self._list("search", options, pattern)

    def slots(self, **options: Unpack[keywords.Slots]) -> Form:
        """Each call, with its depth, begin and end."""
        return self._list("slots", options)

    def messages(self, **options: Unpack[keywords.Messages]) -> Form:
        """Each message, with its two ends, times and size."""
        return self._list("messages", options)

    def collectives(self, **options: Unpack[keywords.Collectives]) -> Form:
        """Each collective operation, each member's part in it, or a summary."""
        return self._list("collectives", options)

    def counters(self, **options: Unpack[keywords.Counters]) -> Form:
        """A summary of each counter, or its values."""
        return self._list("counters", options)

    def markers(self, **options: Unpack[keywords.Markers]) -> Form:
        """The instants that the trace marks."""
        return self._list("markers", options)

    def sql(self, statement: str | None = None, **options: Unpack[keywords.Sql]) -> Form:
        """The rows of an SQLite statement, or with `schema=True` the columns that it can read."""
        return self._list("sql", options, *([] if statement is None else [statement]))
