"""Runs the commands that the README and the manual show. docs/contributing.md tells how to exempt a block."""

import functools
import gzip
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from doc_pages import PAGES, blocks, invocations
from programs import BIN, ROOT, TIMEOUT

LEAVES_THE_SANDBOX = re.compile(
    r"\b(ssh|srun|sbatch|sudo|apt|apt-get|git|pip|cmake) |scripts/|--listen|--hostfile"
    r"|[ \"'][\w@.-]+:[/~@\d]")
OTF2_NAMES = ["TRACE", "run", "scorep-run", "scorep-20240101_1200_123456", "app_trace", "release", "nightly"]

# `view` and the server would run until Ctrl-C. They are stopped, unless the page has a file to do it by.
PRELUDE = r"""
set -euo pipefail
until_serving() {
  if [[ $* == *--connection-file* ]]; then command "$@"; return; fi
  command "$@" --connection-file serving.json &
  until [[ -e serving.json ]] || ! kill -0 $! 2>/dev/null; do sleep 0.05; done
  [[ ! -e serving.json ]] || command rankscope stop @serving.json
  wait $!
}
rankscope() { if [[ $1 == view ]]; then until_serving rankscope "$@"; else command rankscope "$@"; fi; }
rankscope-server() { until_serving rankscope-server "$@"; }
mpirun() { if [[ $* == *rankscope-server* ]]; then until_serving mpirun "$@"; else command mpirun "$@"; fi; }
"""
ENVIRONMENT = {
    "PATH": f"{BIN}:{Path(sys.executable).parent}:{os.environ['PATH']}",
    "PYTHONPATH": str(ROOT / "client" / "python"), "PYTHONDONTWRITEBYTECODE": "1",
    "BROWSER": "true", "RANKSCOPE_SSH": "false",
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader",
}


@pytest.fixture(scope="module")
def samples(synth, tmp_path_factory):
    """A folder with a trace under each name that the pages use."""
    folder = tmp_path_factory.mktemp("samples")
    (folder / "docs").symlink_to(ROOT / "docs")
    (folder / "build").symlink_to(BIN.parent)
    otf2 = synth("--steps", 5, "--fault", "straggler:5")
    for name in OTF2_NAMES:
        (folder / name).symlink_to(otf2)
    (folder / "logs").mkdir()
    (folder / "pytorch-logs").symlink_to("logs")
    for rank, file in enumerate(sorted(synth("--format", "chrome", "--ranks", 2).rglob("rank*.json"))):
        (folder / "logs" / f"rank{rank}.json.gz").write_bytes(gzip.compress(file.read_bytes()))
    return folder


def name_of(page):
    return str(page.relative_to(ROOT))


@functools.cache
def options_of(*command):
    shown = subprocess.run([BIN / command[0], *command[1:], "--help"], capture_output=True, text=True)
    assert shown.returncode == 0, shown.stderr
    return {"--help", "--version", *re.findall(r"(?<![\w-])--?[a-z][a-z0-9-]*", shown.stdout)}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_and_options_exist(page):
    shell = [block.code for block in blocks(page) if block.language == "sh"]
    subprocess.run(["bash", "-n"], input="".join(shell), text=True, check=True)
    inline = re.findall(r"`(rankscope(?:-server|-synth)? [a-z-][^`\n\\]*)`", page.read_text())
    for words in invocations("\n".join(shell + inline)):
        command = words[:2] if words[0] == "rankscope" else words[:1]
        used = {word.split("=")[0] for word in words if re.match(r"--?[a-z]", word)}
        assert used <= options_of(*command), shlex.join(words)


@pytest.mark.parametrize("page", [page for page in PAGES if any(block.runs for block in blocks(page))],
                         ids=name_of)
def test_commands_run(page, samples, tmp_path):
    script = PRELUDE
    for block in (block for block in blocks(page) if block.runs):
        code = re.sub(r"--fault \S+", "", block.code)
        assert not LEAVES_THE_SANDBOX.search(code), f"put <!-- not run: REASON --> before:\n{block.code}"
        script += block.code if block.language == "sh" else f"python3 -c {shlex.quote(block.code)}\n"
    folder = shutil.copytree(samples, tmp_path / "page", symlinks=True)
    done = subprocess.run(["bash", "-c", script], cwd=folder, env={**os.environ, **ENVIRONMENT}, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=3 * TIMEOUT)
    assert done.returncode == 0, done.stderr
