"""Reaching a server, leaving none behind, and what the user is told when something is wrong."""

import json
import os
import signal

import pytest
from cli_support import ask, make_certificate, processes_naming, running, two_ranks
from programs import TIMEOUT, wait_until


@pytest.fixture
def trace(tmp_path):
    return two_ranks(tmp_path)


def address_of(server):
    return "{host}:{port}".format(**server.contact)


@pytest.mark.parametrize("options", [(), ("-n", 3), ("--launcher", "env A=1")])
def test_a_private_server_ends_with_its_command(rankscope, trace, tmp_path, options):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    info = rankscope.json("info", trace, *options, env={**os.environ, "TMPDIR": str(scratch)})
    assert info["server_ranks"] == (3 if "-n" in options else 1)
    assert not processes_naming(trace)
    assert not list(scratch.glob("rankscope*"))


@pytest.mark.parametrize("ending, options", [
    (signal.SIGKILL, ()), (signal.SIGKILL, ("-n", 2)), (signal.SIGINT, ())])
def test_a_private_server_ends_when_the_client_is_killed(rankscope, trace, ending, options):
    with running([rankscope.path, "batch", trace, *options]) as batch:
        assert ask(batch, "info")["tracks"] == 2
        batch.send_signal(ending)
        assert batch.wait(TIMEOUT) == -ending
    wait_until(lambda: not processes_naming(trace), 30)


def test_a_dying_server_fails_the_batch(rankscope, trace):
    with running([rankscope.path, "batch", trace]) as batch:
        ask(batch, "info")
        (server,) = set(processes_naming(trace)) - {batch.pid}
        os.kill(server, signal.SIGKILL)
        assert "signal" in ask(batch, "profile")["error"]
        batch.stdin.close()
        assert batch.wait(TIMEOUT) == 1


def test_an_address_needs_the_right_token(rankscope, server):
    def with_token(token):
        return {**os.environ, "RANKSCOPE_TOKEN": token}

    assert rankscope.json("info", address_of(server), env=with_token(server.contact["token"]))["tracks"] == 4
    assert "token" in rankscope.fails(1, "info", address_of(server), env=with_token("wrong"))
    assert "RANKSCOPE_TOKEN" in rankscope.fails(1, "info", address_of(server))


def test_a_stopped_server_is_gone(rankscope, trace, start_server, tmp_path):
    server = start_server(trace)
    stale = tmp_path / "stale.json"
    stale.write_text(json.dumps(server.contact))
    rankscope.text("stop", server.source)
    assert server.process.wait(TIMEOUT) == 0
    assert "has ended" in rankscope.fails(1, "info", server.source)
    assert "no server answers" in rankscope.fails(1, "info", f"@{stale}")


def test_only_the_pinned_certificate_is_accepted(rankscope, trace, start_server, tmp_path):
    certificate, key = make_certificate(tmp_path)
    other = tmp_path / "other.json"
    server = start_server(trace, "--tls-cert", certificate, "--tls-key", key)
    assert rankscope.json("info", server.source)["tracks"] == 2
    other.write_text(json.dumps({**server.contact, "certificate_sha256": "0" * 64}))
    assert "another certificate" in rankscope.fails(1, "info", f"@{other}")


@pytest.mark.parametrize("options", [(), ("-n", 2), ("--launcher", "env")])
def test_a_trace_that_does_not_open_gets_one_sentence(rankscope, tmp_path, options):
    assert "no-such-trace" in rankscope.fails(1, "batch", tmp_path / "no-such-trace", *options, input="")
    assert not processes_naming(tmp_path)


@pytest.mark.parametrize("words, cause", [
    (("profile", "--from", "2s", "--to", "1s"), "reversed"),
    (("profile", "--from", "5"), "unit"),
    (("profile", "--tracks", "3-1"), "0-7,12"),
    (("profile", "--tree", "--by", "track"), "--by"),
    (("profile", "-n", "2"), "already running"),
    (("stack",), "--at"),
    (("search",), "pattern"),
    (("import", "-o", "store"), "not a running server"),
    (("render", "-o", "picture.gif"), ".png"),
    (("prolife",), "--help"),
])
def test_wrong_usage(rankscope, server, words, cause):
    assert cause in rankscope.fails(2, *words, server.source)


def test_the_server_refuses_its_own_options(rankscope, trace):
    assert "--memory" in rankscope.fails(2, "info", trace, "--memory", "lots")


def test_a_full_disk_is_reported(rankscope, server):
    with open("/dev/full", "w") as full:
        assert "No space left" in rankscope.fails(1, "slots", server.source, "--format", "csv", stdout=full)


def test_a_closed_pipe_ends_quietly(rankscope, small_trace):
    with running([rankscope.path, "slots", small_trace, "--format", "json"]) as listing:
        listing.stdout.close()
        assert listing.wait(TIMEOUT) == 0
        assert listing.stderr.read() == ""
