"""The commands that need no open trace."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Literal, cast

from . import options as keywords
from .answers import Record, Records, with_records
from .arguments import to_words
from .batch import run

if TYPE_CHECKING:
    from typing_extensions import Unpack


def import_(*trace: keywords.Path, output: keywords.Path, program: keywords.Path = "rankscope",
            **options: Unpack[keywords.Opening]) -> Record:
    """Turn a trace into the store `output`, on the trace's machine. Return what `Trace.info` does."""
    words = to_words(trace, {**options, "output": os.fspath(output), "format": "json"})
    return cast(Record, with_records(json.loads(run([os.fspath(program), "import", *words]))))


def cache(action: Literal["list", "clear"], *trace: keywords.Path, cache_dir: keywords.Path | None = None,
          program: keywords.Path = "rankscope") -> Records:
    """List or clear the imported traces that are kept on disk: those of `trace`, or all."""
    words = to_words([action, *trace], {"cache_dir": cache_dir, "format": "json"})
    caches = json.loads(run([os.fspath(program), "cache", *words]))
    return Records(caches, ["path", "source", "format", "bytes", "stale"])
