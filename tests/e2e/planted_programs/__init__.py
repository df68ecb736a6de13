"""Programs with a known fault, and healthy ones. Each takes a `Plot`, and notes there what it plants."""

from . import chains, imbalance, overheads, threads, transfers  # noqa: F401  They fill the tables.
from .plot import FAULTY, HEALTHY, Plot

__all__ = ["FAULTY", "HEALTHY", "Plot"]
