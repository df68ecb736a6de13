"""scripts/run, in a tree whose programs are built already."""

import os
import shutil
import signal

import pytest
from cli_support import processes_naming, running
from programs import BIN, ROOT, TIMEOUT, wait_until


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_demo_is_served_until_the_script_ends(tmp_path, ending):
    for folder in ("scripts", "build"):
        (tmp_path / folder).mkdir()
    for step in ("install-packages", "build"):
        (tmp_path / "scripts" / step).symlink_to(shutil.which("true"))
    (tmp_path / "build" / "bin").symlink_to(BIN)
    script = shutil.copy(ROOT / "scripts" / "run", tmp_path / "scripts")
    headless = {name: os.environ[name] for name in ("PATH", "RANKSCOPE_CACHE_DIR")}
    with running([script], env={**headless, "HOME": str(tmp_path), "TMPDIR": str(tmp_path)}) as run:
        shown = ""
        while "Viewer:" not in shown:
            line = run.stdout.readline()
            assert line, run.stderr.read()
            shown += line
        assert "synthetic demo" in shown and "Rank 5 spends" in shown
        run.send_signal(ending)
        run.wait(TIMEOUT)
        try:
            wait_until(lambda: not processes_naming(str(tmp_path)), 30)
        finally:
            for pid in processes_naming(str(tmp_path)):
                os.kill(pid, signal.SIGTERM)
