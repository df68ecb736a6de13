"""Man pages, completion, notices, and what the server makes of Slurm's variables."""

import os
import re
import subprocess

import pytest
from programs import BIN, ROOT, TIMEOUT

PACKAGING = ROOT / "packaging"
WIDE_PAGE = {"MANWIDTH": "300", "LC_ALL": "C.UTF-8"}


def test_man_pages_hold_every_word_of_the_help(tmp_path):
    programs = [BIN / name for name in ("rankscope", "rankscope-server", "rankscope-synth")]
    subprocess.run([PACKAGING / "make-man-pages", tmp_path / "man1", *programs], check=True, timeout=TIMEOUT)
    for command in [*([program] for program in programs), [programs[0], "profile"], [programs[0], "batch"]]:
        name = "-".join([command[0].name, *command[1:]])
        shown = subprocess.run(["man", "--warnings", "-l", tmp_path / "man1" / f"{name}.1"], text=True,
                               capture_output=True, env={**os.environ, **WIDE_PAGE})
        assert shown.stderr == ""
        entries = re.findall(r"^  .*", subprocess.check_output([*command, "--help"], text=True), re.M)
        assert entries and set(" ".join(entries).split()) <= set(shown.stdout.split())


@pytest.mark.parametrize("line, expected", [
    ("rankscope prof", "profile"),
    ("rankscope render trace --col", "--color"),
    ("rankscope render trace --out", "--output"),
    ("rankscope info trace --format ", "table json csv"),
    ("rankscope info trace --format = j", "json"),
    ("rankscope info ", ""),
    ("rankscope-server --idle", "--idle-timeout"),
])
def test_completion(line, expected):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _rankscope_complete "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}" """
    program, *words = line.split(" ")
    command = ["bash", "-c", script, PACKAGING / "completion.bash", BIN / program, *words]
    assert subprocess.check_output(command, text=True, timeout=TIMEOUT).strip() == expected


def test_the_notices_name_every_package_that_the_viewer_imports():
    sources = "".join(file.read_text() for file in (ROOT / "client/viewer/src").rglob("*.ts*"))
    imported = set(re.findall(r"from '((?:@[\w-]+/)?[\w-]+)", sources)) - {"proto", "generated"}
    named = set(re.findall(r"^\| (\S+) \| the viewer", (ROOT / "NOTICE.md").read_text(), re.M))
    assert imported == named


@pytest.mark.parametrize("task_pid, status", [("$$", 1), ("$PPID", 0)])
def test_tasks_of_srun_that_form_no_job_are_refused_but_not_their_children(task_pid, status):
    script = f'SLURM_STEP_NUM_TASKS=4 SLURM_TASK_PID={task_pid} exec "$0" --list-caches'
    done = subprocess.run(["bash", "-c", script, BIN / "rankscope-server"], capture_output=True, text=True,
                          timeout=TIMEOUT)
    assert (done.returncode, "--mpi=pmix" in done.stderr) == (status, status == 1), done.stderr
