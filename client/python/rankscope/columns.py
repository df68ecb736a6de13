"""Tables as columns, which cost no Python object for each row."""

from __future__ import annotations

import importlib.util
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Piece:
    """One column of one chunk, as `rankscope batch --binary` sends it."""

    type: str
    data: bytes = b""  # Eight bytes a row, unless the type is json.
    nulls: Sequence[int] = ()
    texts: Sequence[str] = ()
    values: Sequence[Any] = ()

    def to_list(self) -> list[Any]:
        if self.type == "json":
            return list(self.values)
        values: list[Any] = array("d" if self.type == "real" else "q", self.data).tolist()
        if self.type == "text":
            for row in self.nulls:
                values[row] = -1
            return list(map([*self.texts, None].__getitem__, values))
        if self.type == "boolean":
            values = list(map(bool, values))
        for row in self.nulls:
            values[row] = None
        return values

    def to_numpy(self) -> tuple[Any, Any]:
        """The values and whether each is null. Requires a type other than json."""
        import numpy

        values: Any = numpy.frombuffer(self.data, "float64" if self.type == "real" else "int64")
        is_null = numpy.zeros(len(values), bool)
        is_null[numpy.array(self.nulls, "int64")] = True
        if self.type == "text":
            values = numpy.array([*self.texts, None], object)[numpy.where(is_null, -1, values)]
        return values, is_null


def exact_series(values: list[Any]) -> Any:
    """What pandas makes a column of, without turning integers with gaps into floats."""
    import pandas

    if not values:
        return pandas.Series([], dtype=object)
    return pandas.array(values) if set(map(type, values)) == {int, type(None)} else values


def _joined_series(pieces: Sequence[Piece]) -> Any:
    import numpy
    import pandas

    kind = pieces[0].type
    if kind == "json" or any(piece.type != kind for piece in pieces):  # SQL types each value by itself.
        return exact_series([value for piece in pieces for value in piece.to_list()])
    values, is_null = map(numpy.concatenate, zip(*(piece.to_numpy() for piece in pieces)))
    if kind == "real":
        return numpy.where(is_null, numpy.nan, values)
    if kind == "boolean":
        values = values.astype(bool)
    if kind == "text" or not is_null.any():
        return values
    return (pandas.arrays.BooleanArray if kind == "boolean" else pandas.arrays.IntegerArray)(values, is_null)


class Columns(Mapping[str, list[Any]]):
    """A table as a mapping from the keys of `--format json` to lists, which are made when asked for."""

    def __init__(self, rows: int, pieces: Mapping[str, Sequence[Piece]]) -> None:
        self.rows = rows
        self._pieces = pieces

    @staticmethod
    def joined(chunks: Sequence[Columns]) -> Columns:
        """One table of the chunks, which must have the same columns. There must be one."""
        full = [chunk for chunk in chunks if chunk.rows > 0] or [chunks[0]]
        pieces = {name: [piece for chunk in full for piece in chunk._pieces[name]] for name in full[0]}
        return Columns(sum(chunk.rows for chunk in full), pieces)

    def __getitem__(self, name: str) -> list[Any]:
        values = []
        for piece in self._pieces[name]:
            values += piece.to_list()
        return values

    def __contains__(self, name: object) -> bool:
        return name in self._pieces

    def __iter__(self) -> Iterator[str]:
        return iter(self._pieces)

    def __len__(self) -> int:
        return len(self._pieces)

    def __repr__(self) -> str:
        return f"<{self.rows} rows of {', '.join(self)}>"

    def to_pandas(self) -> pandas.DataFrame:
        """Return a DataFrame. Integers stay exact: a column of them with gaps is Int64, not float."""
        import pandas

        return pandas.DataFrame({name: _joined_series(pieces) for name, pieces in self._pieces.items()})

    def _repr_html_(self) -> Any:
        return self.to_pandas()._repr_html_() if importlib.util.find_spec("pandas") else None
