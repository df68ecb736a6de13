"""What queries return."""

from __future__ import annotations

import importlib.util
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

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


@dataclass(frozen=True)
class Picture:
    """A PNG image, which a notebook shows."""

    png: bytes = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_bytes(self.png)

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
