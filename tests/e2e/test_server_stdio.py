"""One conversation on standard input and output."""

import os
import pty
import termios

import pytest
from raw_protocol import ID, LAST, SLOTS, STDIO_MARKER, Client
from server_process import SLOT_COUNT, mpirun

# Forwards only whole lines, as srun does.
LINE_BUFFERED = ["sh", "-c", '"$@" | LC_ALL=C grep --text --line-buffered ""', "sh"]


def converse(reader, writer):
    assert reader.read(len(STDIO_MARKER)) == STDIO_MARKER
    return Client(reader, writer).greet("")


def listing(client):
    """Every value of a byte travels both ways, in an unknown field and in the times of the slots."""
    replies = client.answer({ID: 3, SLOTS: {}, 999: bytes(range(256)) * 400})
    return [value for reply in replies for number, value in reply.items() if number not in (ID, LAST, 2047)]


@pytest.mark.parametrize("launcher", [[], mpirun(3), LINE_BUFFERED], ids=["alone", "mpirun", "lines"])
def test_the_answers_are_those_of_the_port(launch, plain_trace, launcher):
    expected = listing(launch(plain_trace, launcher=launcher if "mpirun" in launcher else []).client())
    server = launch(plain_trace, "--stdio", launcher=launcher, name_file=False)
    client = converse(server.process.stdout, server.process.stdin)
    assert client.slot_count() == SLOT_COUNT
    assert expected and listing(client) == expected
    assert server.outcome() == (0, "", "")


def test_a_terminal_changes_no_byte_and_is_restored(launch, plain_trace):
    near, far = pty.openpty()
    mode = termios.tcgetattr(far)
    server = launch(plain_trace, "--stdio", name_file=False, stdin=far, stdout=far)
    with open(near, "rb") as reader, open(os.dup(near), "wb") as writer:
        assert listing(converse(reader, writer)) == listing(launch(plain_trace).client())
        server.process.terminate()
        assert server.outcome() == (0, "", "")
        assert termios.tcgetattr(far) == mode and os.get_blocking(far)
    os.close(far)


def test_a_server_that_cannot_start_writes_no_marker(launch):
    status, out, err = launch("absent.json", "--stdio", name_file=False).outcome()
    assert (status, out) == (1, "") and "absent.json" in err
