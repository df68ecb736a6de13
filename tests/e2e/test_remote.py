"""Remote sources through a real sshd.

A laptop, a login node and a compute node are network namespaces of this test, joined in a line: the laptop
cannot reach the compute node. The trace lies on a file system that only the two nodes see.
"""

import contextlib
import json
import os
import pty
import select
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from cli_support import ask, processes_naming, running, two_ranks
from programs import BIN, MPIRUN, TIMEOUT, wait_until

SSHD = shutil.which("sshd", path="/usr/sbin:/usr/bin")
LAPTOP, LOGIN, LOGIN_INSIDE, COMPUTE = "192.0.2.1", "192.0.2.2", "198.51.100.1", "198.51.100.2"
SCRATCH = f"/run/scratch-{os.getpid()}"
TRACE = f"{SCRATCH}/two ranks.json"


class Machine:
    """Namespaces that last as long as a `cat` of ours."""

    def __init__(self, stack, *unshare):
        holder = stack.enter_context(running([*unshare, "cat"]))
        assert ask(holder, "1") == 1
        self.pid = holder.pid
        self.enter = ["nsenter", "--target", str(self.pid), "--net", "--mount"]
        self.run("ip", "link", "set", "lo", "up")

    def run(self, *words):
        subprocess.run([*self.enter, *map(str, words)], check=True)

    def join(self, own_address, other, other_address):
        self.run("ip", "link", "add", "name", "down0", "type", "veth", "peer", "name", "up0",
                 "netns", other.pid)
        for machine, device, address in ((self, "down0", own_address), (other, "up0", other_address)):
            machine.run("ip", "address", "add", f"{address}/24", "dev", device)
            machine.run("ip", "link", "set", device, "up")


class Site:
    def __init__(self, stack, folder):
        self.laptop = Machine(stack, "unshare", "--net", "--mount")
        self.login = Machine(stack, "unshare", "--net", "--mount")
        self.login.run("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", "/run")
        self.login.run("mkdir", "/run/sshd", SCRATCH)
        self.login.run("cp", two_ranks(folder), SCRATCH)
        self.compute = Machine(stack, *self.login.enter, "unshare", "--net")
        self.laptop.join(LAPTOP, self.login, LOGIN)
        self.login.join(LOGIN_INSIDE, self.compute, COMPUTE)
        self.configure_ssh(folder)
        log = folder / "log"
        sshd = [SSHD, "-D", "-f", folder / "sshd_config", "-E", log]
        stack.enter_context(running([*self.login.enter, "timeout", 600, *sshd]))
        wait_until(lambda: log.exists() and "listening" in log.read_text(), 30)
        self.key, self.config = folder / "user", folder / "ssh_config"
        self.environment = {**os.environ, "RANKSCOPE_SSH": f"ssh -F {self.config}"}
        self.launcher = shlex.join([*self.compute.enter, *MPIRUN, "-n", "2"])

    @staticmethod
    def configure_ssh(folder):
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        (folder / "known").write_text(f"{LOGIN} {(folder / 'host.pub').read_text()}")
        (folder / "banner").write_text("Authorised use only\n")
        (folder / "chatty").write_text(f"""
            echo Welcome; printf 'RANKSCOPE-STDIO? no newline'; echo 'quota: 93 %' >&2
            export PATH={BIN}:/usr/bin:/bin RANKSCOPE_CACHE_DIR={SCRATCH}/cache HOME={SCRATCH}
            cd; exec sh -c "$SSH_ORIGINAL_COMMAND"
            """)
        (folder / "sshd_config").write_text(f"""
            ListenAddress {LOGIN}
            HostKey {folder}/host
            AuthorizedKeysFile {folder}/user.pub
            AuthenticationMethods publickey
            StrictModes no
            PermitUserRC no
            PidFile none
            Banner {folder}/banner
            ForceCommand exec sh {folder}/chatty
            """)
        (folder / "ssh_config").write_text(f"""
            Host login
                HostName {LOGIN}
            Host compute
                HostName {COMPUTE}
            Host *
                IdentityFile {folder}/user
                IdentitiesOnly yes
                IdentityAgent none
                UserKnownHostsFile {folder}/known
                KexAlgorithms curve25519-sha256
                BatchMode yes
            """)

    def start(self, *words):
        """`rankscope` on the laptop."""
        return running([*self.laptop.enter, BIN / "rankscope", *words], env=self.environment)

    def outcome(self, *words):
        with self.start(*words) as process:
            printed, remarks = process.communicate(timeout=TIMEOUT)
        return process.returncode, printed, remarks

    def json(self, *words):
        status, printed, remarks = self.outcome(*words, "--format", "json")
        assert status == 0, remarks
        return json.loads(printed)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if os.geteuid() != 0 or subprocess.run(["unshare", "--net", "--mount", "true"]).returncode != 0:
        pytest.skip("network namespaces need root")
    assert SSHD, "install openssh-server"
    with contextlib.ExitStack() as stack:
        yield Site(stack, tmp_path_factory.mktemp("site"))


def nothing_is_left():
    return wait_until(lambda: not processes_naming(SCRATCH), 30)


def test_a_trace_on_the_login_node(site):
    assert not Path(TRACE).exists()
    assert site.json("info", f"root@login:{TRACE}")["slots"] == 5
    assert site.json("import", "login:~/*.json", "-o", "store")["slots"] == 5
    assert site.json("stack", "login:store", "--at", "50%", "--tracks", 0)[0]["stack"] == ["main", "MPI_Wait"]
    assert nothing_is_left()


