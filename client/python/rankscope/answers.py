"""What queries return."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from html import escape
from itertools import chain
from typing import TYPE_CHECKING, Any

from .batch import Chunk, End, run
from .columns import Columns, exact_series

if TYPE_CHECKING:
    import pandas

Record = dict[str, Any]


class Records(list[Record]):
    """The rows of an answer: a list of dicts, with the keys that `--format json` prints."""

    def __init__(self, rows: Iterable[Record] = (), columns: Iterable[str] = ()) -> None:
        super().__init__(rows)
        self._names = list(columns)
        self._without_rows: Columns | None = None  # An empty answer, which knows the types of its columns.

    @staticmethod
    def of(table: Columns) -> Records:
        names = list(table)
        records = Records([dict(zip(names, row)) for row in zip(*table.values())], names)
        records._without_rows = table if table.rows == 0 else None
        return records

    @property
    def columns(self) -> list[str]:
        """The keys of the rows, also if there is no row."""
        return list(dict.fromkeys(chain.from_iterable(self))) if self else list(self._names)

    def to_pandas(self) -> pandas.DataFrame:
        """Return a DataFrame. Integers stay exact: a column of them with gaps is Int64, not float."""
        import pandas

        if not self and self._without_rows is not None:
            return self._without_rows.to_pandas()
        return pandas.DataFrame({key: exact_series([row.get(key) for row in self]) for key in self.columns})

    def _repr_html_(self) -> Any:
        return self.to_pandas()._repr_html_() if importlib.util.find_spec("pandas") else None


class Diagnosis(Records):
    """The findings, costliest first, with the rest of the answer beside them."""

    def __init__(self, answer: Record) -> None:
        findings: Records = answer["findings"]
        super().__init__(findings, findings.columns)
        self._without_rows = findings._without_rows
        self.account: Records = answer["account"]
        self.notes: list[str] = [note["text"] for note in answer["notes"]]
        self.breakdown = next((rows for key, rows in answer.items() if key.startswith("by_")), Records())
        self.figures: Record = {key: value for key, value in answer.items() if not isinstance(value, list)}


@dataclass(frozen=True)
class Picture:
    """A PNG image, which a notebook shows."""

    png: bytes = field(repr=False)
    _program: str = field(default="rankscope", repr=False, compare=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it, in the place of nothing but an earlier picture of rankscope's."""
        run([self._program, "save-picture", f"--output={os.fspath(path)}"], self.png)

    def _repr_png_(self) -> bytes:
        return self.png


class View:
    """The viewer, which a notebook shows. It lasts as long as its trace is open."""

    def __init__(self, share: Callable[[bool], Record], height: int) -> None:
        self._share = share
        self._height = height

    @property
    def url(self) -> str:
        """The address for a browser. It holds the token."""
        return str(self._share(False)["url"])

    def __repr__(self) -> str:
        return f"<viewer at {self.url.partition('#')[0]}; .url has the token>"

    def _repr_html_(self) -> str:
        # Notebooks are saved and passed on, so the frame gets an address that works once, and not the token.
        return (f'<iframe src="{escape(self._share(True)["ticket"])}" title="rankscope" '
                'allow="clipboard-write *" '
                f'style="width:100%;height:{int(self._height)}px;border:0"></iframe>')


def whole_answer(parts: Iterable[Chunk | End]) -> Any:
    """What `--format json` prints, with its listings as Records."""
    tables: dict[tuple[str, bool], list[Columns]] = {}
    for part in parts:
        if isinstance(part, Chunk):
            tables.setdefault((part.table, part.is_single), []).append(part.columns)
        elif part.document is not None:
            return with_records(part.document)
    answer: Record = {}
    for (name, is_single), chunks in tables.items():
        records = Records.of(Columns.joined(chunks))
        if name:
            answer[name] = next(iter(records), None) if is_single else records
        elif is_single:
            answer.update(*records)
        else:
            return records
    return answer if tables else Records()


def with_records(answer: Any) -> Any:
    """Turn a listing, or the listings directly within an object, into Records."""

    def converted(value: Any) -> Any:
        is_listing = isinstance(value, list) and all(isinstance(row, dict) for row in value)
        return Records(value) if is_listing else value

    if isinstance(answer, dict):
        return {key: converted(value) for key, value in answer.items()}
    return converted(answer)
