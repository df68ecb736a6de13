"""Where the built programs lie, and how tests start them and wait for them."""

import os
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("RANKSCOPE_BIN", ROOT / "build" / "bin")).resolve()
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
          "--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
TIMEOUT = 120


def wait_until(condition, seconds=TIMEOUT):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value
