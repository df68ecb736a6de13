"""The client against a server that the test plays, for what a real one does too quickly or never."""

import contextlib
import json
import os
import signal
import socket
import struct
import time

import pytest
from cli_support import running, terminal
from programs import TIMEOUT
from raw_protocol import (CANCEL, COMPRESSED, FAILURE, FRAME_HEADER, ID, INFO, INFO_REPLY, LAST, PROGRESS,
                          TABLE, WELCOME, Client, decode, framed)


@contextlib.contextmanager
def played_server(rankscope, *words, **options):
    """Yield the running client, and our end of its connection once it knows the trace."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(TIMEOUT)
        command = [rankscope.path, *words, f"127.0.0.1:{listener.getsockname()[1]}"]
        environment = {**os.environ, "RANKSCOPE_TOKEN": "t", "TERM": "xterm"}
        with running(command, env=environment, **options) as client:
            with contextlib.closing(Client.over(listener.accept()[0])) as peer:
                peer.send({ID: peer.receive()[ID], LAST: 1, WELCOME: {1: 1}})
                request = peer.receive()
                assert INFO in request
                peer.send({ID: request[ID], LAST: 1, INFO_REPLY: {}})
                yield client, peer


def test_ctrl_c_cancels_the_request(rankscope):
    with played_server(rankscope, "profile") as (client, peer):
        request = peer.receive()
        client.send_signal(signal.SIGINT)
        assert decode(peer.receive()[CANCEL]) == {1: request[ID]}
        assert client.wait(TIMEOUT) == -signal.SIGINT


def test_progress_shows_on_a_terminal(rankscope):
    half = b"\x0a\x07reading\x11" + struct.pack("<d", 0.5)
    with terminal() as (screen, read_until), played_server(rankscope, "profile", stderr=screen) as (_, peer):
        request = peer.receive()
        for _ in range(8):
            peer.send({ID: request[ID], PROGRESS: half})
            time.sleep(0.1)
        assert "reading [====" in read_until("50 %")


def test_an_answer_that_fails_midway_is_one_error_line(rankscope):
    one_row = {3: 1, 4: {1: "track", 3: b"\x02"}}
    with played_server(rankscope, "batch") as (client, peer):
        print("tracks\ntracks", file=client.stdin, flush=True)
        for ending in ({FAILURE: {2: "a rank died"}}, {}):
            while CANCEL in (request := peer.receive()):
                pass
            peer.send({ID: request[ID], TABLE: one_row})
            peer.send({ID: request[ID], LAST: 1, **ending})
        assert json.loads(client.stdout.readline()) == {"error": "a rank died"}
        assert json.loads(client.stdout.readline()) == [{"track": 1}]


@pytest.mark.parametrize("command, reply, cause", [
    ("profile", b"\x7f\xff\xff\xff", "above the limit"),
    ("profile", framed(b"\xff" * 9), "malformed"),
    ("profile", {COMPRESSED: b"\x28\xb5\x2f\xfd\xe0" + struct.pack("<Q", 1 << 40) + b"\x01\0\0"}, "limit"),
    ("profile", {TABLE: {3: 4_000_000_000, 4: {1: "track"}}}, "malformed"),
    ("frame", {FRAME_HEADER: {3: 1000, 4: 4_000_000_000}}, "larger than was asked for"),
    ("profile", {FAILURE: {2: "\x1b[2Jtwo\nlines"}}, r"\x1b[2Jtwo\x0alines"),
])
def test_a_bad_reply_gets_one_sentence_in_bounded_memory(rankscope, command, reply, cause):
    with played_server(rankscope, command) as (client, peer):
        request = peer.receive()
        peer.write(reply if isinstance(reply, bytes) else framed({ID: request[ID], **reply}))
        (sentence,) = client.stderr.read().splitlines()
        _, status, usage = os.wait4(client.pid, 0)
    assert cause in sentence
    assert os.waitstatus_to_exitcode(status) == 1 and usage.ru_maxrss < 500_000
