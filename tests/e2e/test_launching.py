"""Launchers that belong to another MPI, and what `ssh` is told."""

import os
import subprocess

import pytest
from cli_support import two_ranks
from programs import BIN, TIMEOUT


def foreign_mpirun(folder, variables):
    """As `mpirun -n N PROGRAM...`, it starts N processes, but tells them nothing that their MPI can use."""
    script = folder / "mpirun"
    script.write_text(f"""#!/bin/bash
        size=$2; shift 2; exec 3<&0
        for ((rank = 1; rank < size; ++rank)); do {variables} "$@" </dev/null & done
        rank=0; {variables} "$@" <&3; status=$?; wait; exit $status
        """)
    script.chmod(0o755)
    return script


@pytest.mark.parametrize("variables", ["", "PMI_RANK=$rank PMI_SIZE=$size"])
def test_ranks_that_form_no_job_are_refused(rankscope, tmp_path, variables):
    foreign_mpirun(tmp_path, variables)
    first_on_path = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert "another MPI" in rankscope.fails(1, "info", two_ranks(tmp_path), "-n", 2, env=first_on_path)


def test_a_foreign_launcher_is_named(rankscope, tmp_path):
    mpirun, trace = foreign_mpirun(tmp_path, "PMI_RANK=$rank PMI_SIZE=$size"), two_ranks(tmp_path)
    assert "another MPI" in rankscope.fails(1, "info", trace, "--launcher", f"{mpirun} -n 2")
    alone = subprocess.run([mpirun, "-n", "2", BIN / "rankscope-server", trace, "--exit-with-stdin"],
                           input="", capture_output=True, text=True, timeout=TIMEOUT)
    assert alone.returncode == 1 and "another MPI" in alone.stderr and not alone.stdout


def test_a_launcher_that_says_nothing_is_known_by_its_several_servers(rankscope, tmp_path):
    launcher = """sh -c '"$@" </dev/null; "$@"' sh"""
    assert "separate servers" in rankscope.fails(1, "info", two_ranks(tmp_path), "--launcher", launcher)


def test_a_script_in_a_job_starts_a_server_of_its_own(rankscope, tmp_path):
    in_job = {**os.environ, "PMI_RANK": "3", "PMI_SIZE": "4"}
    assert rankscope.json("info", two_ranks(tmp_path), env=in_job)["server_ranks"] == 1


def test_ssh_takes_no_forwardings_and_becomes_no_master(rankscope, tmp_path):
    config, settings = tmp_path / "config", tmp_path / "settings"
    config.write_text(f"""
        ForwardAgent yes
        ForwardX11 yes
        LocalForward 8400 127.0.0.1:8400
        RemoteForward 8401 127.0.0.1:8401
        PermitLocalCommand yes
        ControlMaster auto
        ControlPath {tmp_path}/shared
        """)
    only_print_settings = f"""sh -c 'ssh -G -F {config} "$@" > {settings}' sh"""
    rankscope.run("info", "login:run", env={**os.environ, "RANKSCOPE_SSH": only_print_settings})
    used = dict(line.split(" ", 1) for line in settings.read_text().splitlines())
    assert {used[name] for name in ("forwardagent", "forwardx11", "permitlocalcommand")} == {"no"}
    assert "localforward" not in used and "remoteforward" not in used
    assert (used["controlmaster"], used["controlpath"]) == ("false", f"{tmp_path}/shared")
