"""`serve` and `view`: a source on a local port."""

import contextlib
import http.client
import json
import os
import signal
import socket
import stat
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from cli_support import NOBODY, needs_root, processes_naming, running, terminal, two_ranks
from programs import MPIRUN, TIMEOUT, wait_until
from raw_protocol import WebSocketClient

DIRECT_AND_RELAYED = pytest.mark.parametrize("options", [(), ("--launcher", "env")])


def with_browser(record):
    return {**os.environ, "BROWSER": f"sh -c 'ln -s \"$0\" {record}'"}


def ticket_in(record):
    wait_until(record.is_symlink)
    return os.readlink(record)


def redirect_of(url):
    with contextlib.closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=TIMEOUT)) as connection:
        connection.request("GET", urlsplit(url).path)
        return connection.getresponse().getheader("Location")


@DIRECT_AND_RELAYED
def test_serve_is_shared_by_clients_and_a_browser(rankscope, server, small_trace, tmp_path, options):
    file = tmp_path / "served.json"
    questions = [("slots", "--tracks", track) for track in range(4)] + [("frame",), ("messages",)]
    command = [rankscope.path, "serve", small_trace, "--port", 0, "--connection-file", file, *options]
    with running(command) as serve:
        wait_until(file.exists)
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        with ThreadPoolExecutor(len(questions)) as pool:
            answers = list(pool.map(lambda words: rankscope.json(*words, f"@{file}"), questions))
        assert answers == [rankscope.json(*words, server.source) for words in questions]

        contact = json.loads(file.read_text())
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(contact["url"]) as page:
            assert b"<script" in page.read()
        browser = WebSocketClient.connect(contact["port"])
        assert browser.upgrade() == 101
        assert browser.greet(contact["token"]).slot_count() == rankscope.json("info", server.source)["slots"]
        browser.close()

        rankscope.text("stop", f"@{file}")
        assert serve.wait(TIMEOUT) == 0
        assert contact["token"] not in serve.stdout.read() + serve.stderr.read()
    assert not file.exists()


@DIRECT_AND_RELAYED
def test_view_keeps_the_token_off_command_lines(rankscope, tmp_path, options):
    trace, file, opened = two_ranks(tmp_path), tmp_path / "served.json", tmp_path / "opened"
    command = [rankscope.path, "view", trace, "--connection-file", file, *options]
    with running(command, env=with_browser(opened)) as view:
        ticket = ticket_in(opened)
        contact = json.loads(file.read_text())
        assert contact["token"] not in ticket and not processes_naming(contact["token"])
        with socket.create_connection(("127.0.0.1", urlsplit(ticket).port)):  # A browser's spare connection.
            assert redirect_of(ticket + "0") is None
            assert redirect_of(ticket) == contact["url"]
        with pytest.raises(ConnectionError):
            redirect_of(ticket)
        view.send_signal(signal.SIGINT)
        assert view.wait(TIMEOUT) == 0
    assert not processes_naming(trace)


@DIRECT_AND_RELAYED
def test_the_port_that_a_browser_used_is_kept_for_the_same_command(rankscope, tmp_path_factory, options):
    folder = tmp_path_factory.mktemp("run")  # The path of a socket must be short.
    trace, file = two_ranks(folder), folder / "served.json"
    environment = {**os.environ, "XDG_RUNTIME_DIR": str(folder)}

    def contact_of(*more, is_browsed=False):
        command = [rankscope.path, "view", trace, "--no-browser", "--connection-file", file, *options, *more]
        with running(command, env=environment) as view:
            wait_until(file.exists)
            contact = json.loads(file.read_text())
            if is_browsed:
                browser = WebSocketClient.connect(contact["port"])
                assert browser.upgrade() == 101 and browser.greet(contact["token"]).slot_count() > 0
                browser.close()
            view.send_signal(signal.SIGINT)
            view.communicate(timeout=TIMEOUT)  # A keeper must not hold its pipes open.
            assert view.returncode == 0
        return contact

    def kept_ports():
        return [int(door.suffix[1:]) for door in (folder / "rankscope-ports").iterdir()]

    contact_of()
    assert kept_ports() == []
    first = contact_of(is_browsed=True)
    port = first["port"]
    try:
        assert contact_of("--port", "0", is_browsed=True)["port"] != port
        assert kept_ports() == [port]
        with pytest.raises(OSError, match="in use"):
            socket.create_server(("127.0.0.1", port), reuse_port=True)
        with socket.create_connection(("127.0.0.1", port), TIMEOUT) as visitor:
            assert visitor.recv(1) == b""
        again = contact_of()
        assert again["port"] == port and again["token"] != first["token"]
        assert kept_ports() == [port]
    finally:
        named = contact_of("--port", port, is_browsed=True)
    assert named["port"] == port and kept_ports() == []
    socket.create_server(("127.0.0.1", port)).close()


@needs_root
def test_a_ticket_serves_no_other_user(rankscope, server, tmp_path):
    with running([rankscope.path, "view", server.source], env=with_browser(tmp_path / "opened")):
        ticket = ticket_in(tmp_path / "opened")
        fetch = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"
        other = subprocess.run([sys.executable, "-c", fetch, ticket], user=NOBODY, env={}, cwd="/",
                               capture_output=True, text=True, timeout=TIMEOUT)
        assert other.returncode == 1 and ("reset" in other.stderr or "closed connection" in other.stderr)
        assert "#token=" in redirect_of(ticket)


@needs_root
def test_the_token_goes_to_no_other_user_who_has_the_port(rankscope, server, tmp_path):
    listen = ("import socket; s = socket.create_server(('127.0.0.1', 0));"
              "print(s.getsockname()[1], flush=True); print(s.accept()[0].recv(999))")
    with running([sys.executable, "-c", listen], user=NOBODY, cwd="/") as other:
        file = tmp_path / "stale.json"
        file.write_text(json.dumps({**server.contact, "port": int(other.stdout.readline())}))
        assert "belongs to another user" in rankscope.fails(1, "info", f"@{file}")
        assert other.stdout.readline() == "b''\n"


def test_view_without_a_display_prints_the_address(rankscope, server):
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "BROWSER"}
    with terminal() as (screen, read_until):
        with running([rankscope.path, "view", server.source], stdout=screen, stderr=screen, env=bare):
            assert "/#token=" in read_until("ssh -L")


def test_a_launchers_log_gets_no_token(rankscope, server):
    with running([*MPIRUN, "-n", "1", rankscope.path, "serve", server.source]) as job:
        line = job.stdout.readline()
        job.terminate()
    assert line.startswith("Viewer:") and "token=" not in line


def test_a_taken_port_is_reported(rankscope, server):
    port = str(server.contact["port"])
    assert port in rankscope.fails(1, "view", server.source, "--port", port)


def test_a_connection_file_does_not_replace_a_pipe(rankscope, server, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    assert "not a plain file" in rankscope.fails(2, "serve", server.source, "--connection-file", pipe)
    assert pipe.is_fifo()
