"""What queries return."""

from __future__ import annotations

import importlib.util
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .batch import run

if TYPE_CHECKING:
    import pandas

Record = dict[str, Any]


class Records(list[Record]):
    """The rows of an answer: a list of dicts, with the keys that `--format json` prints."""

    def to_pandas(self) -> pandas.DataFrame:
        """Return a DataFrame. Integers stay exact: a column of them with gaps is Int64, not float."""
        import pandas

        columns = {}
        for key in dict.fromkeys(key for record in self for key in record):
            values = [record.get(key) for record in self]
            has_gaps = {type(value) for value in values} == {int, type(None)}
            columns[key] = pandas.array(values) if has_gaps else values
        return pandas.DataFrame(columns)

    def _repr_html_(self) -> Any:
        return self.to_pandas()._repr_html_() if importlib.util.find_spec("pandas") else None


class Diagnosis(Records):
    """The findings, costliest first, with the rest of the answer beside them."""

    def __init__(self, answer: Record) -> None:
        super().__init__(answer["findings"])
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


def with_records(answer: Any) -> Any:
    """Turn a listing, or the listings directly within an object, into Records."""

    def converted(value: Any) -> Any:
        is_listing = isinstance(value, list) and all(isinstance(row, dict) for row in value)
        return Records(value) if is_listing else value

    if isinstance(answer, dict):
        return {key: converted(value) for key, value in answer.items()}
    return converted(answer)
