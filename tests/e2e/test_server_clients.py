"""Clients that misbehave, or come from another release."""

import itertools
import resource
import socket
import struct
from pathlib import Path

import pytest
from programs import wait_until
from raw_protocol import ID, LIMIT, SLOTS, UNSUPPORTED, Client, failure_of, framed, hello
from server_process import SLOT_COUNT, cpu_share, mpirun, private_megabytes


def descriptor_count(pid):
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def test_an_unknown_request_fails_and_the_connection_lives(launch, plain_trace):
    client = launch(plain_trace).client()
    [reply] = client.answer({ID: 5, 999: {1: "from a later release"}})
    assert (reply[ID], failure_of(reply)[0]) == (5, UNSUPPORTED)
    assert client.slot_count() == SLOT_COUNT


@pytest.mark.parametrize("greeted", [False, True])
def test_a_huge_length_is_refused_before_its_bytes_come(launch, plain_trace, greeted):
    server = launch(plain_trace)
    client = server.client() if greeted else Client.connect(server.contact["port"])
    client.write(b"\xff\xff\xff\xff")
    assert failure_of(client.receive())[0] == LIMIT
    assert client.receive() is None


def test_a_client_that_stalls_and_vanishes_costs_the_others_nothing(launch, plain_trace):
    server = launch(plain_trace, launcher=mpirun(2))
    other, pid = server.client(), server.contact["pid"]
    listing = other.answer({ID: 2, SLOTS: {}})
    descriptors, megabytes = descriptor_count(pid), private_megabytes(pid)

    stalled = socket.create_connection(("127.0.0.1", server.contact["port"]))
    requests = [hello(server.contact["token"]), *({ID: number, SLOTS: {}} for number in range(2, 3000))]
    stalled.sendall(b"".join(map(framed, requests)))  # Together they ask for about a gigabyte.
    wait_until(lambda: cpu_share(server.ranks(), 0.3) < 0.1)
    assert other.answer({ID: 2, SLOTS: {}}) == listing
    assert private_megabytes(pid) < megabytes + 300

    stalled.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    stalled.close()
    wait_until(lambda: descriptor_count(pid) == descriptors)
    assert other.answer({ID: 2, SLOTS: {}}) == listing


def test_strangers_cannot_keep_a_client_out(launch, plain_trace):
    server = launch(plain_trace)
    client, port = server.client(), server.contact["port"]
    client.slot_count()
    descriptors = descriptor_count(server.process.pid)
    crowd = [Client.connect(port) for _ in range(400)]
    assert server.client().slot_count() == client.slot_count() == SLOT_COUNT
    assert descriptor_count(server.process.pid) <= descriptors + 257
    assert crowd[0].receive() is None


def test_running_out_of_descriptors_only_delays_new_clients(launch, plain_trace):
    server = launch(plain_trace)
    first, port, pid = server.client(), server.contact["port"], server.process.pid
    first.slot_count()
    wait_until(lambda: cpu_share([pid], 0.1) == 0)
    unused = (number for number in itertools.count() if not Path(f"/proc/{pid}/fd/{number}").is_symlink())
    _, _, most = itertools.islice(unused, 3)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (most, most))
    strangers = [Client.connect(port) for _ in range(20)]
    clients = [server.client(), server.client()]
    assert all(stranger.receive() is None for stranger in strangers)

    late = Client.connect(port)
    assert cpu_share([pid], 0.5) < 0.1
    assert first.slot_count() == SLOT_COUNT
    clients[0].close()
    assert late.greet(server.contact["token"]).slot_count() == SLOT_COUNT