def test_ssh_can_ask_on_the_terminal(site, tmp_path):
    """It asks for a key's passphrase in the same way as for a second factor."""
    key = shutil.copy(site.key, tmp_path)
    subprocess.run(["ssh-keygen", "-q", "-p", "-P", "", "-N", "open sesame", "-f", key], check=True)
    config = tmp_path / "ssh_config"
    config.write_text(site.config.read_text().replace(str(site.key), key).replace("BatchMode yes", ""))
    near, far = pty.openpty()
    command = ["setsid", "--ctty", *site.laptop.enter, BIN / "rankscope", "info", f"login:{TRACE}",
               "--format", "json"]
    with open(near, "r+b", buffering=0) as user, open(far) as keyboard, running(
            command, stdin=keyboard, env={**os.environ, "RANKSCOPE_SSH": f"ssh -F {config}"}) as info:
        shown = b""
        while b"passphrase" not in shown:
            assert select.select([user], [], [], TIMEOUT)[0], shown
            shown += user.read(1000)
        user.write(b"open sesame\n")
        assert json.loads(info.communicate(timeout=TIMEOUT)[0])["slots"] == 5
    assert nothing_is_left()


def test_one_login_serves_many_commands_from_a_compute_node(site, tmp_path):
    file = tmp_path / "run.json"
    with site.start("serve", f"login:{TRACE}", "--launcher", site.launcher, "--connection-file", file,
                    "--port", 8400) as serve:
        wait_until(lambda: file.exists() or serve.poll() is not None)
        assert json.loads(file.read_text())["port"] == 8400
        ranks = [pid for pid, words in processes_naming(SCRATCH).items() if words[0].endswith("-server")]
        networks = [os.readlink(f"/proc/{pid}/ns/net") for pid in ranks]
        assert networks == [os.readlink(f"/proc/{site.compute.pid}/ns/net")] * 2
        assert site.json("profile", f"@{file}")[0]["exclusive_ns"] == 110_000
        assert site.json("render", f"@{file}", "-o", tmp_path / "picture.png")["width"] == 1600
        assert site.outcome("stop", f"@{file}")[0] == 0
        assert serve.wait(TIMEOUT) == 0
    assert nothing_is_left()


def test_a_running_server_is_joined_through_the_login_node(site, tmp_path):
    file = tmp_path / "job.json"
    command = [*site.compute.enter, BIN / "rankscope-server", TRACE, "--listen", f"{COMPUTE}:0",
               "--connection-file", file, "--exit-with-stdin"]
    with running(command) as job:
        wait_until(file.exists)
        assert json.loads(file.read_text())["tls"]
        status, _, remarks = site.outcome("info", f"@{file}")
        assert status == 1 and "HOST:@FILE" in remarks
        assert site.json("info", f"login:@{file}")["slots"] == 5
        assert site.outcome("stop", f"login:@{file}")[0] == 0
        assert job.wait(TIMEOUT) == 0


def test_a_queued_job_is_shown_and_is_withdrawn_on_ctrl_c(site):
    queue = "sh -c 'echo srun: job 7 queued and waiting for resources >&2; sleep 60; true'"
    with site.start("info", f"login:{TRACE}", "--launcher", queue) as info:
        remarks = ""
        while "waiting for the job" not in remarks:
            remarks += info.stderr.readline()
            assert info.poll() is None, remarks
        assert "job 7 queued" in remarks
        info.send_signal(signal.SIGINT)
        assert info.wait(TIMEOUT) == -signal.SIGINT
    assert nothing_is_left()


def test_a_laptop_with_only_ssh_opens_the_viewer(site):
    view = ["rankscope", "view", TRACE, "--port", "8401", "--launcher", site.launcher]
    ssh = [*site.environment["RANKSCOPE_SSH"].split(), "-tt", "-L", "8401:127.0.0.1:8401", "login"]
    with running([*site.laptop.enter, *ssh, shlex.join(view)]) as login:
        url = next(line for line in login.stdout if "Viewer:" in line).split()[-1]
        assert "#token=" in url
        fetch = "import sys, urllib.request as r; assert b'<script' in r.urlopen(sys.argv[1]).read()"
        site.laptop.run("env", "no_proxy=*", sys.executable, "-c", fetch, url)
        login.stdin.write("\x03")
        login.stdin.flush()
        login.wait(TIMEOUT)
    assert nothing_is_left()


def test_everything_ends_when_the_link_drops(site):
    with site.start("view", f"login:{TRACE}", "--launcher", site.launcher, "--no-browser") as view:
        assert "http://127.0.0.1:" in view.stdout.readline()
        (ssh,) = (pid for pid, words in processes_naming(SCRATCH).items() if words[0] == "ssh")
        os.kill(ssh, signal.SIGKILL)
        assert view.wait(TIMEOUT) == 1
        assert "the connection to login has ended" in view.stderr.read()
    assert nothing_is_left()


@pytest.mark.parametrize("words, cause", [
    ((f"login:{TRACE}", "--remote-command", "/opt/none/rankscope"), "--remote-command"),
    ((f"login:{SCRATCH}/no such $(trace)",), "no such $(trace)"),
    ((f"login:{TRACE}", "--launcher", "false"), "--launcher"),
    ((f"compute:{TRACE}",), "cannot log in to compute"),
])
def test_a_failure_names_its_cause(site, words, cause):
    status, _, remarks = site.outcome("info", *words)
    (sentence,) = (line for line in remarks.splitlines() if line.startswith("rankscope: "))
    assert status == 1 and cause in sentence
