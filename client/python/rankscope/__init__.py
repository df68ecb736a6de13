"""Query traces of parallel programs, through the `rankscope` program.

    with rankscope.Trace("run/traces.otf2") as trace:
        table = trace.profile(by="process", from_="10s").to_pandas()
"""

from .answers import Diagnosis, Picture, Record, Records, View
from .batch import Error
from .columns import Columns
from .stores import cache, import_
from .trace import Trace

__all__ = [
    "Columns", "Diagnosis", "Error", "Picture", "Record", "Records", "Trace", "View", "cache", "import_",
]
