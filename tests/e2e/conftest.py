"""Fixtures for the tests of the built programs. RANKSCOPE_BIN names their folder (default: build/bin)."""

import json
import subprocess

import pytest
from programs import BIN, TIMEOUT, wait_until
from server_process import ServerProcess, write_plain_trace


class CommandLine:
    """Runs `rankscope`."""

    path = BIN / "rankscope"

    def run(self, *words, **options):
        """Return the CompletedProcess, whatever its status."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": TIMEOUT, **options}
        return subprocess.run([self.path, *map(str, words)], text=True, **options)

    def text(self, *words, **options):
        done = self.run(*words, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *words, **options):
        return json.loads(self.text(*words, "--format", "json", **options))

    def batch(self, source, lines, *words):
        """Return an answer for each line."""
        printed = self.text("batch", source, *words, input="".join(f"{line}\n" for line in lines))
        return [json.loads(line) for line in printed.splitlines()]

    def fails(self, status, *words, **options):
        """Return the one sentence with which the command failed."""
        done = self.run(*words, **options)
        assert done.returncode == status, done.stderr
        assert done.stderr.startswith("rankscope: ") and done.stderr.count("\n") == 1, done.stderr
        return done.stderr


class Server:
    """A running `rankscope-server`. `source` names it to the client; `contact` is its connection file."""

    def __init__(self, folder, *words):
        self.file = folder / "server.json"
        self.log = folder / "server.log"
        self.source = f"@{self.file}"
        command = [BIN / "rankscope-server", *map(str, words), "--exit-with-stdin"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--connection-file", self.file], stdin=subprocess.PIPE, stdout=log, stderr=log)
        wait_until(lambda: self.file.exists() or self.process.poll() is not None)
        assert self.file.exists(), self.log.read_text()
        self.contact = json.loads(self.file.read_text())

    def end(self):
        self.process.stdin.close()
        self.process.wait(TIMEOUT)


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Keep the user's caches and token out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RANKSCOPE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("RANKSCOPE_TOKEN", raising=False)
        yield


@pytest.fixture(scope="session")
def rankscope():
    return CommandLine()


@pytest.fixture(scope="session")
def synth(tmp_path_factory):
    """`synth(*options)` writes a trace with `rankscope-synth` and returns its folder."""

    def write(*words):
        folder = tmp_path_factory.mktemp("synth") / "trace"
        subprocess.run([BIN / "rankscope-synth", folder, *map(str, words)], check=True, timeout=TIMEOUT)
        return folder

    return write


@pytest.fixture(scope="session")
def small_trace(synth):
    return synth("--ranks", 4, "--steps", 10)


@pytest.fixture(scope="session")
def server(small_trace, tmp_path_factory):
    """One process that serves `small_trace` to all tests. Do not stop it."""
    running = Server(tmp_path_factory.mktemp("server"), small_trace)
    yield running
    running.end()


@pytest.fixture
def start_server(tmp_path_factory):
    """`start_server(TRACE, *options)` starts a Server, for a test of its clients."""
    started = []

    def start(*words):
        started.append(Server(tmp_path_factory.mktemp("server"), *words))
        return started[-1]

    yield start
    for running in started:
        running.end()


@pytest.fixture(scope="session")
def plain_trace(tmp_path_factory):
    return write_plain_trace(tmp_path_factory.mktemp("plain") / "trace.json")


@pytest.fixture
def launch(tmp_path):
    """`launch(*arguments, **options)` starts a ServerProcess, for a test of the server itself."""
    started = []

    def start(*arguments, **options):
        started.append(ServerProcess(tmp_path, *arguments, **options))
        return started[-1]

    yield start
    for process in started:
        process.end()
