"""The keywords of each command, for type checkers and editors. `rankscope COMMAND --help` explains them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Literal, Optional, TypedDict, Union

Path = Union[str, "os.PathLike[str]"]
Number = Optional[int]
Text = Optional[str]
Numbers = Union[int, str, Iterable[int], None]  # 3, "0-7,12" or range(8)
Order = Optional[Literal["number", "most-waiting", "least-waiting", "name", "host"]]


class Opening(TypedDict, total=False):
    n: Number
    launcher: Text
    remote_command: Text
    compression: Literal["on", "off"] | None
    threads: Number
    cache_dir: Path | None
    memory: Text
    time_unit: Text
    categories: Path | None
    baseline: Path | Iterable[Path] | None
    align_clocks: bool


class Selection(TypedDict, total=False):
    tracks: Numbers
    processes: Numbers
    track_name: Text
    limit: int | Literal["all"] | None


class Scope(Selection, total=False):
    from_: Text
    from_ns: Number
    to: Text
    to_ns: Number


class Drawing(Scope, total=False):
    width: Number
    height: Number
    zoom: Number
    title: Text


class Chart(Drawing, total=False):
    """With `output`, the answer is the picture's name and size."""

    output: Path | None


class Tracks(Selection, total=False):
    by: Literal["track", "process", "host"] | None
    sort: Order


class Stack(Selection, total=False):
    at: Text
    at_ns: Number


class Profile(Scope, total=False):
    by: Literal["function", "track", "process", "category"] | None
    tree: bool
    launched: bool
    split_by: Text
    function: Text
    under: Text


class Search(Scope, total=False):
    longest: bool
    after: Text
    after_ns: Number
    before: Text
    before_ns: Number


class Slots(Scope, total=False):
    function: Text
    depth: Number
    min_length: Text
    min_length_ns: Number
    attributes: bool


class Messages(Scope, total=False):
    both_ends: bool
    flows: bool
    kind: Literal["message", "flow", "wiring"] | None


class Collectives(Scope, total=False):
    members: bool
    summary: bool


class Markers(Scope, total=False):
    name: Text


class Counters(Markers, total=False):
    values: bool


class Sql(Scope, total=False):
    each_process: Text
    schema: bool


class Diagnose(Scope, total=False):
    under: Text
    by: Literal["process", "thread", "iteration"] | None


class CriticalPath(Scope, total=False):
    columns: Number


class Gpu(Chart, total=False):
    by: Literal["device", "iteration"] | None


class Matrix(Chart, total=False):
    bins: Number
    under: Text
    color: Literal["bytes", "messages", "waiting", "transfer", "rate"] | None


class Iterations(Chart, total=False):
    function: Text
    between: Text
    every: Number
    cells: bool
    no_cells: bool
    color: Literal["busy", "length", "exposed"] | None


class Histogram(Chart, total=False):
    bins: Number
    scale: Literal["linear", "log"] | None


class Compare(Scope, total=False):
    fail_above: Text
    scale: Literal["total", "per-process"] | None
    launched: bool
    function: Text
    under: Text
    base_from: Text
    base_from_ns: Number
    base_to: Text
    base_to_ns: Number
    base_processes: Numbers


class Fit(Chart, total=False):
    by: Literal["host"] | None
    os: Text
    ois: Text
    or_: Text
    detached_threshold: int | str | None
    points: bool


class Report(Scope, total=False):
    as_: Literal["html", "md"] | None
    title: Text


class Export(Scope, total=False):
    as_: Literal["otf2", "chrome", "store", "folded", "replay"] | None
    host_speed: float | str | None


class Frame(Scope, total=False):
    columns: Number
    rows: Number
    depth: Number
    stat: bool
    no_wait: bool
    sort: Order


class Render(Drawing, total=False):
    depth: int | Literal["innermost"] | None
    color: Literal["function", "category", "waiting"] | None
    arrows: Number
    critical_path: bool
    keep: Text
    mark: Numbers
    no_flame: bool
    sort: Order
