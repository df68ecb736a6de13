"""How the server starts, fails and ends."""

import os
import signal
import socket
import time

import pytest
from programs import wait_until
from raw_protocol import FAILURE, ID, INFO, LAST, STOP, UNAVAILABLE, failure_of
from server_process import SLOT_COUNT, cpu_share, mpirun

alone_and_under_mpirun = pytest.mark.parametrize("ranks", [1, 3])


def assert_fails_in_one_line(server, status, words):
    actual_status, _, err = server.outcome()
    assert err.startswith("rankscope-server: ") and err.count("\n") == 1 and words in err, err
    assert actual_status == status
    assert not server.file.exists()


def test_help_is_printed_once(launch):
    status, out, err = launch("--help", launcher=mpirun(2)).outcome()
    assert (status, out.count("Examples:"), err) == (0, 1, "")


@pytest.mark.parametrize("words", [
    "--bogus", "--threads 0", "--memory lots", "--time-unit h", "--idle-timeout 5", "--listen a:b",
    "--listen 70000", "--public-url hub", "--tls-cert a.pem", "--stdio",
])
def test_wrong_usage_names_the_option(launch, plain_trace, words):
    assert_fails_in_one_line(launch(plain_trace, *words.split()), 2, words.split()[0])


def test_wrong_usage_is_reported_once_and_without_a_banner(launch):
    assert_fails_in_one_line(launch(launcher=mpirun(3)), 2, "TRACE")


@pytest.mark.parametrize("words", [
    "--categories absent", "--baseline absent", "--tls-cert absent --tls-key absent",
    "--connection-file absent/file", "absent.otf2",
])
def test_a_missing_file_is_named(launch, plain_trace, words):
    assert_fails_in_one_line(launch(plain_trace, *words.split(), name_file=False), 1, "absent")


def test_a_taken_port_is_named(launch, plain_trace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert_fails_in_one_line(launch(plain_trace, "--listen", port, launcher=mpirun(2)), 1, port)


def test_a_failed_import_ends_the_server(launch, plain_trace):
    server = launch(plain_trace, "--cache-dir", plain_trace, launcher=mpirun(2))
    assert_fails_in_one_line(server, 1, "--cache-dir")


def test_a_private_server_stays_to_report_a_failed_import(launch, plain_trace):
    server = launch(plain_trace, "--cache-dir", plain_trace, "--quiet", "--exit-with-stdin")
    first, second = (failure_of(server.client().answer({ID: 2, INFO: {}})[-1])[1] for _ in range(2))
    assert first == second
    assert server.outcome() == (1, "", f"rankscope-server: {first}\n")


@pytest.mark.parametrize("ranks, number", [
    (1, signal.SIGINT), (1, signal.SIGHUP), (1, signal.SIGTERM), (3, signal.SIGTERM),
])
def test_a_signal_to_every_rank_ends_them_cleanly(launch, plain_trace, ranks, number):
    server = launch(plain_trace, "--quiet", launcher=mpirun(ranks))
    client = server.client()
    for pid in reversed(server.ranks()):
        os.kill(pid, number)
    assert failure_of(client.receive())[0] == UNAVAILABLE
    assert server.outcome() == (0, "", "")
    assert not server.file.exists()


def test_a_signal_to_mpirun_ends_the_ranks_cleanly(launch, plain_trace):
    server = launch(plain_trace, "--quiet", launcher=mpirun(3))
    client = server.client()
    server.process.terminate()
    assert failure_of(client.receive())[0] == UNAVAILABLE
    assert server.outcome()[1:] == ("", "")
    assert not server.file.exists()


def test_nohup_and_failed_writes_do_not_end_it(launch, plain_trace):
    server = launch(plain_trace, launcher=["nohup"])
    client = server.client()
    for number in (signal.SIGHUP, signal.SIGPIPE, signal.SIGXFSZ):
        server.process.send_signal(number)
    assert client.slot_count() == server.client().slot_count() == SLOT_COUNT


@alone_and_under_mpirun
def test_stop_is_answered_and_ends_all_ranks(launch, plain_trace, ranks):
    server = launch(plain_trace, "--quiet", launcher=mpirun(ranks))
    assert server.client().answer({ID: 7, STOP: {}}) == [{ID: 7, LAST: 1}]
    assert server.outcome() == (0, "", "")
    assert not server.file.exists()


@alone_and_under_mpirun
def test_a_private_server_ends_with_its_input(launch, plain_trace, ranks):
    server = launch(plain_trace, "--quiet", "--exit-with-stdin", launcher=mpirun(ranks))
    assert server.client().slot_count() == SLOT_COUNT
    assert server.outcome() == (0, "", "")


def test_the_idle_timeout_ends_all_ranks(launch, plain_trace):
    server = launch(plain_trace, "--quiet", "--idle-timeout", "100ms", launcher=mpirun(2))
    assert server.outcome() == (0, "", "")


def test_a_connection_file_is_taken_over_only_from_a_dead_server(rankscope, launch, plain_trace):
    first = launch(plain_trace)
    first.client()
    status, _, complaint = launch(plain_trace).outcome()
    assert status == 1 and f"rankscope stop @{first.file}" in complaint
    assert "running server" in rankscope.fails(1, "serve", plain_trace, "--connection-file", first.file)
    assert first.contact["pid"] == first.process.pid
    first.process.kill()
    heir = launch(plain_trace)
    wait_until(lambda: heir.contact["pid"] == heir.process.pid)
    assert heir.client().slot_count() == SLOT_COUNT


def test_a_later_servers_connection_file_is_left_alone(launch, plain_trace):
    first = launch(plain_trace, "--exit-with-stdin")
    first.client()
    first.file.unlink()
    second = launch(plain_trace)
    wait_until(lambda: second.contact["pid"] == second.process.pid)
    first.outcome()
    assert second.client().slot_count() == SLOT_COUNT


def test_idle_ranks_use_no_processor(launch, plain_trace):
    server = launch(plain_trace, launcher=mpirun(3))
    client = server.client()
    client.slot_count()
    time.sleep(1.2)
    assert cpu_share(server.ranks()) < 0.02


def test_clients_hear_of_a_killed_rank_and_a_restart_imports_nothing(launch, plain_trace, tmp_path):
    def cached_files():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").rglob("*") if path.is_file()}

    server = launch(plain_trace, launcher=mpirun(3))
    client = server.client()
    client.slot_count()
    imported = cached_files()
    killed_at = time.monotonic()
    os.kill(next(pid for pid in server.ranks() if pid != server.contact["pid"]), signal.SIGKILL)
    reply = client.receive()
    assert reply is None or FAILURE in reply
    assert time.monotonic() - killed_at < 5
    assert server.outcome()[0] != 0

    assert not server.file.exists()
    assert launch(plain_trace).client().slot_count() == SLOT_COUNT
    assert imported and cached_files() == imported
